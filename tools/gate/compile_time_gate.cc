#include "tools/gate/compile_time_gate.h"

#include <filesystem>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "support/files.h"
#include "support/status_macros.h"
#include "tools/gate/calibration.h"
#include "tools/gate/gate.h"
#include "tools/gate/probes.h"
#include "tools/gate/valgrind.h"

namespace hlokit {
namespace {

constexpr std::string_view kUsage =
    R"(Usage: compile_time_gate --baseline=FILE [--update] [FLAG...] FILE...

Fails, with exit code 2, when compiling the files has got more expensive than in the baseline.
Files named NAME_SIZE.hlo are a family, whose growth with SIZE is judged too.

Examples:
  compile_time_gate --baseline=costs.baseline --update reproducers/*.hlo
  compile_time_gate --baseline=costs.baseline --junit=gate.xml reproducers/*.hlo
  compile_time_gate --baseline=fork.baseline --command='./my-compiler {}' reproducers/*.hlo
)";

constexpr std::string_view kCommandTarget = "command";

// An update starts from nothing if the baseline is missing, and from its target if it is damaged.
// It leaves other files alone.
absl::StatusOr<Baseline> ReadBaseline(const GateFlags& flags) {
  if (std::error_code ignored; !std::filesystem::exists(flags.baseline, ignored)) {
    if (flags.update) return Baseline();
    return absl::NotFoundError(
        absl::StrCat(flags.baseline, ":1:1: there is no such baseline; --update creates it"));
  }
  HLOKIT_ASSIGN_OR_RETURN(const std::string text, ReadWholeFile(flags.baseline));
  if (absl::StripAsciiWhitespace(text).empty()) {
    if (flags.update) return Baseline();
    return InvalidFile(flags.baseline, "the baseline is empty; --update fills it");
  }
  absl::StatusOr<Baseline> baseline = ParseBaseline(text, flags.baseline);
  if (baseline.ok() || !flags.update || !IsReplaceable(text)) return baseline;
  if (flags.partial) {
    return Invalid(baseline.status().message(),
                   ", but not with --partial, which would lose records");
  }
  PrintWarning(baseline.status().message());
  const std::string head = text.substr(0, text.find('\n', text.find('\n') + 1));
  return ParseBaseline(head, flags.baseline).value_or(Baseline());
}

// The GPU in the machine has no say, or a baseline would hold only there.
std::string ChooseTarget(const Baseline& baseline, GateFlags& flags) {
  if (!flags.command.empty()) return std::string(kCommandTarget);
  GpuArch stored;
  if (!absl::SimpleAtoi(absl::StripPrefix(baseline.target, "sm_"), &stored.sm)) stored = {};
  flags.common.arch = flags.common.arch.value_or(stored);
  return absl::StrCat("sm_", flags.common.arch->sm);
}

absl::Status WriteReports(const GateReport& report, const GateFlags& flags) {
  PrintResult(FormatTable(report));
  absl::Status status;
  for (const auto& [path, format] :
       {std::pair(flags.common.report, &FormatJson), std::pair(flags.junit, &FormatJunit),
        std::pair(flags.markdown, &FormatMarkdown)}) {
    if (!path.empty()) status.Update(WriteFileAtomically(path, format(report)));
  }
  return status;
}

}  // namespace

absl::StatusOr<ExitCode> CompileTimeGate(std::span<const std::string> arguments) {
  GateFlags flags;
  FlagSet set;
  AddGateFlags(set, flags);
  HLOKIT_ASSIGN_OR_RETURN(const std::vector<std::string> files,
                          ParseCommandLine(set, arguments, flags.common));
  if (flags.common.help) {
    PrintResult(absl::StrCat(kUsage, set.Help(), ExitCodeHelp()));
    return ExitCode::kSuccess;
  }
  if (const char* file = std::getenv(kCompileOnceVariable)) {
    HLOKIT_RETURN_IF_ERROR(CompileOnce(file, flags.common));
    return ExitCode::kSuccess;
  }
  flags.arguments.assign(arguments.begin(), arguments.end());
  if (flags.baseline.empty() || files.empty()) {
    return Invalid(
        "compile_time_gate needs --baseline and at least one file; --help shows examples");
  }
  HLOKIT_RETURN_IF_ERROR(set.CheckReportsSpare({&flags.baseline, 1}));
  HLOKIT_ASSIGN_OR_RETURN(Baseline baseline, ReadBaseline(flags));
  const std::string target = ChooseTarget(baseline, flags);
  const bool starts_anew = flags.update && (!flags.partial || baseline.records.empty());
  if (baseline.target != target && !starts_anew) {
    return Invalid(flags.baseline, ":2:1: this baseline's target is `", baseline.target,
                   "`, and this run's is `", target, "`; --arch and --command choose the target");
  }
  if (baseline.target != target) baseline = {};

  HLOKIT_ASSIGN_OR_RETURN(GateOutcome outcome, RunGate(files, baseline, flags));
  GateReport& report = outcome.report;
  if (flags.update && report.code() == ExitCode::kSuccess) {
    HLOKIT_RETURN_IF_ERROR(WriteFileAtomically(
        flags.baseline, PrintBaseline({target, DescribeMachine(), std::move(outcome.records)})));
    report.notes.push_back(absl::StrCat("Wrote ", flags.baseline, "."));
  } else if (flags.update) {
    report.notes.push_back(absl::StrCat("Left ", flags.baseline, " as it was."));
  }
  const absl::Status written = WriteReports(report, flags);
  return written.ok() ? report.code() : Worse(report.code(), PrintError(written));
}

}  // namespace hlokit
