#ifndef HLOKIT_XLA_PASSES_INLINER_FORCED_SPLITS_H_
#define HLOKIT_XLA_PASSES_INLINER_FORCED_SPLITS_H_

#include <vector>

#include "xla_passes/partitioner/fusion_graph.h"

namespace hlokit {

// Chooses where a very long fusion must continue in another kernel, whatever the budget would
// allow. LLVM and ptxas take more than linear time in the length of a kernel, and CUDA limits a
// kernel's arguments.
//
// The result says, by instruction index, whether a producer is the last one before a split. Every
// value that crosses a split is stored. So a split goes only where a few arrays cross it, no larger
// together than the fusion's operands and results. A fusion without such a place stays whole.
//
// Cost: linear.
std::vector<bool> ChooseForcedSplits(const FusionGraph& graph);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_INLINER_FORCED_SPLITS_H_
