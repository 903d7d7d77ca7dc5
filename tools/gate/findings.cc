#include "tools/gate/findings.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "support/escape.h"
#include "tools/common/json.h"

namespace hlokit {
namespace {

constexpr std::string_view kKindNames[] = {"failed", "worse",   "changed",
                                           "new",    "removed", "better"};

std::string_view NameOf(Finding::Kind kind) { return kKindNames[static_cast<int>(kind)]; }

std::string FormatNumber(double number) {
  const bool is_whole = number < 1e12 && (number >= 1000 || number == std::round(number));
  return is_whole ? absl::StrFormat("%.0f", number) : absl::StrFormat("%.3g", number);
}

// `code: 120 -> 180 (+50%)`
std::string Amount(const Finding& finding) {
  if (finding.figure.empty()) return finding.detail;
  return absl::StrCat(finding.figure, ": ", FormatNumber(finding.before), " -> ",
                      FormatNumber(finding.after), " (", finding.detail, ")");
}

using Row = std::array<std::string, 5>;

// The first has the titles.
std::vector<Row> RowsOf(const GateReport& report) {
  std::vector<Row> rows = {{"Verdict", "File", "Fusion", "Stage", "Amount"}};
  for (const Finding& finding : report.findings) {
    rows.push_back({std::string(NameOf(finding.kind)), finding.file, finding.fusion, finding.stage,
                    Amount(finding)});
  }
  return rows;
}

// `FAILED: 3 files; findings: 2 worse, 1 new.`
std::string Summary(const GateReport& report) {
  std::map<Finding::Kind, int> counts;
  for (const Finding& finding : report.findings) ++counts[finding.kind];
  const auto append = [](std::string* out, const auto& count) {
    absl::StrAppend(out, count.second, " ", NameOf(count.first));
  };
  return absl::StrCat(
      report.code() == ExitCode::kSuccess ? "PASSED: " : "FAILED: ", report.files.size(),
      report.files.size() == 1 ? " file" : " files",
      "; findings: ", counts.empty() ? "none" : absl::StrJoin(counts, ", ", append), ".");
}

void WriteFinding(Json& json, const Finding& finding) {
  WriteText(json, "verdict", NameOf(finding.kind));
  const std::pair<std::string_view, std::string_view> texts[] = {{"file", finding.file},
                                                                 {"fusion", finding.fusion},
                                                                 {"stage", finding.stage},
                                                                 {"figure", finding.figure},
                                                                 {"detail", finding.detail}};
  for (const auto& [key, text] : texts) {
    if (!text.empty()) WriteText(json, key, text);
  }
  if (finding.figure.empty()) return;
  WriteNumber(json, "before", finding.before);
  WriteNumber(json, "after", finding.after);
}

}  // namespace

ExitCode GateReport::code() const {
  ExitCode worst = ExitCode::kSuccess;
  for (const Finding& finding : findings) worst = Worse(worst, finding.code);
  return worst;
}

std::string FormatTable(const GateReport& report) {
  const std::vector<Row> rows = report.findings.empty() ? std::vector<Row>() : RowsOf(report);
  std::array<size_t, std::tuple_size_v<Row>> widths = {};
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    for (size_t i = 0; i + 1 < row.size(); ++i) {
      absl::StrAppendFormat(&text, "%-*s  ", widths[i], row[i].empty() ? "-" : row[i]);
    }
    absl::StrAppend(&text, absl::StrReplaceAll(row.back(), {{"\n", "\n    "}}), "\n");
  }
  for (const std::string& note : report.notes) absl::StrAppend(&text, note, "\n");
  return Printable(absl::StrCat(text, Summary(report), "\n"));
}

std::string FormatMarkdown(const GateReport& report) {
  std::string text = absl::StrCat("### Compile time\n\n**", Summary(report), "**\n\n");
  if (!report.findings.empty()) {
    const std::vector<Row> rows = RowsOf(report);
    for (const Row& row : rows) {
      for (const std::string& cell : row) absl::StrAppend(&text, "| ", EscapeMarkdown(cell), " ");
      text += &row == &rows.front() ? "|\n|---|---|---|---|---|\n" : "|\n";
    }
    text += '\n';
  }
  for (const std::string& note : report.notes) absl::StrAppend(&text, EscapeMarkdown(note), "\n");
  return text;
}

std::string FormatJson(const GateReport& report) {
  return JsonObject([&](Json& json) {
    json.attribute("format_version", kGateReportVersion);
    WriteText(json, "tool", "compile_time_gate");
    json.attribute("exit_code", static_cast<int>(report.code()));
    WriteTexts(json, "files", report.files);
    WriteObjects(json, "findings", report.findings, WriteFinding);
    WriteTexts(json, "notes", report.notes);
  });
}

std::string FormatJunit(const GateReport& report) {
  struct Case {
    std::string failure;
    std::string lines;
  };
  std::map<std::string_view, Case> cases;
  for (const std::string& file : report.files) cases[file];
  for (const Finding& finding : report.findings) {
    const std::string line =
        absl::StrCat(NameOf(finding.kind), finding.fusion.empty() ? "" : " in ", finding.fusion,
                     finding.stage.empty() ? "" : " at ", finding.stage, ": ", Amount(finding));
    Case& test = cases[finding.file];
    absl::StrAppend(&test.lines, EscapeMarkup(line), "\n");
    if (finding.code != ExitCode::kSuccess && test.failure.empty()) {
      test.failure = EscapeMarkup(line);
    }
  }
  std::string body;
  int failures = 0;
  for (const auto& [name, test] : cases) {
    absl::StrAppend(&body, R"(  <testcase classname="compile_time_gate" name=")",
                    EscapeMarkup(name), "\">");
    if (!test.failure.empty()) {
      ++failures;
      absl::StrAppend(&body, "<failure message=\"", test.failure, "\">", test.lines, "</failure>");
    } else if (!test.lines.empty()) {
      absl::StrAppend(&body, "<system-out>", test.lines, "</system-out>");
    }
    body += "</testcase>\n";
  }
  return absl::StrFormat(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
 <testsuite name="compile_time_gate" tests="%d" failures="%d" errors="0">
%s </testsuite>
</testsuites>
)",
                         cases.size(), failures, body);
}

}  // namespace hlokit
