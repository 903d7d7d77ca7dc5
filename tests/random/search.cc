#include "tests/random/search.h"

#include <algorithm>
#include <cstdio>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "hlo/load_module.h"
#include "hlo/text/printer.h"
#include "support/child_process.h"
#include "support/files.h"
#include "support/status_macros.h"
#include "tests/random/host_trial.h"
#include "tests/random/random_module.h"
#include "tools/common/flag_set.h"
#include "tools/reduce/reducer.h"

namespace hlokit::random {
namespace {

constexpr std::string_view kUsage = R"(Usage: search [FLAG...] [FILE...]

Checks random modules, or else the files. Each failure is reduced and written to --failures.

Examples:
  search --first=0 --count=20000
  search testdata/random/random_17.hlo
)";

// Modules share a child, so as to share its start.
constexpr int kBatch = 50;

struct Flags {
  int first = 0;
  int count = 1000;
  bool host = true;
  bool reduce = true;
  bool help = false;
  std::string failures = "testdata/random";
  std::string portable;
};

absl::Status Check(const Module& module, const Flags& flags) {
  if (flags.host) return CheckEverything(module);
  const absl::StatusOr<Trial> trial = Trial::Of(module);
  return trial.ok() ? trial->CheckHlo() : Failed("the interpreter fails", trial.status());
}

// Empty if the check passes. A crash and a hang are failures like any other.
absl::StatusOr<std::string> FailureOf(absl::FunctionRef<absl::Status()> check, int modules) {
  const ChildLimits limits = {.cpu_time = absl::Seconds(20 + modules), .memory_bytes = 4LL << 30};
  const auto task = [&] {
    const absl::Status status = check();
    PrintResult(status.message());
    std::fflush(stdout);
    return status.ok() ? 0 : 1;
  };
  HLOKIT_ASSIGN_OR_RETURN(const ChildResult result, RunInChild(task, limits));
  if (result.succeeded() || !result.out.empty()) return result.out;
  return absl::StrCat("it ", DescribeEnding(result, limits), "\n", result.err);
}

std::string_view FirstLine(std::string_view text) { return text.substr(0, text.find('\n')); }

// Returns whether the module passes.
absl::StatusOr<bool> Try(const Module& module, const Flags& flags) {
  const auto failure_of = [&](const Module& candidate) {
    return FailureOf([&] { return Check(candidate, flags); }, 1);
  };
  HLOKIT_ASSIGN_OR_RETURN(const std::string failure, failure_of(module));
  if (failure.empty()) return true;
  PrintNote(absl::StrCat(module.name(), ": ", failure));

  const auto save = [&](const Module& best, std::string_view /*edit*/) {
    return WriteFileAtomically(
        absl::StrCat(flags.failures, "/", PlainName(module.name(), 80), ".hlo"), PrintModule(best));
  };
  const auto still_fails = [&](const Module& candidate) -> absl::StatusOr<bool> {
    HLOKIT_ASSIGN_OR_RETURN(const std::string other, failure_of(candidate));
    return FirstLine(other) == FirstLine(failure);
  };
  HLOKIT_RETURN_IF_ERROR(MakeDirectory(flags.failures));
  HLOKIT_RETURN_IF_ERROR(save(module, ""));
  if (flags.reduce) HLOKIT_RETURN_IF_ERROR(Reduce(module, {still_fails, save}).status());
  return false;
}

// Returns how many fail.
absl::StatusOr<int> TrySeeds(int first, int end, const Flags& flags) {
  const auto check_all = [&]() -> absl::Status {
    for (int seed = first; seed < end; ++seed) {
      HLOKIT_RETURN_IF_ERROR(Check(*RandomModule(seed), flags));
    }
    return absl::OkStatus();
  };
  HLOKIT_ASSIGN_OR_RETURN(const std::string failure, FailureOf(check_all, end - first));
  int failures = 0;
  for (int seed = first; seed < end && !failure.empty(); ++seed) {
    HLOKIT_ASSIGN_OR_RETURN(const bool passes, Try(*RandomModule(seed), flags));
    failures += passes ? 0 : 1;
  }
  if (failure.empty() || failures > 0) return failures;
  PrintNote(absl::StrCat("seeds ", first, " to ", end - 1, " fail only together: ", failure));
  return 1;
}

absl::Status WritePortableModules(const Flags& flags) {
  HLOKIT_RETURN_IF_ERROR(MakeDirectory(flags.portable));
  for (int seed = flags.first; seed < flags.first + flags.count; ++seed) {
    const std::unique_ptr<Module> module = RandomModule(seed, {.portable = true});
    HLOKIT_RETURN_IF_ERROR(WriteFileAtomically(
        absl::StrCat(flags.portable, "/", module->name(), ".hlo"), PrintModule(*module)));
  }
  return absl::OkStatus();
}

absl::StatusOr<int> CountFailures(const Flags& flags, std::span<const std::string> files) {
  int failures = 0;
  for (const std::string& file : files) {
    HLOKIT_ASSIGN_OR_RETURN(const LoadedModule loaded, LoadModule(file));
    HLOKIT_ASSIGN_OR_RETURN(const bool passes, Try(*loaded.module, flags));
    failures += passes ? 0 : 1;
  }
  const int end = files.empty() ? flags.first + flags.count : 0;
  for (int seed = flags.first; seed < end; seed += kBatch) {
    const int next = std::min(seed + kBatch, end);
    HLOKIT_ASSIGN_OR_RETURN(const int more, TrySeeds(seed, next, flags));
    failures += more;
    if (next % 500 == 0 || next == end) {
      PrintNote(absl::StrCat("tried ", next - flags.first, "; failed: ", failures));
    }
  }
  return failures;
}

absl::Status Run(std::span<const std::string> arguments) {
  Flags flags;
  FlagSet set;
  set.StartGroup("Flags");
  set.AddCount("first", "The first seed. Default: 0.", 0, flags.first);
  set.AddCount("count", "How many seeds. Default: 1000.", 1, flags.count);
  set.AddSwitch("host", "Also compiles and runs the kernels. Default: true.", flags.host);
  set.AddSwitch("reduce", "Shrinks each failure, as hlo_reduce does. Default: true.", flags.reduce);
  set.AddText("failures", "DIR", "Default: testdata/random.", flags.failures);
  set.AddText("portable", "DIR", "Only writes modules there, of the kind that XLA:CPU can run.",
              flags.portable);
  set.AddSwitch("help", "Prints this.", flags.help);
  CommandLine line;
  HLOKIT_RETURN_IF_ERROR(set.Parse(arguments, line));
  if (flags.help) {
    PrintResult(absl::StrCat(kUsage, set.Help()));
    return absl::OkStatus();
  }
  if (!flags.portable.empty()) return WritePortableModules(flags);
  HLOKIT_ASSIGN_OR_RETURN(const int failures, CountFailures(flags, line.files));
  if (failures == 0) return absl::OkStatus();
  return absl::InternalError(absl::StrCat("the failures are in ", flags.failures));
}

}  // namespace

absl::StatusOr<ExitCode> Search(std::span<const std::string> arguments) {
  const absl::Status status = Run(arguments);
  return status.ok() ? ExitCode::kSuccess : PrintError(status);
}

}  // namespace hlokit::random
