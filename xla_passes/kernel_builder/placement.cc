#include "xla_passes/kernel_builder/placement.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace hlokit {
namespace {

// Nodes sink no deeper than this, which bounds recursion over regions.
constexpr int kMaxBranchDepth = 24;

class Placer {
 public:
  explicit Placer(NodeGraph& graph) : graph_(graph), stores_(graph.FinishAccesses()) {}

  Body Run(std::vector<NodeId> results, bool has_leader) && {
    renamed_.assign(graph_.size(), kNoNode);
    body_.switches = graph_.switches();
    AddRegion(-1, NodeGraph::kNoLoop);
    for (const NodeGraph::LoopInfo& info : graph_.loops()) {
      body_.loops.push_back(info.loop);
      body_.loops.back().region = AddRegion(MainRegion(info.parent), std::ssize(body_.loops) - 1);
    }
    for (const NodeGraph::LoopInfo& info : graph_.loops()) {
      if (!info.stores.empty()) Append(info.node);
    }
    for (const NodeId store : stores_) Append(store);
    for (const NodeId result : results) Append(result);

    if (has_leader) body_.leader_region = AddRegion(0, NodeGraph::kNoLoop);
    region_of_.assign(body_.nodes.size(), -1);
    for (const NodeId store : stores_) Use(renamed_[store], std::max(body_.leader_region, 0));
    for (NodeId& result : results) Use(result = renamed_[result], 0);
    body_.results = std::move(results);
    for (auto id = static_cast<NodeId>(body_.nodes.size()); id-- > 0;) PlaceOperands(id);
    for (NodeId id = 0; id < std::ssize(body_.nodes); ++id) {
      body_.regions[region_of_[id]].nodes.push_back(id);
    }
    return std::move(body_);
  }

 private:
  struct RegionInfo {
    int loop;
    int depth;
  };

  int AddRegion(int parent, int64_t loop) {
    body_.regions.push_back({.parent = parent});
    regions_.push_back({static_cast<int>(loop), parent < 0 ? 0 : regions_[parent].depth + 1});
    return static_cast<int>(regions_.size()) - 1;
  }

  int MainRegion(int loop) const {
    return loop == NodeGraph::kNoLoop ? 0 : body_.loops[loop].region;
  }

  static void ForEachInput(Loop& loop, auto&& on_init, auto&& on_term) {
    for (Reduction& reduction : loop.reductions) {
      std::ranges::for_each(reduction.inits, on_init);
      for (Reduction::Term& term : reduction.terms) {
        if (term.guard != kNoNode) on_term(term.guard);
        std::ranges::for_each(term.values, on_term);
      }
    }
  }

  NodeIds OperandsOf(NodeId id) {
    const Node& node = graph_.node(id);
    if (node.kind != NodeKind::kLoop) return node.operands;
    const std::vector<NodeId>& stores = graph_.loops()[node.ref].stores;
    NodeIds operands(stores.begin(), stores.end());
    const auto add = [&](NodeId input) { operands.push_back(input); };
    ForEachInput(body_.loops[node.ref], add, add);
    return operands;
  }

  // Copies `root` and all that it needs into the body, in post-order. The operand with the longest
  // chain goes first, so that the others' values need not wait in registers.
  void Append(NodeId root) {
    std::vector<std::pair<NodeId, bool>> stack = {{root, false}};
    while (!stack.empty()) {
      const auto [id, operands_done] = stack.back();
      stack.pop_back();
      if (renamed_[id] != kNoNode) continue;
      NodeIds operands = OperandsOf(id);
      if (operands_done) {
        Copy(id, std::move(operands));
        continue;
      }
      stack.emplace_back(id, true);
      if (graph_.node(id).kind != NodeKind::kLoop) {
        std::ranges::stable_sort(operands, std::greater(),
                                 [&](NodeId operand) { return graph_.height(operand); });
      }
      for (const NodeId operand : std::views::reverse(operands)) stack.emplace_back(operand, false);
    }
  }

  void Copy(NodeId id, NodeIds operands) {
    const auto rename = [&](NodeId& operand) { operand = renamed_[operand]; };
    std::ranges::for_each(operands, rename);
    renamed_[id] = static_cast<NodeId>(body_.nodes.size());
    Node& node = body_.nodes.emplace_back(graph_.node(id));
    node.operands = std::move(operands);
    homes_.push_back(graph_.home(id));
    if (node.kind == NodeKind::kLoop) ForEachInput(body_.loops[node.ref], rename, rename);
  }

  // Needs: node `id` and all its users are placed.
  void PlaceOperands(NodeId id) {
    const Node& node = body_.nodes[id];
    if (node.kind == NodeKind::kLoop) {
      // A loop stays out of branches, so that its region has a parent before its users are placed.
      region_of_[id] = MainRegion(homes_[id]);
      for (const NodeId operand : node.operands) Use(operand, body_.loops[node.ref].region);
      return;
    }
    const int region = region_of_[id];
    if (node.kind == NodeKind::kSwitch) {
      body_.switches[node.ref].first_region = static_cast<int>(regions_.size());
      Use(node.operands[0], region);
      for (const NodeId arm : std::span(node.operands).subspan(1)) {
        const int inside = AddRegion(region, regions_[region].loop);
        Use(arm, regions_[inside].depth <= kMaxBranchDepth ? inside : region);
      }
      return;
    }
    for (const NodeId operand : node.operands) Use(operand, region);
  }

  void Use(NodeId id, int region) {
    if (regions_[region].loop != homes_[id]) region = MainRegion(homes_[id]);
    int& common = region_of_[id];
    if (common < 0) common = region;
    while (common != region) {
      int& deeper = regions_[common].depth > regions_[region].depth ? common : region;
      deeper = body_.regions[deeper].parent;
    }
  }

  NodeGraph& graph_;
  const std::vector<NodeId> stores_;
  Body body_;
  std::vector<RegionInfo> regions_;
  // By the graph's ids.
  std::vector<NodeId> renamed_;
  // By the body's ids.
  std::vector<int> homes_;
  std::vector<int> region_of_;
};

}  // namespace

Body PlaceNodes(NodeGraph& graph, std::vector<NodeId> results, bool has_leader) {
  return Placer(graph).Run(std::move(results), has_leader);
}

}  // namespace hlokit
