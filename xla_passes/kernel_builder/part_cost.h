#ifndef HLOKIT_XLA_PASSES_KERNEL_BUILDER_PART_COST_H_
#define HLOKIT_XLA_PASSES_KERNEL_BUILDER_PART_COST_H_

#include <vector>

#include "xla_passes/common/cost.h"
#include "xla_passes/kernel_ir/kernel_plan.h"

namespace hlokit {

// The cost of running a body or one iteration of a loop once, and of a part over all its threads.
// `calls[ref]` is what one call node costs beyond itself: the pointers that it passes, the work of
// one call, and the code of the function if calls are expanded.
Cost CostOfOneRun(const Body& body, const std::vector<Cost>& calls);
Cost CostOfIteration(const Body& body, const Loop& loop, const std::vector<Cost>& calls);
Cost CostOf(const Part& part, const std::vector<Cost>& calls);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_BUILDER_PART_COST_H_
