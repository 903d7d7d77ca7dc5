#ifndef HLOKIT_XLA_PASSES_KERNEL_BUILDER_BODY_BUILDER_H_
#define HLOKIT_XLA_PASSES_KERNEL_BUILDER_BODY_BUILDER_H_

#include <functional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "xla_passes/indexing/indexer.h"
#include "xla_passes/inliner/inliner.h"
#include "xla_passes/inliner/traversal.h"
#include "xla_passes/kernel_builder/node_graph.h"
#include "xla_passes/kernel_ir/body.h"
#include "xla_passes/partitioner/fusion_graph.h"

namespace hlokit {

// All that the bodies of one kernel are built from. Until the kernel is assembled, the `ref` of a
// load or store is a buffer of the plan, and that of a call is an instruction index.
struct KernelContext {
  const FusionGraph& graph;
  const InlineDecisions& decisions;
  // By instruction index: the buffer that holds the array, or -1.
  const std::vector<int>& buffers;
  const GpuTarget& target;
  int level = 0;
  // Set when a body has an index that 32 bits may not hold.
  bool& needs_64_bits;

  bool Loads(const Instruction& producer) const {
    return decisions[producer].action == InlineAction::kCut &&
           decisions[producer].stored_at > level;
  }
};

struct BodyOptions {
  // An outermost loop takes up to this many steps an iteration, or all of them if they are few.
  int step_lanes = 1;
  int max_steps_unrolled = 1;
  // In the body of a function, the instruction that it computes rather than calls.
  const Instruction* function = nullptr;
};

// Turns (instruction, index) pairs into nodes, each pair once, following the inliner's decisions.
class BodyBuilder {
 public:
  explicit BodyBuilder(const KernelContext& kernel, BodyOptions options = {});

  Indexer& indexer() { return indexer_; }
  NodeGraph& nodes() { return nodes_; }

  // Asked first about each element that would be computed. It returns kNoNode to decline.
  using Supplier = std::function<NodeId(const Instruction& array, const Index& index)>;
  void set_supplier(Supplier supplier) { supplier_ = std::move(supplier); }

  NodeId Element(const Instruction& array, const Index& index);
  // Computes and stores all that `traversal` has at `point`.
  void Store(const Traversal& traversal, Expr point);

  Body Finish(std::vector<NodeId> results = {}, bool has_leader = false) &&;

 private:
  // An element that is waiting for those that it reads.
  struct Pending {
    const Instruction* array;
    Index index;
    // For an op with steps, those of all the steps of an iteration; `step_ends` tells them apart.
    Reads reads;
    absl::InlinedVector<size_t, 1> step_ends;
    int loop = NodeGraph::kNoLoop;
    NodeIds values;
  };

  // The element, if it takes no other element to get it.
  NodeId Fetch(const Instruction& array, const Index& index);
  Pending Begin(const Instruction& array, const Index& index);
  NodeId Compute(const Pending& element);
  NodeId Choose(const Pending& element);
  NodeId Fold(const Pending& element);

  // The loop, and the steps of one iteration.
  std::pair<int, std::vector<Expr>> Steps(const LoopKey& key);

  const KernelContext& kernel_;
  const BodyOptions options_;
  Indexer indexer_;
  NodeGraph nodes_;
  Supplier supplier_;
  absl::flat_hash_map<LoopKey, int> loops_;
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_BUILDER_BODY_BUILDER_H_
