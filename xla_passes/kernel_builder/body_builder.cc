#include "xla_passes/kernel_builder/body_builder.h"

#include <numeric>
#include <utility>

#include "hlo/analysis/combiner.h"
#include "hlo/analysis/folds.h"
#include "hlo/ir/op_table.h"
#include "xla_passes/indexing/index.h"
#include "xla_passes/kernel_builder/placement.h"

namespace hlokit {

BodyBuilder::BodyBuilder(const KernelContext& kernel, BodyOptions options)
    : kernel_(kernel), options_(options), nodes_(indexer_.context()) {}

NodeId BodyBuilder::Element(const Instruction& array, const Index& index) {
  NodeId value = Fetch(array, index);
  if (value != kNoNode) return value;
  std::vector<Pending> stack;
  stack.push_back(Begin(array, index));
  while (true) {
    Pending& top = stack.back();
    if (top.values.size() < top.reads.size()) {
      const Read& read = top.reads[top.values.size()];
      value = Fetch(*read.operand, read.index);
      if (value == kNoNode) {
        stack.push_back(Begin(*read.operand, read.index));
        continue;
      }
    } else {
      value = Compute(top);
      nodes_.Bind(*top.array, top.index, value);
      stack.pop_back();
      if (stack.empty()) return value;
    }
    stack.back().values.push_back(value);
  }
}

NodeId BodyBuilder::Fetch(const Instruction& array, const Index& index) {
  if (const NodeId known = nodes_.Bound(array, index); known != kNoNode) return known;
  if (array.shape().is_tuple()) return kNoNode;
  const Shape& shape = array.shape();
  const ElementType type = shape.type();
  const InlineDecision& decision = kernel_.decisions[ProducerOf(array)];
  const auto offset = [&] { return OffsetOf(indexer_.context(), index, shape); };

  NodeId value = kNoNode;
  if (shape.element_count() == 0) {
    value = nodes_.Add({.kind = NodeKind::kConstant, .type = type});
  } else if (array.op() == Op::kConstant && kernel_.buffers[array.index()] < 0) {
    value = nodes_.Add({.kind = NodeKind::kConstant, .type = type, .instruction = &array});
  } else if (array.op() == Op::kIota) {
    const NodeId position = nodes_.Lower(index[array.integer(Attr::kIotaDimension)]);
    value = nodes_.Add({.kind = NodeKind::kIota, .type = type, .operands = {position}});
  } else if (IsLeaf(array) || kernel_.Loads(ProducerOf(array))) {
    value = nodes_.Load(kernel_.buffers[array.index()], shape, offset());
  } else if (decision.action == InlineAction::kCall && &array != options_.function &&
             decision.computed_at >= kernel_.level) {
    const NodeId argument = nodes_.Lower(Limit(offset(), shape.element_count() - 1));
    value = nodes_.Add(
        {.kind = NodeKind::kCall, .type = type, .ref = array.index(), .operands = {argument}});
  } else if (supplier_) {
    value = supplier_(array, index);
  }
  if (value != kNoNode) nodes_.Bind(array, index, value);
  return value;
}

BodyBuilder::Pending BodyBuilder::Begin(const Instruction& array, const Index& index) {
  Pending element = {.array = &array, .index = index};
  if (!HasSteps(array)) {
    element.reads = indexer_.ReadsOf(array, index);
    return element;
  }
  const auto [loop, steps] = Steps(KeyOfSteps(kernel_.graph, array, index, nodes_.LoopOf(index)));
  element.loop = loop;
  for (const Expr step : steps) {
    for (Read& read : indexer_.ReadsOf(array, index, step)) {
      element.reads.push_back(std::move(read));
    }
    element.step_ends.push_back(element.reads.size());
  }
  return element;
}

std::pair<int, std::vector<Expr>> BodyBuilder::Steps(const LoopKey& key) {
  int64_t lanes = 1;
  if (key.parent == NodeGraph::kNoLoop && key.steps > 0) {
    lanes = key.steps <= options_.max_steps_unrolled ? key.steps
                                                     : std::gcd(key.steps, options_.step_lanes);
  }
  const auto [found, is_new] = loops_.try_emplace(key);
  if (is_new) found->second = nodes_.AddLoop(key.parent, key.steps / lanes);
  std::vector<Expr> steps(lanes);
  for (int64_t lane = 0; lane < lanes; ++lane) {
    steps[lane] = nodes_.loop(found->second).counter * lanes + lane;
  }
  return {found->second, std::move(steps)};
}

NodeId BodyBuilder::Compute(const Pending& element) {
  const Instruction& array = *element.array;
  if (HasSteps(array)) return Fold(element);
  Node node = {.kind = NodeKind::kElementwise,
               .type = array.shape().type(),
               .instruction = &array,
               .operands = element.values};
  if (IsElementwise(array.op())) return nodes_.Add(std::move(node));

  switch (array.op()) {
    case Op::kBroadcast:
      if (node.type != nodes_.node(element.values[0]).type) return Choose(element);
      return element.values[0];
    case Op::kGetTupleElement:
      // The tuple's own node is its first result.
      node = nodes_.node(element.values[0]);
      node.type = array.shape().type();
      node.value += array.integer(Attr::kIndex);
      return nodes_.Add(std::move(node));
    case Op::kBitcastConvert:
      node.kind = NodeKind::kJoinBits;
      if (array.shape().rank() > array.operand(0)->shape().rank()) {
        node.kind = NodeKind::kPickBits;
        node.operands.push_back(nodes_.Lower(element.index.back()));
      }
      return nodes_.Add(std::move(node));
    default:
      return Choose(element);
  }
}

// An op that takes its element from one of its operands.
NodeId BodyBuilder::Choose(const Pending& element) {
  Node node = {
      .kind = NodeKind::kMove, .type = element.array->shape().type(), .instruction = element.array};
  size_t first = 0;
  while (element.reads[first].role == Read::Role::kStart) ++first;
  const std::span<const Read> reads = std::span(element.reads).subspan(first);
  const std::span<const NodeId> values = std::span(element.values).subspan(first);

  if (reads.size() > kMaxChoices) {
    std::vector<int64_t> starts;
    starts.reserve(reads.size());
    for (const Read& read : reads) starts.push_back(read.guard[0].range.min);
    node.kind = NodeKind::kSwitch;
    node.ref = nodes_.AddSwitch(std::move(starts));
    node.operands.push_back(nodes_.Lower(reads[0].guard[0].expr));
    node.operands.insert(node.operands.end(), values.begin(), values.end());
    return nodes_.Add(std::move(node));
  }
  for (size_t i = 0; i + 1 < reads.size(); ++i) {
    node.kind = NodeKind::kChoice;
    node.operands.push_back(nodes_.Lower(reads[i].guard));
    node.operands.push_back(values[i]);
  }
  node.operands.push_back(values.back());
  return nodes_.Add(std::move(node));
}

NodeId BodyBuilder::Fold(const Pending& element) {
  const Instruction& instruction = *element.array;
  const bool is_product = HasTrait(instruction.op(), Trait::kContraction);
  Reduction reduction = {.instruction = &instruction,
                         .combiner = &kernel_.graph.CombinerOf(instruction),
                         .neutral_inits = is_product || HasNeutralInits(instruction)};
  const ElementType sum_type = reduction.combiner->parameters()[0]->shape().type();
  if (is_product) reduction.inits = {nodes_.Add({.kind = NodeKind::kConstant, .type = sum_type})};

  size_t i = 0;
  for (const size_t end : element.step_ends) {
    Reduction::Term term;
    for (; i < end; ++i) {
      if (element.reads[i].role == Read::Role::kValue) {
        if (term.values.empty()) term.guard = nodes_.Lower(element.reads[i].guard);
        term.values.push_back(element.values[i]);
      } else if (end == element.step_ends.front()) {
        reduction.inits.push_back(element.values[i]);
      }
    }
    if (term.values.empty()) continue;
    if (is_product) {
      term.values = {
          nodes_.Add({.kind = NodeKind::kProduct, .type = sum_type, .operands = term.values})};
    }
    reduction.terms.push_back(std::move(term));
  }

  NodeGraph::LoopInfo& loop = nodes_.loop(element.loop);
  const int first_accumulator = loop.accumulators;
  loop.accumulators += static_cast<int>(reduction.inits.size());
  loop.loop.reductions.push_back(std::move(reduction));
  return nodes_.Add({.kind = NodeKind::kResult,
                     .type = ArrayShapeOf(instruction).type(),
                     .value = first_accumulator,
                     .operands = {loop.node}});
}

void BodyBuilder::Store(const Traversal& traversal, Expr point) {
  const Shape& shape = traversal.array->shape();
  const std::vector<Expr> steps = traversal.kind == Traversal::Kind::kRows
                                      ? Steps(KeyOfSteps(kernel_.graph, traversal)).second
                                      : std::vector<Expr>(1);
  for (const Expr step : steps) {
    Reads starts;
    const Index index = IndexOf(indexer_, traversal, point, step, starts);
    for (const Read& start : starts) Element(*start.operand, start.index);
    nodes_.Store(kernel_.buffers[traversal.array->index()], shape,
                 OffsetOf(indexer_.context(), index, shape), Element(traversal.value(), index));
  }
}

Body BodyBuilder::Finish(std::vector<NodeId> results, bool has_leader) && {
  Body body = PlaceNodes(nodes_, std::move(results), has_leader);
  kernel_.needs_64_bits |= !nodes_.fits_32_bits();
  return body;
}

}  // namespace hlokit
