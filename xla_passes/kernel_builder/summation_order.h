#ifndef HLOKIT_XLA_PASSES_KERNEL_BUILDER_SUMMATION_ORDER_H_
#define HLOKIT_XLA_PASSES_KERNEL_BUILDER_SUMMATION_ORDER_H_

// A sum of floats depends on the order of its terms, and a schedule chooses that order. So a sum
// that is inlined in two places may get two values:
//
//   y = dot(a, b)      a warp shares each element of y, to store it;
//   top = max(y)       one thread sums each element alone, so `top` need not be among those of y.
//
// The planner stores such a sum once instead. "Sum" stands for any fold that rounds.

#include <vector>

#include "xla_passes/kernel_ir/fusion_plan.h"

namespace hlokit {

bool IsFloatSum(const Instruction& instruction);
std::vector<const Instruction*> FloatSumsIn(const Computation& computation);

// The sums that the plan's kernels compute in more than one order.
std::vector<const Instruction*> SumsInSeveralOrders(const FusionPlan& plan);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_BUILDER_SUMMATION_ORDER_H_
