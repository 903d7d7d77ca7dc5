#include "tools/gate/judge.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace hlokit {
namespace {

// One stage is noisier than the whole, and a brief one is mostly noise.
constexpr double kStageNoiseFactor = 4;
constexpr double kLeastShareOfTotal = 0.03;
// In calibration runs.
constexpr double kLeastTime = 0.05;
constexpr double kLeastExponentRise = 0.1;

std::optional<double> ThresholdFor(const Figure& figure, const Thresholds& thresholds) {
  if (figure.is_count() || figure.name == kSimulated) return thresholds.count;
  if (figure.name == kRetired) return thresholds.retired;
  if (!thresholds.time) return std::nullopt;
  return *thresholds.time * (figure.stage == kTotal ? 1 : kStageNoiseFactor);
}

// The least difference that counts.
double FloorFor(const Figure& figure, const Record& before) {
  if (figure.name != kTime) return 0;
  const Figure* total = before.Find(kTotal, kTime);
  return std::max(kLeastTime, total != nullptr ? total->value * kLeastShareOfTotal : 0);
}

// The fusion whose share of `figure` rose most. Only the largest shares are stored, so one that the
// baseline lacks is taken to have been as large as the smallest that it has.
std::string FusionToBlame(const Figure& figure, ThenAndNow file) {
  const auto shares_in = [&figure](const Record& record) {
    std::map<std::string, double> shares;
    for (const Figure& share : record.figures) {
      if (share.fusion.empty() || share.stage != figure.stage || share.name != figure.name) {
        continue;
      }
      shares[share.fusion] = share.value;
    }
    return shares;
  };
  const std::map<std::string, double> before = shares_in(*file.before);
  double least = before.empty() ? 0 : HUGE_VAL;
  for (const auto& [fusion, share] : before) least = std::min(least, share);
  std::pair<double, std::string> worst;
  for (const auto& [fusion, share] : shares_in(*file.after)) {
    const double rise = share - (before.contains(fusion) ? before.at(fusion) : least);
    if (rise > worst.first) worst = {rise, fusion};
  }
  return worst.second;
}

std::string DescribeChange(double before, double after) {
  if (before == 0) return "from none";
  const double ratio = after / before;
  return ratio < 3 ? absl::StrFormat("%+.0f%%", (ratio - 1) * 100)
                   : absl::StrFormat("%.3g times", ratio);
}

struct Member {
  int64_t size;
  ThenAndNow file;
};

// By pattern. A number with a leading zero is no size: XLA counts its dumps that way.
std::map<std::string, std::vector<Member>> FindFamilies(std::span<const ThenAndNow> files) {
  std::map<std::string, std::vector<Member>> families;
  for (const ThenAndNow& file : files) {
    const std::string& name = file.after->file;
    const std::string ending = std::filesystem::path(name).extension();
    const std::string_view stem = std::string_view(name).substr(0, name.size() - ending.size());
    const size_t digits = stem.find_last_not_of("0123456789") + 1;
    int64_t size = 0;
    if (digits == 0 || stem[digits - 1] != '_' || stem.substr(digits).starts_with('0') ||
        !absl::SimpleAtoi(stem.substr(digits), &size)) {
      continue;
    }
    families[absl::StrCat(stem.substr(0, digits), "*", ending)].push_back({size, file});
  }
  return families;
}

std::optional<Finding> JudgeExponent(const Figure& figure, const Member& small, const Member& large,
                                     double threshold) {
  const auto value_in = [&figure](const Record* record) {
    const Figure* found = record->Find(figure.stage, figure.name);
    return found != nullptr ? found->value : 0;
  };
  const double small_before = value_in(small.file.before), small_after = value_in(small.file.after);
  const double large_before = value_in(large.file.before), large_after = figure.value;
  if (std::min({small_before, small_after, large_before, large_after}) <= 0) return std::nullopt;

  const double span = std::log(static_cast<double>(large.size) / static_cast<double>(small.size));
  const double before = std::log(large_before / small_before) / span;
  const double after = std::log(large_after / small_after) / span;
  // Both ends may be off by the noise, in opposite directions.
  const double margin =
      std::max(kLeastExponentRise, figure.name == kTime ? 2 * std::log1p(threshold) / span : 0);
  // Saving a fixed cost raises the exponent as well, but never beyond 1.
  const bool is_costlier = after > 1 + margin || large_after > large_before * (1 + threshold);
  if (after <= before + margin || !is_costlier) return std::nullopt;
  return Finding{.fusion = FusionToBlame(figure, large.file),
                 .stage = figure.stage,
                 .figure = absl::StrCat("exponent of ", figure.name),
                 .before = before,
                 .after = after,
                 .detail = absl::StrCat("sizes ", small.size, " to ", large.size),
                 .code = ExitCode::kCheckFailed};
}

}  // namespace

std::vector<Finding> JudgeFile(ThenAndNow file, const Thresholds& thresholds) {
  std::vector<Finding> findings;
  for (const Figure& figure : file.after->figures) {
    const Figure* old = file.before->Find(figure.stage, figure.name);
    const std::optional<double> threshold = ThresholdFor(figure, thresholds);
    if (!figure.fusion.empty() || old == nullptr || !threshold) continue;
    const auto [low, high] = std::minmax(old->value, figure.value);
    if (high - low <= std::max(low * *threshold, FloorFor(figure, *file.before))) continue;
    const bool is_worse = figure.value > old->value;
    if (!is_worse && figure.name == kTime && figure.stage != kTotal) continue;
    findings.push_back({.kind = is_worse ? Finding::Kind::kWorse : Finding::Kind::kBetter,
                        .file = file.after->file,
                        .fusion = is_worse ? FusionToBlame(figure, file) : "",
                        .stage = figure.stage,
                        .figure = figure.name,
                        .before = old->value,
                        .after = figure.value,
                        .detail = DescribeChange(old->value, figure.value),
                        .code = is_worse ? ExitCode::kCheckFailed : ExitCode::kSuccess});
    if (!figure.is_count()) findings.back().timed_files = {file.after->file};
  }
  return findings;
}

std::vector<Finding> JudgeGrowth(std::span<const ThenAndNow> files, const Thresholds& thresholds) {
  std::vector<Finding> findings;
  for (auto& [pattern, members] : FindFamilies(files)) {
    // The largest says most about the limit, and its partner must be far enough from it.
    std::ranges::sort(members, std::greater(), &Member::size);
    const Member& large = members.front();
    const auto small = std::ranges::find_if(
        members, [&large](const Member& member) { return member.size <= large.size / 2; });
    if (small == members.end()) continue;
    for (const Figure& figure : large.file.after->figures) {
      const std::optional<double> threshold = ThresholdFor(figure, thresholds);
      if (!threshold || !figure.fusion.empty() || !(figure.is_count() || figure.stage == kTotal)) {
        continue;
      }
      std::optional<Finding> finding = JudgeExponent(figure, *small, large, *threshold);
      if (!finding) continue;
      finding->file = pattern;
      if (!figure.is_count()) {
        finding->timed_files = {small->file.after->file, large.file.after->file};
      }
      findings.push_back(*std::move(finding));
    }
  }
  return findings;
}

}  // namespace hlokit
