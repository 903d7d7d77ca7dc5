#ifndef HLOKIT_XLA_PASSES_PROGRAM_PLANNED_MEMORY_H_
#define HLOKIT_XLA_PASSES_PROGRAM_PLANNED_MEMORY_H_

#include <cstdint>
#include <optional>

#include "hlo/ir/module.h"
#include "xla_passes/inliner/budget.h"
#include "xla_passes/memory/memory_profile.h"

namespace hlokit {

// The memory of hlokit's own program for the module, or EstimateMemory if it cannot be compiled.
// Needs: a verified, scheduled module. Cost: that of planning it.
MemoryProfile ProfileMemory(const Module& module, const PlanOptions& options,
                            std::optional<int64_t> limit);

// Takes each candidate through the passes that follow the CSE guard, and then to ProfileMemory.
MemoryEstimator PlannedMemoryEstimator(const PlanOptions& options, std::optional<int64_t> limit);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_PROGRAM_PLANNED_MEMORY_H_
