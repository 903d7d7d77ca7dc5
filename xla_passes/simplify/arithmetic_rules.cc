// Rules for elementwise ops and reduces. None does arithmetic on floats: x + 0 changes -0, x * 1
// quiets a NaN, and even a conversion to a wider float and back can change a NaN's payload.

#include <optional>
#include <string_view>
#include <vector>

#include "hlo/analysis/equivalence.h"
#include "xla_passes/simplify/constants.h"
#include "xla_passes/simplify/rewriter.h"

namespace hlokit {
namespace {

bool IsAllOnes(int64_t value, ElementType type) {
  if (type == ElementType::kPred) return value != 0;
  const uint64_t mask = ~uint64_t{0} >> (64 - BitWidth(type));
  return (static_cast<uint64_t>(value) & mask) == mask;
}

// x op c, for integers and preds.
Instruction* WithConstant(Op op, Instruction* x, Instruction* constant) {
  const std::optional<int64_t> c = KnownInteger(constant);
  if (!c) return nullptr;
  const bool all_ones = IsAllOnes(*c, x->shape().type());
  switch (op) {
    case Op::kAdd:
    case Op::kShiftLeft:
    case Op::kShiftRightArithmetic:
    case Op::kShiftRightLogical:
    case Op::kSubtract:
    case Op::kXor:
      return *c == 0 ? x : nullptr;
    case Op::kMultiply:
      return *c == 1 ? x : *c == 0 ? constant : nullptr;
    case Op::kDivide:
      return *c == 1 ? x : nullptr;
    case Op::kAnd:
      return all_ones ? x : *c == 0 ? constant : nullptr;
    case Op::kOr:
      return *c == 0 ? x : all_ones ? constant : nullptr;
    default:
      return nullptr;
  }
}

// x op x, for integers and preds.
Instruction* WithItself(Rewriter& rewriter, const Instruction& instruction) {
  const Shape& shape = instruction.shape();
  switch (instruction.op()) {
    case Op::kAnd:
    case Op::kMaximum:
    case Op::kMinimum:
    case Op::kOr:
      return instruction.operand(0);
    case Op::kSubtract:
    case Op::kXor:
      return rewriter.Integers(shape.type(), shape.dims(), 0);
    case Op::kCompare: {
      const std::string_view direction = instruction.text(Attr::kDirection);
      const bool holds = direction == "EQ" || direction == "LE" || direction == "GE";
      return rewriter.Integers(shape.type(), shape.dims(), holds ? 1 : 0);
    }
    default:
      return nullptr;
  }
}

Instruction* SimplifyExact(Rewriter& rewriter, const Instruction& instruction) {
  const Op op = instruction.op();
  Instruction* a = instruction.operand(0);
  // Negation wraps, so it undoes itself for the least integer too.
  if (op == Op::kNot || op == Op::kNegate) return Is(a, op) ? a->operand(0) : nullptr;
  if (instruction.operand_count() != 2) return nullptr;
  Instruction* b = instruction.operand(1);
  if (a == b) return WithItself(rewriter, instruction);
  if (Instruction* simpler = WithConstant(op, a, b)) return simpler;
  return IsCommutative(instruction) ? WithConstant(op, b, a) : nullptr;
}

bool HoldsEveryValue(ElementType wide, ElementType narrow) {
  if (!IsInteger(wide) || !IsExact(narrow)) return false;
  const int narrow_bits = narrow == ElementType::kPred ? 1 : BitWidth(narrow);
  if (IsSignedInteger(narrow)) return IsSignedInteger(wide) && BitWidth(wide) >= narrow_bits;
  return BitWidth(wide) >= narrow_bits + (IsSignedInteger(wide) ? 1 : 0);
}

Instruction* SimplifyConvert(Rewriter& rewriter, const Instruction& convert) {
  Instruction* x = convert.operand(0);
  const ElementType type = convert.shape().type();
  if (x->shape().type() == type) return x;
  // convert(convert(y)) = convert(y) if the inner one keeps the value.
  if (Is(x, Op::kConvert) && HoldsEveryValue(x->shape().type(), x->operand(0)->shape().type())) {
    return rewriter.Convert(x->operand(0), type);
  }
  return nullptr;
}

Instruction* SimplifySelect(Rewriter& rewriter, const Instruction& select) {
  Instruction* predicate = select.operand(0);
  Instruction* on_true = select.operand(1);
  Instruction* on_false = select.operand(2);
  if (on_true == on_false) return on_true;
  if (const auto known = KnownInteger(predicate)) return *known != 0 ? on_true : on_false;
  if (Is(predicate, Op::kNot)) return rewriter.Select(predicate->operand(0), on_false, on_true);
  return nullptr;
}

// op(broadcast(x), broadcast(y)) = broadcast(op(x, y)) if both spread the same dimensions, or if
// one spreads a scalar.
Instruction* SinkBroadcasts(Rewriter& rewriter, const Instruction& instruction) {
  if (instruction.shape().rank() == 0) return nullptr;
  const Instruction* spread = nullptr;
  for (Instruction* operand : instruction.operands()) {
    if (ScalarUnder(operand) != nullptr) continue;
    if (!Is(operand, Op::kBroadcast)) return nullptr;
    if (spread == nullptr) spread = operand;
    if (operand->dims(Attr::kDimensions) != spread->dims(Attr::kDimensions)) return nullptr;
  }
  const Dims dims = spread != nullptr ? spread->operand(0)->shape().dims() : Dims();
  std::vector<Instruction*> operands;
  for (Instruction* operand : instruction.operands()) {
    Instruction* scalar = ScalarUnder(operand);
    operands.push_back(scalar != nullptr ? rewriter.Splat(scalar, dims) : operand->operand(0));
  }
  return rewriter.Broadcast(rewriter.Like(instruction, dims, operands), instruction.shape().dims(),
                            spread != nullptr ? spread->dims(Attr::kDimensions) : Dims());
}

}  // namespace

Instruction* SimplifyElementwise(Rewriter& rewriter, Instruction& instruction) {
  Instruction* simpler = nullptr;
  if (instruction.op() == Op::kConvert) {
    simpler = SimplifyConvert(rewriter, instruction);
  } else if (instruction.op() == Op::kSelect) {
    simpler = SimplifySelect(rewriter, instruction);
  } else if (IsExact(instruction.operand(0)->shape().type())) {
    simpler = SimplifyExact(rewriter, instruction);
  }
  return simpler != nullptr ? simpler : SinkBroadcasts(rewriter, instruction);
}

// Of no elements, the result is the initial value. Of one, it is one step from there, which is not
// always the element itself: 0 + -0 is 0.
Instruction* SimplifyReduce(Rewriter& rewriter, Instruction& reduce) {
  Instruction* x = reduce.operand(0);
  const Shape& shape = reduce.shape();
  const int64_t count = x->shape().element_count();
  if (count > shape.element_count() || x->shape().type() != shape.type()) return nullptr;
  Instruction* initial = rewriter.Splat(reduce.operand(1), shape.dims());
  if (count == 0) return initial;
  return rewriter.Combine(*reduce.callee(Attr::kToApply), initial,
                          rewriter.Reshape(x, shape.dims()));
}

}  // namespace hlokit
