#ifndef HLOKIT_XLA_PASSES_KERNEL_BUILDER_PLACEMENT_H_
#define HLOKIT_XLA_PASSES_KERNEL_BUILDER_PLACEMENT_H_

#include <vector>

#include "xla_passes/kernel_builder/node_graph.h"
#include "xla_passes/kernel_ir/body.h"

namespace hlokit {

// Turns a graph into a body: drops what no store or result needs, orders the rest so that few
// values are live at once, and puts each node in the innermost branch that has all its uses,
// within its own loop. With `has_leader`, the stores outside loops get the leader region.
// Cost: linear in the graph.
Body PlaceNodes(NodeGraph& graph, std::vector<NodeId> results, bool has_leader);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_BUILDER_PLACEMENT_H_
