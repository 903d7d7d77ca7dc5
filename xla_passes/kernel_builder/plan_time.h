#ifndef HLOKIT_XLA_PASSES_KERNEL_BUILDER_PLAN_TIME_H_
#define HLOKIT_XLA_PASSES_KERNEL_BUILDER_PLAN_TIME_H_

#include <string>

#include "absl/container/flat_hash_set.h"
#include "xla_passes/common/gpu_target.h"
#include "xla_passes/kernel_ir/fusion_plan.h"

namespace hlokit {

// An estimate of a plan's time on the GPU, made from its nodes. It serves to compare two plans of
// one fusion; runtime/estimate/ has a closer one, from the PTX.
//
// A kernel takes a launch, and then the longest of three times: that of its arrays' bytes, that of
// all its operations, and that of its longest thread.
struct PlanTime {
  double seconds = 0;
  // What the plan would save if operations took no time.
  double seconds_for_operations = 0;
  // The ops with steps that might be much quicker in a kernel of their own, by name: those that
  // keep a few threads busy while the GPU is idle, and large products without tiles.
  absl::flat_hash_set<std::string> stragglers;
};

// Cost: linear in the plan.
PlanTime TimeOf(const FusionPlan& plan, const GpuTarget& target);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_BUILDER_PLAN_TIME_H_
