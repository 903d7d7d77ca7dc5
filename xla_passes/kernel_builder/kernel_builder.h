#ifndef HLOKIT_XLA_PASSES_KERNEL_BUILDER_KERNEL_BUILDER_H_
#define HLOKIT_XLA_PASSES_KERNEL_BUILDER_KERNEL_BUILDER_H_

#include "xla_passes/inliner/inliner.h"
#include "xla_passes/kernel_ir/fusion_plan.h"
#include "xla_passes/partitioner/fusion_graph.h"

namespace hlokit {

// Sets the buffers, kernels and cost of `plan` from the inliner's decisions, and adds a remark for
// each schedule. Every part but a sort or a scatter starts as a plain loop; what is then left of
// the budgets buys better schedules. So if the cost is over budget, the decisions are at fault.
void BuildKernels(const FusionGraph& graph, const InlineDecisions& decisions,
                  const PlanOptions& options, bool best_traversals, FusionPlan& plan);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_BUILDER_KERNEL_BUILDER_H_
