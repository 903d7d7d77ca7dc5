#ifndef HLOKIT_TESTS_XLA_PASSES_REMAT_GUARD_CHECK_H_
#define HLOKIT_TESTS_XLA_PASSES_REMAT_GUARD_CHECK_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hlo/ir/module.h"
#include "xla_passes/inliner/budget.h"
#include "xla_passes/pipeline.h"
#include "xla_passes/program/planned_memory.h"

namespace hlokit {

// The models here have arrays of a few KiB, so the cuts that the planner makes for speed would
// outweigh what the guard saves.
inline constexpr PlanOptions kFewestCuts = {.cuts_for_speed = false};

// As `hlo-opt --passes` would. Returns the remarks.
std::vector<Remark> RunOrFail(Module& module, const std::vector<std::string>& passes,
                              std::optional<int64_t> memory_limit = std::nullopt,
                              const MemoryEstimator& estimator = {});

// Runs `remat-cse`, and checks that running it again changes nothing.
std::vector<Remark> GuardOrFail(Module& module, std::optional<int64_t> memory_limit = std::nullopt,
                                const MemoryEstimator& estimator = {});

// What a clone needs after that pass and those that follow it in the pipeline.
MemoryProfile MemoryAfter(const Module& module, const std::string& pass,
                          std::optional<int64_t> memory_limit = std::nullopt);

}  // namespace hlokit

#endif  // HLOKIT_TESTS_XLA_PASSES_REMAT_GUARD_CHECK_H_
