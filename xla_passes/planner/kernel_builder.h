#ifndef HLOKIT_XLA_PASSES_PLANNER_KERNEL_BUILDER_H_
#define HLOKIT_XLA_PASSES_PLANNER_KERNEL_BUILDER_H_

#include "xla_passes/plan/fusion_plan.h"
#include "xla_passes/planner/fusion_graph.h"
#include "xla_passes/planner/inliner.h"

namespace hlokit {

// Sets the buffers, kernels and cost of `plan` from the inliner's decisions, and adds a remark for
// each schedule. Every part starts plain; what is then left of the budgets buys better schedules.
// So if the cost is over budget, the decisions are at fault.
void BuildKernels(const FusionGraph& graph, const Decisions& decisions, const PlanOptions& options,
                  bool best_traversals, FusionPlan& plan);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_PLANNER_KERNEL_BUILDER_H_
