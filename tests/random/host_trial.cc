#include "tests/random/host_trial.h"

#include "runtime/host/host_platform.h"
#include "support/status_macros.h"

namespace hlokit::random {

CompileOptions HostOptionsOf(const Trial& trial) {
  PassOptions passes = trial.options();
  // Within the budgets, modules this small would hardly ever call a function.
  if (trial.seed() % 17 < 4) passes.plan.inline_policy = InlinePolicy::kNever;
  return {.pipeline = trial.selection(),
          .passes = passes,
          .kernels = {.arch = {trial.seed() % 13 < 9 ? 80 : 90},
                      .bitcode = true,
                      .cubin = trial.seed() % 11 == 0,
                      .verify = true},
          .jobs = 1};
}

absl::Status CheckOnHost(const Trial& trial, const Executable& executable) {
  const auto loaded = MakeHostPlatform({.threads = 1, .check_memory = true})->Load(executable);
  HLOKIT_RETURN_IF_ERROR(Failed("Host does not load it", loaded.status()));
  return trial.Expect("on Host", (*loaded)->Run(trial.arguments()));
}

absl::Status CheckEverything(const Module& module) {
  const absl::StatusOr<Trial> trial = Trial::Of(module);
  HLOKIT_RETURN_IF_ERROR(Failed("the interpreter fails", trial.status()));
  HLOKIT_RETURN_IF_ERROR(trial->CheckHlo());
  const absl::StatusOr<Compilation> compiled = Compile(module.Clone(), HostOptionsOf(*trial));
  HLOKIT_RETURN_IF_ERROR(Failed("it does not compile", compiled.status()));
  return CheckOnHost(*trial, compiled->executable);
}

}  // namespace hlokit::random
