#include "tools/gate/calibration.h"

#include <algorithm>
#include <map>
#include <random>
#include <regex>
#include <sstream>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "support/check.h"
#include "support/files.h"
#include "support/stopwatch.h"

namespace hlokit {
namespace {

constexpr int kLines = 4000;

#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer) || !defined(__OPTIMIZE__)
constexpr std::string_view kBuild = ", debug build";
#else
constexpr std::string_view kBuild;
#endif

// Prints a random program, reads it back and numbers its values.
size_t CountDistinctValues() {
  constexpr std::string_view kOps[] = {"add", "multiply", "subtract", "maximum", "divide"};
  std::minstd_rand random(1);
  std::stringstream program;
  for (int line = 1; line <= kLines; ++line) {
    program << 'v' << line << " = " << kOps[random() % std::size(kOps)] << "(v" << random() % line
            << ", v" << random() % line << ")\n";
  }
  const std::regex form(R"((\w+) = (\w+)\((\w+), (\w+)\))");
  std::map<std::string, size_t> number_of_name;
  std::map<std::string, size_t> number_of_value;
  for (std::string line; std::getline(program, line);) {
    std::smatch parts;
    HLOKIT_CHECK(std::regex_match(line, parts, form));
    std::ostringstream value;
    value << parts[2] << ' ' << number_of_name[parts[3]] << ' ' << number_of_name[parts[4]];
    number_of_name[parts[1]] =
        number_of_value.try_emplace(value.str(), number_of_value.size() + 1).first->second;
  }
  return number_of_value.size();
}

std::string_view FieldOf(std::string_view cpu_info, std::string_view name) {
  for (const std::string_view line : absl::StrSplit(cpu_info, '\n')) {
    const std::pair<std::string_view, std::string_view> field =
        absl::StrSplit(line, absl::MaxSplits(':', 1));
    if (absl::StripAsciiWhitespace(field.first) == name) {
      return absl::StripAsciiWhitespace(field.second);
    }
  }
  return "unknown";
}

}  // namespace

absl::Duration RunCalibration() {
  const absl::Duration start = ThreadCpuTime();
  HLOKIT_CHECK(CountDistinctValues() > 0U);
  return ThreadCpuTime() - start;
}

absl::Duration Calibrator::NextUnit(absl::Duration work) {
  work_ += work;
  const absl::Duration wanted = std::min(work / 4, absl::Milliseconds(250));
  absl::Duration spent = RunCalibration();
  int runs = 1;
  for (; spent < wanted; ++runs) spent += RunCalibration();
  const absl::Duration before = std::exchange(last_, spent / runs);
  return (before + last_) / 2;
}

std::string DescribeMachine() {
  const std::string info = ReadWholeFile("/proc/cpuinfo").value_or("");
  return absl::StrCat(FieldOf(info, "model name"), ", family ", FieldOf(info, "cpu family"),
                      ", model ", FieldOf(info, "model"), kBuild);
}

}  // namespace hlokit
