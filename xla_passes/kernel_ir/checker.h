#ifndef HLOKIT_XLA_PASSES_KERNEL_IR_CHECKER_H_
#define HLOKIT_XLA_PASSES_KERNEL_IR_CHECKER_H_

#include "absl/status/statusor.h"
#include "xla_passes/kernel_ir/fusion_plan.h"

namespace hlokit {

// Counts a plan's cost again, sharing only each schedule's CostOf with the planner, and checks
// that:
//
//   - every node comes after its operands, in their region or one inside it;
//   - every buffer is written before it is read, and every result is written;
//   - code and work are what the plan claims, and within the budgets if the policy is kBounded.
//
// A failure is our own fault, so the error is Internal. Cost: linear in the plan's size.
absl::StatusOr<Cost> CheckPlan(const FusionPlan& plan, const PlanOptions& options);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_IR_CHECKER_H_
