#include "tests/xla_passes/remat/guard_check.h"

#include "catch2/catch_test_macros.hpp"
#include "hlo/text/printer.h"
#include "tests/support/value_of.h"

namespace hlokit {

std::vector<Remark> RunOrFail(Module& module, const std::vector<std::string>& passes,
                              std::optional<int64_t> memory_limit,
                              const MemoryEstimator& estimator) {
  return ValueOf(RunPasses(module, ValueOf(PassesNamed(passes)),
                           {.memory_limit = memory_limit, .estimate_memory = estimator}))
      .remarks;
}

std::vector<Remark> GuardOrFail(Module& module, std::optional<int64_t> memory_limit,
                                const MemoryEstimator& estimator) {
  std::vector<Remark> remarks = RunOrFail(module, {"remat-cse"}, memory_limit, estimator);
  const std::string once = PrintModule(module);
  RunOrFail(module, {"remat-cse"}, memory_limit, estimator);
  CHECK(PrintModule(module) == once);
  return remarks;
}

MemoryProfile MemoryAfter(const Module& module, const std::string& pass,
                          std::optional<int64_t> memory_limit) {
  const std::unique_ptr<Module> clone = module.Clone();
  RunOrFail(*clone, {"expand", "inline-calls", "simplify", pass, "dce", "fuse", "schedule"},
            memory_limit);
  return ProfileMemory(*clone, kFewestCuts, std::nullopt);
}

}  // namespace hlokit
