#include "tools/gate/baseline.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

constexpr std::string_view kTitle = "compile_time_gate baseline, version ";

std::string_view TakeWord(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of(" \t"));
  text = absl::StripLeadingAsciiWhitespace(text.substr(word.size()));
  return word;
}

// What follows the title, without the byte-order mark or the line ending that an editor may add.
std::string_view VersionOf(std::string_view text) {
  text = absl::StripPrefix(text, "\xEF\xBB\xBF");
  if (!absl::ConsumePrefix(&text, kTitle)) return "";
  return absl::StripAsciiWhitespace(text.substr(0, text.find('\n')));
}

absl::Status ReadLine(std::string_view line, absl::flat_hash_set<std::string>& files,
                      Baseline& baseline) {
  std::string_view rest = line;
  const std::string_view key = TakeWord(rest);
  if (key == "target" || key == "machine") {
    (key == "target" ? baseline.target : baseline.machine) = rest;
  } else if (key == "file") {
    std::string& file = baseline.records.emplace_back().file;
    if (!absl::CUnescape(rest, &file) || !files.insert(file).second) {
      return Invalid("expected a file that has not been listed yet");
    }
  } else if (baseline.records.empty()) {
    return Invalid("expected `target`, `machine` or `file`");
  } else if (key == "crc32c") {
    baseline.records.back().checksum = rest;
  } else {
    HLOKIT_ASSIGN_OR_RETURN(baseline.records.back().figures.emplace_back(), ParseFigure(line));
  }
  return absl::OkStatus();
}

}  // namespace

const Figure* Record::Find(std::string_view stage, std::string_view name) const {
  const auto found = std::ranges::find_if(figures, [&](const Figure& figure) {
    return figure.stage == stage && figure.name == name && figure.fusion.empty();
  });
  return found != figures.end() ? &*found : nullptr;
}

std::string PrintFigures(std::span<const Figure> figures) {
  std::string text;
  for (const auto& [stage, name, value, fusion] : figures) {
    absl::StrAppendFormat(&text, "  %-16s %-12s %.*f%s%s\n", stage, name, name == kTime ? 3 : 0,
                          value, fusion.empty() ? "" : " in ", fusion);
  }
  return text;
}

std::string PrintBaseline(const Baseline& baseline) {
  std::string text = absl::StrCat(kTitle, kBaselineVersion, "\ntarget ", baseline.target,
                                  "\nmachine ", baseline.machine, "\n");
  std::vector<Record> records = baseline.records;
  std::ranges::sort(records, {}, &Record::file);
  for (const Record& record : records) {
    absl::StrAppend(&text, "\nfile ", absl::Utf8SafeCEscape(record.file), "\n  crc32c ",
                    record.checksum, "\n", PrintFigures(record.figures));
  }
  return text;
}

absl::StatusOr<Figure> ParseFigure(std::string_view line) {
  line = absl::StripAsciiWhitespace(line);
  Figure figure = {.stage = std::string(TakeWord(line)), .name = std::string(TakeWord(line))};
  if (!absl::SimpleAtod(TakeWord(line), &figure.value) || !std::isfinite(figure.value) ||
      figure.value < 0 || !(line.empty() || TakeWord(line) == "in")) {
    return Invalid("expected a stage, a figure and a number");
  }
  figure.fusion = line;
  return figure;
}

absl::StatusOr<Baseline> ParseBaseline(std::string_view text, std::string_view path) {
  const auto error = [path](size_t line, std::string_view cause) {
    return Invalid(path, ":", line, ":1: ", cause);
  };
  const std::string_view version = VersionOf(text);
  if (version.empty()) return error(1, "this is not a baseline of compile_time_gate");
  if (version != absl::StrCat(kBaselineVersion)) {
    return error(1, absl::StrCat("this baseline has version ", version,
                                 ", and this compile_time_gate reads version ", kBaselineVersion));
  }
  Baseline baseline;
  absl::flat_hash_set<std::string> files;
  const std::vector<std::string_view> lines = absl::StrSplit(text, '\n');
  for (size_t i = 1; i < lines.size(); ++i) {
    const std::string_view line = absl::StripAsciiWhitespace(lines[i]);
    if (line.empty()) continue;
    if (const absl::Status status = ReadLine(line, files, baseline); !status.ok()) {
      return error(i + 1, absl::StrCat(status.message(), "; --update writes the baseline anew"));
    }
  }
  return baseline;
}

bool IsReplaceable(std::string_view text) {
  return VersionOf(text) == absl::StrCat(kBaselineVersion);
}

}  // namespace hlokit
