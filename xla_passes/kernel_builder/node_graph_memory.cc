// The loads and stores of a NodeGraph. Vectorization is no pass of its own: offsets are sums with
// known coefficients, so alignment and adjacency can be read off them.

#include <algorithm>
#include <bit>

#include "xla_passes/common/gpu_target.h"
#include "xla_passes/kernel_builder/node_graph.h"

namespace hlokit {
namespace {

// The widest access to packed elements, which are unpacked by shifting.
constexpr int kPackedVectorBits = 32;

// The most lanes for which `offset` has the same place in its vector at every point.
int AlignedLanes(Expr offset, int storage_bits) {
  auto lanes =
      static_cast<uint64_t>((storage_bits < 8 ? kPackedVectorBits : kVectorBits) / storage_bits);
  for (const Term& term : offset.terms()) lanes |= static_cast<uint64_t>(term.coefficient);
  return 1 << std::countr_zero(lanes);
}

int64_t LaneOf(Expr offset, int lanes) { return offset.constant() & (lanes - 1); }

}  // namespace

Node NodeGraph::Access(NodeKind kind, int buffer, Expr offset, int lanes) {
  NoteRange(offset.range());
  return {.kind = kind,
          .lanes = static_cast<int16_t>(lanes),
          .ref = buffer,
          .value = offset.constant(),
          .operands = {Lower(offset - offset.constant())}};
}

NodeId NodeGraph::Load(int buffer, const Shape& shape, Expr offset) {
  const int64_t size = shape.element_count();
  int lanes = AlignedLanes(offset, shape.storage_bits());
  // Clamping would shift a partial last vector, so the load is narrowed until there is none.
  while (size % lanes != 0 &&
         !(offset - LaneOf(offset, lanes)).range().IsWithin({0, size - lanes})) {
    lanes /= 2;
  }
  const int64_t lane = LaneOf(offset, lanes);
  Node load = Access(NodeKind::kLoad, buffer, Limit(offset - lane, size - lanes), lanes);
  load.type = shape.type();
  const NodeId id = Add(std::move(load));
  if (lanes == 1) return id;
  return Add({.kind = NodeKind::kLane, .type = shape.type(), .value = lane, .operands = {id}});
}

void NodeGraph::Store(int buffer, const Shape& shape, Expr offset, NodeId element) {
  stores_.push_back({buffer, shape.storage_bits(), offset, element});
}

// This edits nodes in place, so nothing can be looked up afterwards.
void NodeGraph::NarrowLoads() {
  std::vector<uint32_t> used(nodes_.size());
  for (const Node& node : nodes_) {
    if (node.kind == NodeKind::kLane) used[node.operands[0]] |= uint32_t{1} << node.value;
  }
  for (NodeId id = 0; id < size(); ++id) {
    Node& node = nodes_[id];
    if (used[id] != 0) {
      // The smallest aligned run of lanes that holds the first and the last in use.
      const auto first = static_cast<uint32_t>(std::countr_zero(used[id]));
      const auto last = static_cast<uint32_t>(std::bit_width(used[id]) - 1);
      node.lanes = static_cast<int16_t>(1 << std::bit_width(first ^ last));
      node.value += first & ~(node.lanes - 1U);
    } else if (node.kind == NodeKind::kLane) {
      const Node& load = nodes_[node.operands[0]];
      node.value &= load.lanes - 1;
      if (load.lanes == 1) node = Node(load);
    }
  }
}

std::vector<NodeId> NodeGraph::FinishAccesses() {
  absl::flat_hash_map<std::pair<int, Expr>, size_t> by_offset;
  for (size_t i = 0; i < stores_.size(); ++i) by_offset[{stores_[i].buffer, stores_[i].offset}] = i;

  // The stores that fill the widest aligned vector around `store`.
  const auto neighbours = [&](const PendingStore& store) {
    std::vector<size_t> group;
    for (int lanes = AlignedLanes(store.offset, store.storage_bits); group.empty(); lanes /= 2) {
      const Expr first = store.offset - LaneOf(store.offset, lanes);
      for (int lane = 0; lane < lanes; ++lane) {
        const auto found = by_offset.find({store.buffer, first + lane});
        if (found == by_offset.end()) break;
        group.push_back(found->second);
      }
      if (std::ssize(group) < lanes) group.clear();
    }
    return group;
  };

  // Part of a byte is stored by an atomic update of its word, which plain stores must not touch.
  absl::flat_hash_set<int> stored_in_parts;
  for (const PendingStore& store : stores_) {
    if (store.storage_bits < 8 && std::ssize(neighbours(store)) * store.storage_bits < 8) {
      stored_in_parts.insert(store.buffer);
    }
  }

  std::vector<NodeId> outside_loops;
  std::vector<bool> done(stores_.size());
  for (size_t i = 0; i < stores_.size(); ++i) {
    if (done[i]) continue;
    const std::vector<size_t> group =
        stored_in_parts.contains(stores_[i].buffer) ? std::vector{i} : neighbours(stores_[i]);
    Node store = Access(NodeKind::kStore, stores_[i].buffer, stores_[group[0]].offset,
                        static_cast<int>(group.size()));
    for (const size_t member : group) {
      store.operands.push_back(stores_[member].element);
      done[member] = true;
    }
    const NodeId id = Add(std::move(store));
    (homes_[id] == kNoLoop ? outside_loops : loops_[homes_[id]].stores).push_back(id);
  }
  NarrowLoads();
  return outside_loops;
}

}  // namespace hlokit
