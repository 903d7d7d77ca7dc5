#include "xla_passes/partitioner/fusion_graph.h"

#include <algorithm>

#include "hlo/analysis/combiner.h"
#include "hlo/analysis/folds.h"
#include "hlo/ir/op_table.h"

namespace hlokit {
namespace {

constexpr int kMaxTrivialTree = 4;

// The dimensions with several elements, minor first, each renamed by `names` unless that is empty.
Dims MemoryOrder(const Shape& shape, const Dims& names = {}) {
  Dims order;
  for (const int64_t d : shape.layout().minor_to_major) {
    if (shape.dim(d) > 1) order.push_back(names.empty() ? d : names[d]);
  }
  return order;
}

bool IsHero(const Instruction& instruction) {
  const Op op = instruction.op();
  if (op == Op::kTranspose || op == Op::kCopy) {
    return !KeepsOffsets(instruction, *instruction.operand(0));
  }
  return op == Op::kConcatenate || op == Op::kDynamicUpdateSlice ||
         HasTrait(op, Trait::kContraction);
}

}  // namespace

const Instruction& ProducerOf(const Instruction& array) {
  return *(array.op() == Op::kGetTupleElement ? array.operand(0) : &array);
}

bool IsWholeArrayOp(const Instruction& instruction) {
  return instruction.op() == Op::kScatter || instruction.op() == Op::kSort;
}

bool KeepsOffsets(const Instruction& user, const Instruction& operand) {
  const Shape& to = user.shape();
  const Shape& from = operand.shape();
  switch (user.op()) {
    case Op::kBitcast:
      return true;
    case Op::kReshape:
      return std::ranges::is_sorted(MemoryOrder(to), std::greater()) &&
             std::ranges::is_sorted(MemoryOrder(from), std::greater());
    case Op::kTranspose:
      return MemoryOrder(to, user.dims(Attr::kDimensions)) == MemoryOrder(from);
    default:
      return (IsElementwise(user.op()) || user.op() == Op::kCopy ||
              user.op() == Op::kBitcastConvert) &&
             to.dims() == from.dims() && MemoryOrder(to) == MemoryOrder(from);
  }
}

ElementType AccumulatorType(const Instruction& product) {
  using enum ElementType;
  const ElementType types[] = {product.shape().type(), product.operand(0)->shape().type(),
                               product.operand(1)->shape().type()};
  const bool is_double = std::ranges::count(types, kF64, ComponentType) > 0;
  if (std::ranges::any_of(types, IsComplex)) return is_double ? kC128 : kC64;
  if (std::ranges::any_of(types, IsFloat)) return is_double ? kF64 : kF32;
  return types[0];
}

FusionGraph::FusionGraph(Module& flat, std::span<const Instruction* const> stored)
    : body_(*flat.entry()), facts_(body_.size()) {
  for (const Instruction* instruction : body_.instructions()) {
    if (instruction == body_.root()) continue;
    Analyze(*instruction);
    const Op op = instruction->op();
    if (op != Op::kGetTupleElement) producers_.push_back(instruction);
    if (!instruction->shape().is_tuple()) {
      facts_[ProducerOf(*instruction).index()].arrays.push_back(instruction);
    }
    if (HasTrait(op, Trait::kContraction)) {
      const Computation*& sum = sums_[AccumulatorType(*instruction)];
      if (sum == nullptr) sum = AddSumCombiner(flat, AccumulatorType(*instruction));
    }
  }
  for (int leaf = 0; const Instruction* result : body_.root()->operands()) {
    facts_[result->index()].result_leaf = leaf++;
  }
  for (const Instruction* instruction : stored) facts_[instruction->index()].must_be_stored = true;
}

void FusionGraph::Analyze(const Instruction& instruction) {
  Facts& own = facts_[instruction.index()];
  own.only_moves = IsLeaf(instruction) || HasTrait(instruction.op(), Trait::kStaticMove);
  own.must_be_stored = IsWholeArrayOp(instruction);
  if (instruction.op() == Op::kParameter) {
    own.parameters = uint64_t{1} << instruction.parameter_number() % 64;
  }
  if (IsHero(instruction)) own.hero = &instruction;
  for (const Instruction* operand : instruction.operands()) {
    const Facts& other = facts(*operand);
    own.parameters |= other.parameters;
    own.only_moves &= other.only_moves;
    own.tree_size = std::min(own.tree_size + other.tree_size, kLargeTree);
    if (other.loop_depth > own.loop_depth || own.last_reduce == nullptr) {
      own.last_reduce = other.last_reduce;
    }
    own.loop_depth = std::max(own.loop_depth, other.loop_depth);
    if (own.hero == nullptr && other.hero != nullptr && KeepsOffsets(instruction, *operand)) {
      own.hero = other.hero;
    }
  }
  if (HasSteps(instruction)) ++own.loop_depth;
  if (instruction.op() == Op::kReduce && StepCount(instruction) > 1) {
    own.last_reduce = &instruction;
    reduce_by_input_count_.try_emplace(instruction.operand(0)->shape().element_count(),
                                       &instruction);
  }
}

bool FusionGraph::HasResult(const Instruction& producer) const {
  return std::ranges::any_of(ArraysOf(producer),
                             [&](const Instruction* array) { return ResultLeaf(*array) >= 0; });
}

bool FusionGraph::IsTrivial(const Instruction& instruction) const {
  return facts(instruction).only_moves && TreeSize(instruction) <= kMaxTrivialTree;
}

const Computation& FusionGraph::CombinerOf(const Instruction& instruction) const {
  const Computation* combiner = instruction.callee(Attr::kToApply);
  return combiner != nullptr ? *combiner : *sums_.at(AccumulatorType(instruction));
}

const Instruction* FusionGraph::ReduceAlong(const Instruction& array) const {
  const int64_t count = array.shape().element_count();
  const Instruction* last = facts(array).last_reduce;
  if (last != nullptr && last->operand(0)->shape().element_count() == count) return last;
  const auto found = reduce_by_input_count_.find(count);
  return found == reduce_by_input_count_.end() ? nullptr : found->second;
}

}  // namespace hlokit
