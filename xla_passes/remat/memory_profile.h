#ifndef HLOKIT_XLA_PASSES_REMAT_MEMORY_PROFILE_H_
#define HLOKIT_XLA_PASSES_REMAT_MEMORY_PROFILE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "hlo/ir/module.h"
#include "xla_passes/plan/budget.h"

namespace hlokit {

// The temporaries of a program over its schedule.
struct MemoryProfile {
  // False for a module that cannot be compiled. Its figures are estimates, in which each
  // instruction of the entry is a step.
  bool is_planned = true;
  // By step.
  std::vector<int64_t> device_bytes;
  std::vector<int64_t> host_bytes;

  int64_t peak_bytes = 0;
  std::string peak_step;
  // As in BufferAssignment.
  int64_t temp_bytes = 0;
  // What CheckMemoryLimit says.
  absl::Status within_limit;
};

// Needs: a verified, scheduled module. Cost: that of planning it.
MemoryProfile ProfileMemory(const Module& module, const PlanOptions& options,
                            std::optional<int64_t> limit);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_REMAT_MEMORY_PROFILE_H_
