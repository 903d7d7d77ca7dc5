#include "xla_passes/kernel_builder/node_graph.h"

#include <algorithm>

#include "absl/hash/hash.h"
#include "support/check.h"

namespace hlokit {

size_t NodeGraph::NodeHash::operator()(NodeId id) const {
  const Node& node = (*nodes)[id];
  return absl::HashOf(node.kind, node.ref, node.value, node.instruction, node.operands);
}

NodeId NodeGraph::Add(Node node) {
  nodes_.push_back(std::move(node));
  const auto [found, is_new] = table_.insert(size() - 1);
  if (!is_new) {
    nodes_.pop_back();
    return *found;
  }
  const Node& added = nodes_.back();
  // The operands' loops nest, and inner loops are created later.
  int home = kNoLoop;
  int height = 0;
  for (const NodeId operand : added.operands) {
    home = std::max(home, homes_[operand]);
    height = std::max(height, heights_[operand] + 1);
  }
  if (added.kind == NodeKind::kCounter) home = added.ref;
  if (added.kind == NodeKind::kLoop) home = loops_[added.ref].parent;
  homes_.push_back(home);
  heights_.push_back(height);
  return *found;
}

Expr NodeGraph::AddVariable(int64_t size) {
  NoteRange({0, size});
  variables_[context_.variable_count()] = {.kind = NodeKind::kVariable, .ref = variable_count_++};
  return context_.Variable(size);
}

int NodeGraph::AddLoop(int parent, int64_t iterations) {
  const int id = static_cast<int>(loops_.size());
  NoteRange({0, iterations});
  variables_[context_.variable_count()] = {.kind = NodeKind::kCounter, .ref = id};
  loops_.push_back({.parent = parent,
                    .counter = context_.Variable(iterations),
                    .loop = {.iterations = iterations}});
  loops_[id].node = Add({.kind = NodeKind::kLoop, .ref = id});
  return id;
}

int NodeGraph::LoopOf(const Index& index) const {
  const auto found = variables_.find(DependenceOf(index).last_variable);
  const bool in_loop = found != variables_.end() && found->second.kind == NodeKind::kCounter;
  return in_loop ? found->second.ref : kNoLoop;
}

int NodeGraph::AddSwitch(std::vector<int64_t> starts) {
  switches_.push_back({.starts = std::move(starts)});
  return static_cast<int>(switches_.size()) - 1;
}

NodeId NodeGraph::Bound(const Instruction& array, const Index& index) const {
  const auto found = elements_.find({&array, index});
  return found == elements_.end() ? kNoNode : found->second;
}

void NodeGraph::Bind(const Instruction& array, const Index& index, NodeId element) {
  elements_[{&array, index}] = element;
}

// Sums and products may wrap on the way, as long as the whole does not. The margin leaves room for
// a block's worth of threads past the end.
void NodeGraph::NoteRange(Interval range) {
  constexpr int64_t kLimit = INT32_MAX - (1 << 16);
  fits_32_bits_ &= range.IsWithin({-kLimit, kLimit});
}

NodeId NodeGraph::IndexConstant(int64_t value) {
  return Add({.kind = NodeKind::kIndex, .value = value});
}

NodeId NodeGraph::Lower(Expr expr) {
  if (const auto found = lowered_.find(expr); found != lowered_.end()) return found->second;
  NoteRange(expr.range());
  // Outer variables first and the constant last, so that partial sums are hoisted and shared.
  Terms terms(expr.terms().begin(), expr.terms().end());
  std::ranges::stable_sort(terms, {},
                           [](const Term& term) { return term.atom->dependence.last_variable; });
  NodeId sum = kNoNode;
  const auto add = [&](NodeId addend) {
    sum = sum == kNoNode ? addend : Add({.kind = NodeKind::kAdd, .operands = {sum, addend}});
  };
  for (const auto& [atom, coefficient] : terms) {
    const NodeId factor = Lower(*atom);
    add(coefficient == 1
            ? factor
            : Add({.kind = NodeKind::kMultiply, .value = coefficient, .operands = {factor}}));
  }
  if (expr.constant() != 0 || terms.empty()) add(IndexConstant(expr.constant()));
  return lowered_[expr] = sum;
}

NodeId NodeGraph::Lower(const Atom& atom) {
  NoteRange(atom.range);
  const auto unary = [&](NodeKind kind) {
    NoteRange({0, atom.n});
    return Add({.kind = kind, .value = atom.n, .operands = {Lower(atom.argument())}});
  };
  switch (atom.kind) {
    case Atom::Kind::kVariable:
      return Add(variables_.at(atom.n));
    case Atom::Kind::kFloorDiv:
      return unary(NodeKind::kDivide);
    case Atom::Kind::kMod:
      return unary(NodeKind::kRemainder);
    case Atom::Kind::kLimit:
      return unary(NodeKind::kLimit);
    case Atom::Kind::kRuntimeValue:
      break;
  }
  const NodeId element = Bound(*atom.source, atom.arguments);
  HLOKIT_CHECK(element != kNoNode, atom.source->name());
  return Add({.kind = NodeKind::kRuntimeIndex,
              .value = atom.range.max,
              .low = atom.range.min,
              .operands = {element}});
}

NodeId NodeGraph::Lower(const Guard& guard) {
  NodeId all = kNoNode;
  for (const auto& [expr, wanted] : guard) {
    const Interval range = wanted.Intersect(expr.range());
    const NodeId within =
        Add({.kind = NodeKind::kWithin,
             .value = range.empty() ? 0 : range.max - range.min,
             .operands = {range.empty() ? IndexConstant(1) : Lower(expr - range.min)}});
    all = all == kNoNode ? within : Add({.kind = NodeKind::kAnd, .operands = {all, within}});
  }
  return all;
}

}  // namespace hlokit
