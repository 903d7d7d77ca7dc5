#include "xla_passes/simplify/constants.h"

#include <algorithm>
#include <utility>

#include "hlo/builder/tuples.h"
#include "hlo/eval/interpreter.h"
#include "hlo/ir/module.h"
#include "xla_passes/common/cost.h"
#include "xla_passes/common/sweep.h"

namespace hlokit {
namespace {

// On the arrays of one fold, in elements, and on its evaluations.
constexpr int64_t kMaxFoldedElements = 1 << 16;
constexpr double kMaxWorkPerFold = 1 << 18;
// All the folds of a pass may take this much, and so much more for each instruction of the module.
constexpr double kBaseWork = 1 << 22;
constexpr double kWorkPerInstruction = 256;
// A result may always be this large. Beyond that, it must not outgrow the literals that it reads.
constexpr int64_t kSmallResult = 256;

// Broadcasts and iotas are missing on purpose: they are smaller as they are.
bool IsFoldable(Op op) {
  switch (op) {
    case Op::kBitcast:
    case Op::kBitcastConvert:
    case Op::kConcatenate:
    case Op::kConvolution:
    case Op::kCopy:
    case Op::kDot:
    case Op::kDynamicSlice:
    case Op::kDynamicUpdateSlice:
    case Op::kGather:
    case Op::kPad:
    case Op::kReduce:
    case Op::kReduceWindow:
    case Op::kReshape:
    case Op::kReverse:
    case Op::kScatter:
    case Op::kSlice:
    case Op::kSort:
    case Op::kTranspose:
      return true;
    default:
      return IsElementwise(op);
  }
}

// The constant or iota that gives `instruction` a known value, or null.
const Instruction* KnownSource(const Instruction& instruction) {
  const bool is_broadcast = instruction.op() == Op::kBroadcast && IsPlain(instruction);
  const Instruction& source = is_broadcast ? *instruction.operand(0) : instruction;
  const bool is_iota = source.op() == Op::kIota && IsPlain(source);
  return is_iota || LiteralOf(source) != nullptr ? &source : nullptr;
}

std::optional<Literal> EvaluateArray(const Instruction& instruction,
                                     std::span<const Literal> operands) {
  auto leaves = Evaluate(instruction, operands);
  if (!leaves.ok()) return std::nullopt;
  return std::move(leaves->front());
}

// A combiner that calls nothing takes the time that UnfusedCost says.
bool HasSimpleCombiners(const Instruction& instruction) {
  const auto is_simple = [](const Instruction* member) {
    return member->callees().empty() && !member->is_elided() &&
           (!member->shape().is_array() || member->shape().rank() == 0);
  };
  return std::ranges::all_of(instruction.callees(), [&](const Computation* combiner) {
    return std::ranges::all_of(combiner->instructions(), is_simple);
  });
}

bool IsWorthFolding(const Instruction& instruction) {
  int64_t largest_result = kSmallResult;
  for (const Instruction* operand : instruction.operands()) {
    const Instruction* source = KnownSource(*operand);
    if (source == nullptr) return false;
    const int64_t count = operand->shape().element_count();
    const bool is_literal = operand->op() == Op::kConstant;
    if (count > (is_literal ? kMaxFoldedElements : kMaxSpelledOut)) return false;
    if (source->op() == Op::kConstant) largest_result += source->shape().element_count();
  }
  largest_result = std::min(largest_result, kMaxFoldedElements);
  return std::ranges::all_of(instruction.shape().leaves(), [&](const Shape* leaf) {
    return leaf->element_count() <= largest_result;
  });
}

}  // namespace

const Literal* LiteralOf(const Instruction& instruction) {
  const bool is_known = instruction.op() == Op::kConstant && instruction.shape().is_array() &&
                        !instruction.is_elided() && IsPlain(instruction);
  return is_known ? &instruction.literal() : nullptr;
}

std::optional<Literal> KnownValue(const Instruction& instruction, int64_t limit) {
  const Instruction* source = KnownSource(instruction);
  if (source == nullptr ||
      std::max(instruction.shape().element_count(), source->shape().element_count()) > limit) {
    return std::nullopt;
  }
  std::optional<Literal> value =
      source->op() == Op::kIota ? EvaluateArray(*source, {}) : source->literal();
  if (source == &instruction || !value) return value;
  return EvaluateArray(instruction, {&*value, 1});
}

Instruction* ScalarUnder(Instruction* instruction) {
  if (instruction->op() == Op::kBroadcast && IsPlain(*instruction)) {
    instruction = instruction->operand(0);
  }
  const Shape& shape = instruction->shape();
  return shape.is_array() && shape.rank() == 0 ? instruction : nullptr;
}

std::optional<int64_t> KnownInteger(Instruction* instruction) {
  const Instruction* scalar = ScalarUnder(instruction);
  const Literal* literal = scalar != nullptr ? LiteralOf(*scalar) : nullptr;
  if (literal == nullptr || !IsExact(literal->type())) return std::nullopt;
  return literal->GetInteger(0);
}

int64_t ClampStart(int64_t index, ElementType type, int64_t last) {
  return index < 0 && IsUnsignedInteger(type) ? last : std::clamp<int64_t>(index, 0, last);
}

bool IsExact(ElementType type) { return IsInteger(type) || type == ElementType::kPred; }

Instruction* AddCompactConstant(Computation& computation, Literal literal) {
  if (literal.shape().rank() == 0 || !literal.IsSplat()) {
    return computation.AddConstant(std::move(literal));
  }
  Literal scalar(Shape::Scalar(literal.type()));
  std::ranges::copy(literal.bytes().first(scalar.bytes().size()), scalar.bytes().begin());
  Instruction* broadcast = computation.Add(Op::kBroadcast, literal.shape(),
                                           {computation.AddConstant(std::move(scalar))});
  return &broadcast->Set(Attr::kDimensions, Dims());
}

ConstantFolder::ConstantFolder(const Module& module) : remaining_work_(kBaseWork) {
  for (const Computation* computation : module.computations()) {
    remaining_work_ += kWorkPerInstruction * computation->size();
  }
}

Instruction* ConstantFolder::Fold(const Instruction& instruction) {
  if (!IsFoldable(instruction.op()) || !IsWorthFolding(instruction) || !IsPlain(instruction) ||
      !HasSimpleCombiners(instruction)) {
    return nullptr;
  }
  double work = UnfusedCost(instruction).work;
  for (const Instruction* operand : instruction.operands()) {
    work += static_cast<double>(operand->shape().element_count());
  }
  if (work > std::min(kMaxWorkPerFold, remaining_work_)) return nullptr;
  remaining_work_ -= work;

  std::vector<Literal> operands;
  for (const Instruction* operand : instruction.operands()) {
    std::optional<Literal> value = KnownValue(*operand, kMaxFoldedElements);
    if (!value) return nullptr;
    operands.push_back(*std::move(value));
  }
  // What the interpreter refuses is left for the compiler to judge.
  auto leaves = Evaluate(instruction, operands);
  if (!leaves.ok()) return nullptr;

  Computation& computation = *instruction.parent();
  const std::vector<const Shape*> shapes = instruction.shape().leaves();
  std::vector<Instruction*> constants;
  for (size_t i = 0; i < shapes.size(); ++i) {
    Literal literal(*shapes[i]);  // The interpreter's layout may be an operand's.
    std::ranges::copy((*leaves)[i].bytes(), literal.bytes().begin());
    constants.push_back(AddCompactConstant(computation, std::move(literal)));
  }
  return instruction.shape().is_tuple() ? AddTuple(computation, constants) : constants.front();
}

}  // namespace hlokit
