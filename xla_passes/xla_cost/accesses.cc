#include "xla_passes/xla_cost/accesses.h"

#include <algorithm>
#include <utility>

#include "hlo/analysis/folds.h"
#include "hlo/ir/op_table.h"
#include "xla_passes/indexing/index.h"
#include "xla_passes/partitioner/compilable.h"

namespace hlokit {
namespace {

// The depth also bounds the recursion of TreeSize.
constexpr int kMaxIndexDepth = 64;
constexpr size_t kMaxIndexTerms = 48;

bool IsUnwieldy(const Index& index) {
  return std::ranges::any_of(index, [](Expr expr) {
    return expr.dependence().depth > kMaxIndexDepth || expr.terms().size() > kMaxIndexTerms;
  });
}

bool IsBranching(Op op) {
  return op == Op::kConcatenate || op == Op::kDynamicUpdateSlice || op == Op::kPad;
}

bool IndexerKnows(const Instruction& instruction) {
  if (ElementCount(instruction) == 0) return false;
  switch (instruction.op()) {
    case Op::kCall:
    case Op::kFusion:
    case Op::kMap:
    case Op::kOptBarrier:
    case Op::kScatter:
    case Op::kSort:
    case Op::kTuple:
      return false;
    case Op::kCopy:
    case Op::kGetTupleElement:
      return instruction.shape().is_array() &&
             ArrayShapeOf(*instruction.operand(0)).dims() == instruction.shape().dims();
    case Op::kBitcast:
      return ElementCount(instruction) == ElementCount(*instruction.operand(0)) &&
             CheckCompilable(instruction).ok();
    default:
      return IsElementwise(instruction.op()) || CheckCompilable(instruction).ok();
  }
}

}  // namespace

AccessTracer::AccessTracer(const Computation& computation) {
  for (const Instruction* instruction : computation.instructions()) {
    has_maps_.push_back(IndexerKnows(*instruction));
  }
}

Index AccessTracer::NewIndex(const Instruction& instruction) {
  Index index;
  for (const int64_t size : ArrayShapeOf(instruction).dims()) {
    index.push_back(indexer_.context().Variable(std::min(size, kMaxExtent)));
  }
  return index;
}

Index AccessTracer::AtSameOffset(const Index& index, const Instruction& from,
                                 const Instruction& to) {
  const Shape& source = ArrayShapeOf(from);
  const Shape& target = ArrayShapeOf(to);
  if (source.dims() == target.dims()) return index;
  if (target.element_count() == 0 || target.element_count() > kMaxExtent) return NewIndex(to);
  return Reshaped(indexer_.context(), index, source.dims(), source.layout().minor_to_major,
                  target.dims(), target.layout().minor_to_major);
}

int64_t AccessTracer::Steps(const Instruction& instruction) const {
  if (!HasMaps(instruction) || !HasSteps(instruction)) return 0;
  if (instruction.op() != Op::kReduceWindow) return StepCount(instruction);
  // XLA visits the padding too.
  int64_t places = 1;
  for (const WindowDim& window : instruction.window()) places *= window.size;
  return places;
}

Expr AccessTracer::NewStep(const Instruction& instruction) {
  return HasSteps(instruction) ? indexer_.context().Variable(Steps(instruction)) : Expr();
}

OperandAccesses AccessTracer::Of(const Instruction& instruction, const Index& index, Expr step) {
  if (HasMaps(instruction)) return ByMaps(instruction, index, step);
  if (IsScatterOfOneWindow(instruction)) return OfOneWindow(instruction, index);
  OperandAccesses accesses;
  const double elements = ElementCount(instruction);
  absl::flat_hash_map<Dims, Index> by_dims = {{ArrayShapeOf(instruction).dims(), index}};
  for (const Instruction* operand : instruction.operands()) {
    const auto [place, is_new] = by_dims.try_emplace(ArrayShapeOf(*operand).dims());
    if (is_new) place->second = NewIndex(*operand);
    accesses.push_back({.operand = operand,
                        .index = place->second,
                        .frequency = elements == 0 ? 0 : ElementCount(*operand) / elements});
  }
  return accesses;
}

OperandAccesses AccessTracer::ByMaps(const Instruction& instruction, const Index& index,
                                     Expr step) {
  Reads reads = indexer_.ReadsOf(instruction, index, step);
  const bool branches = IsBranching(instruction.op()) &&
                        std::ranges::count(reads, Read::Role::kValue, &Read::role) > 1;
  // A branch is taken as often as its operand has elements, and the last one for the rest.
  double elements_in_reach = ElementCount(instruction);
  if (branches && instruction.op() == Op::kConcatenate) {
    elements_in_reach = 0;
    for (const Read& read : reads) elements_in_reach += ElementCount(*read.operand);
  }
  double untaken = 1;

  OperandAccesses accesses;
  for (int block = 0; Read& read : reads) {
    OperandAccess access = {read.operand, std::move(read.index)};
    if (IsUnwieldy(access.index)) access.index = NewIndex(*read.operand);
    if (read.role == Read::Role::kValue && branches) {
      access.block = block++;
      access.frequency = &read == &reads.back()
                             ? untaken
                             : std::min(untaken, ElementCount(*read.operand) / elements_in_reach);
      untaken -= access.frequency;
    } else if (read.role == Read::Role::kValue && Steps(instruction) > 1) {
      access.block = 0;
      access.frequency = static_cast<double>(Steps(instruction));
    }
    accesses.push_back(std::move(access));
  }
  return accesses;
}

// Inside the window, the old element is combined with the update. Outside, it is kept.
OperandAccesses AccessTracer::OfOneWindow(const Instruction& scatter, const Index& index) {
  const Instruction* table = scatter.operand(0);
  const Instruction* update = scatter.operand(2);
  const double inside = std::min(1.0, ElementCount(*update) / ElementCount(scatter));
  return {{scatter.operand(1), NewIndex(*scatter.operand(1))},
          {table, index, 0, inside},
          {update, NewIndex(*update), 0, inside},
          {table, index, 1, 1 - inside}};
}

double AccessTracer::TreeSize(const Index& index) {
  double size = 0;
  for (const Expr expr : index) size += TreeSize(expr);
  return size;
}

double AccessTracer::TreeSize(Expr expr) {
  if (expr.dependence().depth <= 1) return static_cast<double>(expr.terms().size());
  if (const auto known = tree_sizes_.find(expr); known != tree_sizes_.end()) return known->second;
  double size = 0;
  for (const Term& term : expr.terms()) {
    // To XLA, a run-time value is one more variable.
    const bool is_variable = term.atom->kind == Atom::Kind::kRuntimeValue;
    size += 1 + (is_variable ? 0 : TreeSize(term.atom->arguments));
  }
  return tree_sizes_[expr] = size;
}

bool IsScatterOfOneWindow(const Instruction& instruction) {
  return instruction.op() == Op::kScatter && instruction.operand_count() == 3 &&
         ElementCount(instruction) > 0 && UpdateCount(instruction) == 1;
}

bool HasNoCompute(const Instruction& instruction) {
  return IsLeaf(instruction) || HasTrait(instruction.op(), Trait::kStaticMove);
}

double CodeOf(const Instruction& instruction) {
  switch (instruction.op()) {
    case Op::kBitcast:
    case Op::kBroadcast:
    case Op::kCopy:
    case Op::kGetTupleElement:
    case Op::kReshape:
    case Op::kSlice:
    case Op::kTranspose:
    case Op::kTuple:
      return 0;
    case Op::kConstant:
      return ElementCount(instruction) > 1 ? 1 : 0;
    case Op::kDynamicSlice:
    case Op::kGather:
      return 3;
    case Op::kConcatenate:
    case Op::kPad:
      return 4;
    case Op::kDynamicUpdateSlice:
    case Op::kScatter:
      return 8;
    default:
      break;
  }
  double code = 1;
  for (const Computation* callee : instruction.callees()) code += CombinerSize(*callee);
  return code;
}

}  // namespace hlokit
