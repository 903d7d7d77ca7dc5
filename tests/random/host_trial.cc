#include "tests/random/host_trial.h"

#include <algorithm>

#include "runtime/host/host_platform.h"
#include "support/status_macros.h"

namespace hlokit::random {

CompileOptions HostOptionsOf(const Trial& trial) {
  return {.pipeline = trial.selection(),
          .passes = trial.options(),
          .kernels = {.arch = {trial.seed() % 13 < 9 ? 80 : 90},
                      .bitcode = true,
                      .cubin = trial.seed() % 11 == 0,
                      .verify = true},
          .jobs = 1};
}

namespace {

// Within the budgets, modules this small would hardly ever call a function. So some call all that
// they can, unless that would take too long to run.
absl::StatusOr<Compilation> CompileForHost(const Module& module, const Trial& trial) {
  constexpr double kMostWork = 1e6;
  if (trial.seed() % 17 < 4) {
    CompileOptions options = HostOptionsOf(trial);
    options.passes.plan.inline_policy = InlinePolicy::kNever;
    HLOKIT_ASSIGN_OR_RETURN(Compilation calling, Compile(module.Clone(), options));
    const auto is_quick = [](const FusionPlan& plan) { return plan.cost.work <= kMostWork; };
    if (std::ranges::all_of(calling.program.plans, is_quick)) return calling;
  }
  return Compile(module.Clone(), HostOptionsOf(trial));
}

}  // namespace

absl::Status CheckOnHost(const Trial& trial, const Executable& executable) {
  const auto loaded = MakeHostPlatform({.threads = 1, .check_memory = true})->Load(executable);
  HLOKIT_RETURN_IF_ERROR(Failed("Host does not load it", loaded.status()));
  return trial.Expect("on Host", (*loaded)->Run(trial.arguments()));
}

absl::Status CheckEverything(const Module& module) {
  const absl::StatusOr<Trial> trial = Trial::Of(module);
  HLOKIT_RETURN_IF_ERROR(Failed("the interpreter fails", trial.status()));
  HLOKIT_RETURN_IF_ERROR(trial->CheckHlo());
  const absl::StatusOr<Compilation> compiled = CompileForHost(module, *trial);
  HLOKIT_RETURN_IF_ERROR(Failed("it does not compile", compiled.status()));
  return CheckOnHost(*trial, compiled->executable);
}

}  // namespace hlokit::random
