#ifndef HLOKIT_XLA_PASSES_PLANNER_SEAMS_H_
#define HLOKIT_XLA_PASSES_PLANNER_SEAMS_H_

#include <vector>

#include "xla_passes/planner/fusion_graph.h"

namespace hlokit {

// Where a very long fusion goes on in another kernel, whatever the budgets would allow. LLVM and
// ptxas take more than linear time in the length of a kernel, and CUDA limits its arrays.
//
// By instruction index: whether the producer is the last one before a seam. What it and the earlier
// ones hand to later ones is stored, so seams go only where that is little: a few arrays, no larger
// together than the fusion's operands and results. A fusion without such a place stays whole.
//
// Cost: linear.
std::vector<bool> ChooseSeams(const FusionGraph& graph);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_PLANNER_SEAMS_H_
