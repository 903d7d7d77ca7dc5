#ifndef HLOKIT_XLA_PASSES_KERNEL_BUILDER_NODE_GRAPH_H_
#define HLOKIT_XLA_PASSES_KERNEL_BUILDER_NODE_GRAPH_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "xla_passes/indexing/indexer.h"
#include "xla_passes/kernel_ir/body.h"

namespace hlokit {

// The nodes of a body before they have regions or an order. Equal nodes are one node, and each
// belongs to the innermost loop that it depends on, so nothing is computed twice or in vain.
class NodeGraph {
 public:
  static constexpr int kNoLoop = -1;

  struct LoopInfo {
    int parent = kNoLoop;
    NodeId node = kNoNode;
    Expr counter;
    Loop loop;
    int accumulators = 0;
    std::vector<NodeId> stores;
  };

  explicit NodeGraph(ExprContext& context) : context_(context) {}
  NodeGraph(const NodeGraph&) = delete;
  NodeGraph& operator=(const NodeGraph&) = delete;

  NodeId Add(Node node);
  const Node& node(NodeId id) const { return nodes_[id]; }
  int size() const { return static_cast<int>(nodes_.size()); }
  // The innermost loop that the node depends on.
  int home(NodeId id) const { return homes_[id]; }
  // The longest path to the node.
  int height(NodeId id) const { return heights_[id]; }

  // The next of the variables that the schedule supplies.
  Expr AddVariable(int64_t size);
  int AddLoop(int parent, int64_t iterations);
  LoopInfo& loop(int id) { return loops_[id]; }
  const std::vector<LoopInfo>& loops() const { return loops_; }
  int LoopOf(const Index& index) const;
  int AddSwitch(std::vector<int64_t> starts);
  const std::vector<Switch>& switches() const { return switches_; }

  // Index arithmetic. A run-time value needs the node of its element bound first.
  NodeId Lower(Expr expr);
  NodeId Lower(const Guard& guard);
  NodeId Bound(const Instruction& array, const Index& index) const;
  void Bind(const Instruction& array, const Index& index, NodeId element);
  // Whether 32 bits hold every index that was lowered.
  bool fits_32_bits() const { return fits_32_bits_; }

  // The element at `offset` of a buffer, clamped to it. It is a lane of the widest aligned load.
  NodeId Load(int buffer, const Shape& shape, Expr offset);
  // Needs: `offset` is inside the buffer.
  void Store(int buffer, const Shape& shape, Expr offset, NodeId element);

  // Once all is added: joins neighbouring stores into vectors, and narrows each load to the lanes
  // that are used. Returns the stores outside loops.
  std::vector<NodeId> FinishAccesses();

 private:
  struct PendingStore {
    int buffer;
    int storage_bits;
    Expr offset;
    NodeId element;
  };
  struct NodeHash {
    const std::vector<Node>* nodes;
    size_t operator()(NodeId id) const;
  };
  struct NodeEqual {
    const std::vector<Node>* nodes;
    bool operator()(NodeId a, NodeId b) const { return (*nodes)[a] == (*nodes)[b]; }
  };

  NodeId Lower(const Atom& atom);
  NodeId IndexConstant(int64_t value);
  void NoteRange(Interval range);
  // A load or store whose operand is `offset` without its constant, which the instruction can add.
  Node Access(NodeKind kind, int buffer, Expr offset, int lanes);
  void NarrowLoads();

  ExprContext& context_;
  std::vector<Node> nodes_;
  std::vector<int> homes_;
  std::vector<int> heights_;
  absl::flat_hash_set<NodeId, NodeHash, NodeEqual> table_{0, NodeHash{&nodes_}, NodeEqual{&nodes_}};
  std::vector<LoopInfo> loops_;
  std::vector<Switch> switches_;
  std::vector<PendingStore> stores_;

  // By the context's variable number.
  absl::flat_hash_map<int64_t, Node> variables_;
  int variable_count_ = 0;
  absl::flat_hash_map<Expr, NodeId> lowered_;
  absl::flat_hash_map<std::pair<const Instruction*, Index>, NodeId> elements_;
  bool fits_32_bits_ = true;
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_BUILDER_NODE_GRAPH_H_
