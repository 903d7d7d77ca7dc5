#include "hlo/eval/integer_math.h"

#include <algorithm>
#include <bit>

#include "absl/numeric/int128.h"

namespace hlokit::eval {
namespace {

constexpr uint64_t kMinusOne = ~uint64_t{0};

// x / 0 is all ones, and MIN / -1 is MIN.
uint64_t Divide(IntegerType type, uint64_t a, uint64_t b) {
  if (b == 0) return kMinusOne;
  if (!type.is_signed) return a / b;
  if (b == kMinusOne) return -a;
  return static_cast<int64_t>(a) / static_cast<int64_t>(b);
}

// Hence x % 0 is x, and MIN % -1 is 0.
uint64_t Remainder(IntegerType type, uint64_t a, uint64_t b) { return a - Divide(type, a, b) * b; }

// A negative power truncates to 0, unless the base is 1 or -1.
uint64_t Power(IntegerType type, uint64_t base, uint64_t exponent) {
  if (type.Less(exponent, 0) && base != 1 && base != kMinusOne) return 0;
  uint64_t result = 1;
  for (; exponent != 0; exponent >>= 1) {
    if ((exponent & 1) != 0) result *= base;
    base *= base;
  }
  return result;
}

uint64_t MultiplyHigh(IntegerType type, uint64_t a, uint64_t b) {
  const auto widen = [&](uint64_t x) {
    return absl::MakeUint128(type.Less(x, 0) ? kMinusOne : 0, x);
  };
  return absl::Uint128Low64((widen(a) * widen(b)) >> type.bits);
}

// Shift amounts are unsigned, and one of the width or more shifts every bit out.
uint64_t ShiftLeft(IntegerType type, uint64_t a, uint64_t b) {
  return b < static_cast<uint64_t>(type.bits) ? a << b : 0;
}

uint64_t ShiftRightLogical(IntegerType type, uint64_t a, uint64_t b) {
  return b < static_cast<uint64_t>(type.bits) ? type.ZeroExtend(a) >> b : 0;
}

uint64_t ShiftRightArithmetic(IntegerType type, uint64_t a, uint64_t b) {
  return type.SignExtend(a) >> std::min<uint64_t>(b, 63);
}

uint64_t Sign(IntegerType type, uint64_t a, uint64_t /*unused*/) {
  return type.Less(a, 0) ? kMinusOne : static_cast<uint64_t>(a != 0);
}

uint64_t CountLeadingZeros(IntegerType type, uint64_t a, uint64_t /*unused*/) {
  return type.bits - std::bit_width(type.ZeroExtend(a));
}

uint64_t CountOnes(IntegerType type, uint64_t a, uint64_t /*unused*/) {
  return std::popcount(type.ZeroExtend(a));
}

}  // namespace

IntegerFunction IntegerFunctionOf(Op op) {
  switch (op) {
    case Op::kAbs:
      return [](IntegerType type, uint64_t a, uint64_t) { return type.Less(a, 0) ? -a : a; };
    case Op::kCountLeadingZeros:
      return CountLeadingZeros;
    case Op::kNegate:
      return [](IntegerType, uint64_t a, uint64_t) { return -a; };
    case Op::kNot:
      return [](IntegerType, uint64_t a, uint64_t) { return ~a; };
    case Op::kPopcnt:
      return CountOnes;
    case Op::kSign:
      return Sign;
    case Op::kAdd:
      return [](IntegerType, uint64_t a, uint64_t b) { return a + b; };
    case Op::kAnd:
      return [](IntegerType, uint64_t a, uint64_t b) { return a & b; };
    case Op::kDivide:
      return Divide;
    case Op::kMaximum:
      return [](IntegerType type, uint64_t a, uint64_t b) { return type.Less(a, b) ? b : a; };
    case Op::kMinimum:
      return [](IntegerType type, uint64_t a, uint64_t b) { return type.Less(a, b) ? a : b; };
    case Op::kMulhi:
      return MultiplyHigh;
    case Op::kMultiply:
      return [](IntegerType, uint64_t a, uint64_t b) { return a * b; };
    case Op::kOr:
      return [](IntegerType, uint64_t a, uint64_t b) { return a | b; };
    case Op::kPower:
      return Power;
    case Op::kRemainder:
      return Remainder;
    case Op::kShiftLeft:
      return ShiftLeft;
    case Op::kShiftRightArithmetic:
      return ShiftRightArithmetic;
    case Op::kShiftRightLogical:
      return ShiftRightLogical;
    case Op::kSubtract:
      return [](IntegerType, uint64_t a, uint64_t b) { return a - b; };
    case Op::kXor:
      return [](IntegerType, uint64_t a, uint64_t b) { return a ^ b; };
    default:
      return nullptr;
  }
}

}  // namespace hlokit::eval
