#include "emitters/scalar/integer_math.h"

#include "emitters/ir/builder.h"

namespace hlokit {
namespace {

using enum ElementType;

int WidthOf(Value a) { return a.type() == kPred ? 1 : BitWidth(a.type()); }

// Registers have 32 bits, and ops with edge cases are simpler where -1, 1 and the width all fit.
Value InRegister(Value a) {
  return WidthOf(a) >= 32 ? a : Cast(a, IsSignedInteger(a.type()) ? kS32 : kU32);
}

// x / 0 is all ones and x % 0 is x. MIN / -1 is MIN and MIN % -1 is 0, as when dividing by 1.
Value Divide(Op op, Value a, Value b) {
  const Value by_zero = Equal(b, 0);
  Value undefined = by_zero;
  if (IsSignedInteger(a.type())) {
    undefined = undefined | (Equal(a, uint64_t{1} << (WidthOf(a) - 1)) & Equal(b, -1));
  }
  const Value divisor = Select(undefined, b.Integer(1), b);
  return op == Op::kDivide ? Select(by_zero, a.Integer(-1), a / divisor)
                           : Select(by_zero, a, a % divisor);
}

// A negative power truncates to 0, unless the base is 1 or -1.
Value Power(Value base, Value exponent) {
  const Values end =
      base.builder().DoWhile({base.Integer(1), base, AsUnsigned(exponent)}, [](Values& state) {
        state = {Select(NotEqual(state[2] & 1, 0), state[0] * state[1], state[0]),
                 state[1] * state[1], state[2] >> 1};
        return NotEqual(state[2], 0);
      });
  if (!IsSignedInteger(base.type())) return end[0];
  return Select((exponent < 0) & NotEqual(base, 1) & NotEqual(base, -1), base.Integer(0), end[0]);
}

Value MultiplyHigh(Value a, Value b) {
  const bool is_signed = IsSignedInteger(a.type());
  if (WidthOf(a) < 64) {
    const ElementType wide = is_signed ? kS64 : kU64;
    return Cast((Cast(a, wide) * Cast(b, wide)) >> WidthOf(a), a.type());
  }
  const Value halves[] = {AsUnsigned(a) >> 32, AsUnsigned(a) & UINT32_MAX, AsUnsigned(b) >> 32,
                          AsUnsigned(b) & UINT32_MAX};
  const auto [a_high, a_low, b_high, b_low] = halves;
  const Value first = a_high * b_low + ((a_low * b_low) >> 32);
  const Value second = a_low * b_high + (first & UINT32_MAX);
  const Value high = Bitcast(a_high * b_high + (first >> 32) + (second >> 32), a.type());
  return is_signed ? high - ((a >> 63) & b) - ((b >> 63) & a) : high;
}

// Amounts are unsigned, and one of the width or more shifts every bit out.
Value Shift(Op op, Value a, Value b) {
  const Value amount = AsUnsigned(b);
  const Value last = amount.Integer(WidthOf(a) - 1);
  if (op == Op::kShiftRightArithmetic) {
    return Bitcast(AsSigned(a) >> AsSigned(Min(amount, last)), a.type());
  }
  const Value shifted = op == Op::kShiftLeft ? AsUnsigned(a) << amount : AsUnsigned(a) >> amount;
  return Bitcast(Select(amount <= last, shifted, shifted.Integer(0)), a.type());
}

}  // namespace

Value IntegerOp(Op op, Value a, Value b) {
  Builder& builder = a.builder();
  const bool is_signed = IsSignedInteger(a.type());
  switch (op) {
    case Op::kAbs:
      return is_signed ? Max(a, -a) : a;
    case Op::kAdd:
      return a.type() == kPred ? a | b : a + b;
    case Op::kAnd:
      return a & b;
    case Op::kCountLeadingZeros:
      return builder.Intrinsic("llvm.ctlz", a.type(), {a, builder.Zero(kPred)});
    case Op::kDivide:
    case Op::kRemainder:
      return Cast(Divide(op, InRegister(a), InRegister(b)), a.type());
    case Op::kMaximum:
      return a.type() == kPred ? a | b : Max(a, b);
    case Op::kMinimum:
      return a.type() == kPred ? a & b : Min(a, b);
    case Op::kMulhi:
      return MultiplyHigh(a, b);
    case Op::kMultiply:
      return a * b;
    case Op::kNegate:
      return -a;
    case Op::kNot:
      return ~a;
    case Op::kOr:
      return a | b;
    case Op::kPopcnt:
      return builder.Intrinsic("llvm.ctpop", a.type(), {a});
    case Op::kPower:
      return Cast(Power(InRegister(a), InRegister(b)), a.type());
    case Op::kShiftLeft:
    case Op::kShiftRightArithmetic:
    case Op::kShiftRightLogical:
      return Shift(op, a, b);
    case Op::kSign: {
      const Value nonzero = Cast(NotEqual(a, 0), a.type());
      return is_signed ? (a >> (WidthOf(a) - 1)) | nonzero : nonzero;
    }
    case Op::kSubtract:
      return a - b;
    case Op::kXor:
      return a ^ b;
    default:
      return {};
  }
}

}  // namespace hlokit
