#include <functional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "catch2/catch_test_macros.hpp"
#include "tests/support/value_of.h"
#include "tools/gate/baseline.h"
#include "tools/gate/findings.h"
#include "tools/gate/judge.h"

namespace hlokit {
namespace {

using Lines = std::vector<std::string>;

constexpr Thresholds kThresholds = {.count = 0.05, .retired = 0.05, .time = 0.15};

// Version 1, which every later release must read.
constexpr std::string_view kStored = R"(compile_time_gate baseline, version 1
target sm_80
machine A CPU, family 1, model 2

file a b/é\n.hlo
  crc32c 0123abcd
  plan             code         120
  plan             code         100 in fusion.1
  total            time         12.345

file z.hlo
  crc32c ffffffff
)";

Record RecordOf(const Lines& figures, std::string file = "a.hlo") {
  Record record = {.file = std::move(file)};
  for (const std::string& line : figures) record.figures.push_back(ValueOf(ParseFigure(line)));
  return record;
}

Lines Summaries(const std::vector<Finding>& findings) {
  Lines lines;
  for (const Finding& finding : findings) {
    lines.push_back(absl::StrCat(finding.code == ExitCode::kCheckFailed ? "worse " : "better ",
                                 finding.stage, " ", finding.figure,
                                 finding.fusion.empty() ? "" : " in ", finding.fusion));
  }
  return lines;
}

Lines Judged(const Lines& before, const Lines& after, const Thresholds& thresholds = kThresholds) {
  const Record old = RecordOf(before), now = RecordOf(after);
  return Summaries(JudgeFile({&old, &now}, thresholds));
}

using Curve = std::function<double(double size)>;

Lines JudgedFamily(const Curve& before, const Curve& after, std::string_view figure = "plan code",
                   std::string_view stem = "pad_") {
  std::vector<Record> records;
  for (const int size : {12, 128, 32}) {
    for (const Curve& curve : {before, after}) {
      records.push_back(
          RecordOf({absl::StrCat(figure, " ", curve(size))}, absl::StrCat(stem, size, ".hlo")));
    }
  }
  std::vector<ThenAndNow> files;
  for (size_t i = 0; i < records.size(); i += 2) files.push_back({&records[i], &records[i + 1]});
  return Summaries(JudgeGrowth(files, kThresholds));
}

TEST_CASE("a stored baseline is read, and written back the same") {
  const Baseline baseline = ValueOf(ParseBaseline(kStored, "b"));
  CHECK(baseline.records.at(0).file == "a b/é\n.hlo");
  CHECK(baseline.records.at(0).Find("plan", "code")->value == 120);
  CHECK(PrintBaseline(baseline) == kStored);
  const std::string from_windows = "\xEF\xBB\xBF" + absl::StrReplaceAll(kStored, {{"\n", "\r\n"}});
  CHECK(ValueOf(ParseBaseline(from_windows, "b")) == baseline);
}

TEST_CASE("a damaged baseline may be replaced, but no newer one and no other file") {
  const auto check = [](std::string_view from, std::string_view to, std::string_view error,
                        bool is_replaceable) {
    const std::string text = absl::StrReplaceAll(kStored, {{from, to}});
    const absl::Status status = ParseBaseline(text, "b").status();
    CAPTURE(status.message());
    CHECK(status.message().starts_with(error));
    CHECK(IsReplaceable(text) == is_replaceable);
  };
  check("120", "many", "b:7:1: expected a stage", true);
  check("120", "nan", "b:7:1: expected a stage", true);
  check("file z", "<<<<<<< HEAD\nfile z", "b:11:1:", true);
  check("file z", "file z.hlo\nfile z", "b:12:1: expected a file that has not been listed", true);
  check("version 1", "version 2", "b:1:1: this baseline has version 2", false);
  check("compile_time_gate", "HloModule", "b:1:1: this is not a baseline", false);
}

TEST_CASE("a count may move by its threshold") {
  CHECK(Judged({"ptx bytes 100"}, {"ptx bytes 105"}).empty());
  CHECK(Judged({"ptx bytes 100"}, {"ptx bytes 106"}) == Lines{"worse ptx bytes"});
  CHECK(Judged({"ptx bytes 100"}, {"ptx bytes 90"}) == Lines{"better ptx bytes"});
  CHECK(Judged({"ptx bytes 0"}, {"ptx bytes 1"}) == Lines{"worse ptx bytes"});
  CHECK(Judged({"old-pass instructions 1"}, {"new-pass instructions 9"}).empty());
}

TEST_CASE("the blame goes to the fusion that grew, not to the largest") {
  const Lines before = {"plan code 1000", "plan code 800 in a", "plan code 100 in b"};
  CHECK(Judged(before, {"plan code 1200", "plan code 800 in a", "plan code 300 in b"}) ==
        Lines{"worse plan code in b"});
  CHECK(Judged(before, {"plan code 1200", "plan code 810 in a", "plan code 290 in c"}) ==
        Lines{"worse plan code in c"});
}

TEST_CASE("a slow pass is caught though the total hides it, unless it is too brief to measure") {
  CHECK(Judged({"total time 10"}, {"total time 11.4"}).empty());
  CHECK(Judged({"total time 10"}, {"total time 13"}) == Lines{"worse total time"});
  CHECK(Judged({"cse time 0.4", "total time 10"}, {"cse time 1", "total time 10.6"}) ==
        Lines{"worse cse time"});
  CHECK(Judged({"cse time 0.01", "total time 10"}, {"cse time 0.1", "total time 10"}).empty());
}

TEST_CASE("instructions retired are judged only where they are comparable") {
  const Lines before = {"total retired 1000"}, after = {"total retired 1100"};
  CHECK(Judged(before, after) == Lines{"worse total retired"});
  CHECK(Judged(before, after, {.count = 0.05}).empty());
}

TEST_CASE("a worse exponent fails, even if no size got more expensive") {
  const Curve linear = [](double n) { return 200 * n; };
  const Curve square = [](double n) { return n * n; };
  CHECK(JudgedFamily(linear, square) == Lines{"worse plan exponent of code"});
  CHECK(JudgedFamily(linear, square, "total time") == Lines{"worse total exponent of time"});
  CHECK(JudgedFamily(square, linear).empty());
  CHECK(JudgedFamily(linear, [](double n) { return 300 * n; }).empty());
  // Nor is it a fault to save a fixed cost, or to be one of XLA's numbered dumps.
  CHECK(JudgedFamily([](double n) { return 200 * n + 1e5; }, linear).empty());
  CHECK(JudgedFamily(linear, square, "plan code", "module_0").empty());
}

TEST_CASE("each report has the finding, with its names as text") {
  const GateReport report = {.files = {"ok.hlo", "<a|\"b>.hlo"},
                             .findings = {{.file = "<a|\"b>.hlo",
                                           .fusion = "f\x1b",
                                           .stage = "plan",
                                           .figure = "code",
                                           .before = 120,
                                           .after = 180,
                                           .detail = "+50%",
                                           .code = ExitCode::kCheckFailed}}};
  CHECK(absl::StrContains(FormatTable(report), "f\uFFFD      plan   code: 120 -> 180 (+50%)"));
  CHECK(absl::StrContains(FormatJson(report), R"("file": "<a|\"b>.hlo")"));
  CHECK(absl::StrContains(FormatJson(report), "\"before\": 120,\n   \"after\": 180"));
  CHECK(absl::StrContains(FormatJunit(report), R"(tests="2" failures="1")"));
  CHECK_FALSE(absl::StrContains(FormatJunit(report), "<a"));
  CHECK_FALSE(absl::StrContains(FormatMarkdown(report), "a|"));
}

}  // namespace
}  // namespace hlokit
