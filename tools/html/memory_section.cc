#include "tools/html/memory_section.h"

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "support/byte_size.h"
#include "support/figure.h"

namespace hlokit {
namespace {

// The plot's corner and size, and the margin below and to the right of it.
constexpr double kLeft = 84;
constexpr double kTop = 16;
constexpr double kWidth = 900;
constexpr double kHeight = 260;
constexpr double kMargin = 28;
constexpr int kGridLines = 4;
constexpr size_t kMostRows = 500;

struct Series {
  const char* name;
  const char* colour;
  const char* dashes;
  std::span<const int64_t> bytes;
};

// Steps that share a column of pixels show as their highest, so no peak is lost.
std::string Staircase(std::span<const int64_t> bytes, size_t steps, double top_bytes) {
  const size_t stride = steps / static_cast<size_t>(kWidth) + 1;
  std::string path = absl::StrFormat("M%.1f %.1f", kLeft, kTop + kHeight);
  for (size_t step = 0; step < bytes.size(); step += stride) {
    const auto column = bytes.subspan(step, std::min(stride, bytes.size() - step));
    absl::StrAppendFormat(&path, "V%.1fH%.1f",
                          kTop + kHeight * (1 - std::ranges::max(column) / top_bytes),
                          kLeft + kWidth * (step + column.size()) / steps);
  }
  return path;
}

Html Label(double x, double y, const char* anchor, std::string_view text) {
  return Html::Element("text", {{"x", x}, {"y", y}, {"text-anchor", anchor}}, Html::Text(text));
}

Html Chart(std::span<const Series> all) {
  size_t steps = 1;
  int64_t top_bytes = kGridLines;
  for (const Series& series : all) {
    steps = std::max(steps, series.bytes.size());
    top_bytes = std::max(top_bytes, std::ranges::max(series.bytes));
  }
  Html drawing;
  for (int line = 0; line <= kGridLines; ++line) {
    const double y = kTop + kHeight * (kGridLines - line) / kGridLines;
    drawing += Html::Element("path", {{"d", absl::StrFormat("M%.1f %.1fh%.1f", kLeft, y, kWidth)},
                                      {"style", "stroke:var(--line)"}});
    drawing += Label(kLeft - 6, y + 4, "end", FormatBytes(top_bytes / kGridLines * line));
  }
  const double below = kTop + kHeight + 18;
  drawing += Label(kLeft, below, "start", "start") +
             Label(kLeft + kWidth, below, "end", Counted(static_cast<int64_t>(steps), "step"));
  for (const Series& series : all) {
    drawing += Html::Element("path",
                             {{"d", Staircase(series.bytes, steps, static_cast<double>(top_bytes))},
                              {"style", absl::StrCat("stroke-width:2;stroke:", series.colour)},
                              {"stroke-dasharray", series.dashes}},
                             Html::Element("title", series.name));
  }
  const Html svg = Html::Element("svg",
                                 {{"width", kLeft + kWidth + kMargin},
                                  {"height", kTop + kHeight + kMargin},
                                  {"role", "img"},
                                  {"aria-label", "Temporaries over the schedule"}},
                                 drawing);
  return Html::Element("div", {{"class", "drawing"}}, svg);
}

Html Legend(std::span<const Series> all) {
  std::vector<std::vector<Html>> rows;
  for (const Series& series : all) {
    rows.push_back({Html::Element("b", {{"style", absl::StrCat("color:", series.colour)}},
                                  Html::Text(series.name)),
                    Html::Text(FormatBytes(std::ranges::max(series.bytes))),
                    Html::Text(FormatFigure(static_cast<double>(series.bytes.size())))});
  }
  return HtmlTable({"Temporaries", ">Peak", ">Steps"}, rows);
}

// A remark of the guard's on one value, or the sum of several.
struct Price {
  const Remark* remark = nullptr;
  double bytes = 0;
  double flops = 0;
  double count = 0;

  std::vector<Html> Row(const std::string& subject) const {
    return {Html::Text(subject), Html::Text(remark->decision), Html::Text(remark->reason),
            Html::Text(FormatBytes(static_cast<int64_t>(std::min(bytes, 0x1p62)))),
            Html::Text(FormatFigure(flops))};
  }
};

// Whether the remark's numbers are the bytes and the flops of one value.
bool HasPrice(Remark::Kind kind) {
  using enum Remark::Kind;
  return kind == kRecompute || kind == kMerge || kind == kReload || kind == kHoist ||
         kind == kRepeat;
}

Html Decisions(std::span<const Remark> remarks) {
  std::vector<Price> prices;
  std::map<std::pair<std::string_view, std::string_view>, Price> sums;
  for (const Remark& remark : remarks) {
    if (!HasPrice(remark.kind)) continue;
    const Price& price =
        prices.emplace_back(&remark, remark.numbers[0].second, remark.numbers[1].second);
    Price& sum = sums[{remark.decision, remark.reason}];
    sum = {&remark, sum.bytes + price.bytes, sum.flops + price.flops, sum.count + 1};
  }
  if (prices.empty()) return Html::Element("p", "The guard found nothing that is computed twice.");

  std::vector<std::vector<Html>> summary;
  summary.reserve(sums.size());
  for (const auto& [cause, sum] : sums) summary.push_back(sum.Row(FormatFigure(sum.count)));
  std::ranges::stable_sort(prices, std::greater(), &Price::bytes);
  prices.resize(std::min(prices.size(), kMostRows));
  std::vector<std::vector<Html>> rows;
  rows.reserve(prices.size());
  for (const Price& price : prices) rows.push_back(price.Row(price.remark->subject));
  return HtmlTable({">Values", "Verdict", "Why", ">Bytes", ">Flops"}, summary) +
         Html::Element("details", {},
                       Html::Element("summary", absl::StrCat("The ", rows.size(), " largest")) +
                           HtmlTable({"Value", "Verdict", "Why", ">Bytes", ">Flops"}, rows));
}

}  // namespace

HtmlSection MemorySection(const MemoryProfile& guarded, const MemoryProfile& plain,
                          std::span<const Remark> remarks) {
  std::vector<Series> series = {{"with plain CSE", "var(--bad)", "none", plain.device_bytes},
                                {"with the guard", "var(--accent)", "none", guarded.device_bytes}};
  if (std::ranges::max(guarded.host_bytes) > 0) {
    series.push_back({"on the host, with the guard", "var(--good)", "5 3", guarded.host_bytes});
  }
  const char* note = guarded.is_planned
                         ? "A step is a launch or a copy; a loop shows as one trip."
                         : "The module cannot be compiled, so these are estimates. A step is an "
                           "instruction of the entry, and a loop shows as its peak.";
  return {"Memory", Chart(series) + Html::Element("p", {{"class", "note"}}, Html::Text(note)) +
                        Legend(series) + Decisions(remarks)};
}

}  // namespace hlokit
