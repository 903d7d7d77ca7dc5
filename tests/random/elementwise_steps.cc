#include <algorithm>
#include <numbers>
#include <string>

#include "hlo/ir/op_table.h"
#include "tests/random/steps.h"

namespace hlokit::random {
namespace {

using enum Op;

constexpr Op kExactOps[] = {kAbs,
                            kAdd,
                            kAdd,
                            kAnd,
                            kCeil,
                            kComplex,
                            kCountLeadingZeros,
                            kDivide,
                            kFloor,
                            kImag,
                            kIsFinite,
                            kMaximum,
                            kMinimum,
                            kMulhi,
                            kMultiply,
                            kMultiply,
                            kNegate,
                            kNot,
                            kOr,
                            kPopcnt,
                            kPower,
                            kReal,
                            kRemainder,
                            kRoundNearestAfz,
                            kRoundNearestEven,
                            kShiftLeft,
                            kShiftRightArithmetic,
                            kShiftRightLogical,
                            kSign,
                            kSqrt,
                            kSubtract,
                            kSubtract,
                            kXor};

// The last five are inexact only on complex numbers.
constexpr Op kInexactOps[] = {kAcos,
                              kAcosh,
                              kAsin,
                              kAsinh,
                              kAtan2,
                              kAtanh,
                              kCbrt,
                              kCosh,
                              kCosine,
                              kErf,
                              kExp2,
                              kExponential,
                              kExponentialMinusOne,
                              kLog,
                              kLog2,
                              kLogPlusOne,
                              kLogistic,
                              kPower,
                              kRsqrt,
                              kSine,
                              kSinh,
                              kTan,
                              kTanh,
                              kAbs,
                              kDivide,
                              kMultiply,
                              kSign,
                              kSqrt};

bool IsExact(Op op, ElementType type) {
  if (IsComplex(type)) {
    return op == kAdd || op == kSubtract || op == kNegate || op == kReal || op == kImag;
  }
  return op != kPower || !IsFloat(type);
}

// Whether XLA:CPU has the op, with our meaning.
bool IsPortable(Op op, ElementType type) {
  if (type == ElementType::kPred) return op == kAnd || op == kOr || op == kXor || op == kNot;
  if (IsUnsignedInteger(type) && (op == kAbs || op == kSign)) return false;
  return op != kMulhi;
}

// One of a few dozen values, and never on the branch cut of a complex function.
Value TameArgument(Draft& draft, Value x, ElementType type) {
  if (IsComplex(type)) {
    x = draft.Small(x, 1, 4, type);
    return draft.Add(kMultiply, {x, draft.Splat(x, 0.25)});
  }
  x = draft.Small(x, -12, 12, ElementType::kF32);
  return draft.Convert(draft.Add(kMultiply, {x, draft.Splat(x, 0.125)}), type);
}

// Down to sixteenths, from a point that no result on a tame argument comes near.
Value Coarsened(Draft& draft, Value y) {
  y = draft.Convert(y, ElementType::kF32);
  y = draft.Add(kMultiply, {y, draft.Splat(y, 16)});
  return draft.Add(kFloor, {draft.Add(kAdd, {y, draft.Splat(y, std::numbers::inv_pi)})});
}

Value Comparison(Draft& draft, Value x) {
  Value y = draft.AnyLike(x);
  if (IsComplex(TypeOf(x))) return draft.Compare(x, y, draft.Pick({"EQ", "NE"}));
  const std::string direction = draft.Pick({"EQ", "NE", "LT", "LE", "GT", "GE"});
  if (!IsFloat(TypeOf(x)) || !draft.OneIn(4)) return draft.Compare(x, y, direction);
  if (!draft.portable() && draft.OneIn(2)) {
    return draft.Add(kCompare, {x, y},
                     {{Attr::kDirection, direction}, {Attr::kOrder, std::string("WEAK")}});
  }
  return draft.Add(kCompare, {draft.WithoutNan(x), draft.WithoutNan(y)},
                   {{Attr::kDirection, direction}, {Attr::kType, std::string("TOTALORDER")}});
}

Value StochasticConversion(Draft& draft, Value x) {
  const auto [type, bits] = draft.Pick({std::pair(ElementType::kF16, ElementType::kU16),
                                        {ElementType::kF32, ElementType::kU32},
                                        {ElementType::kF64, ElementType::kU64}});
  x = draft.Convert(x, type);
  const Shape result = Shape::Scalar(
      draft.Pick({ElementType::kS8, ElementType::kS16, ElementType::kS32, ElementType::kS64}));
  return draft.Add(kStochasticConvert, {x, draft.Any(bits, DimsOf(x))}, {}, result);
}

}  // namespace

Value ExactOp(Draft& draft, Value x) {
  if (IsFloat(TypeOf(x)) && !draft.portable() && draft.OneIn(12)) {
    return draft.Add(kFma, {x, draft.AnyLike(x), draft.AnyLike(x)});
  }
  while (true) {
    const Op op = kExactOps[draft.Below(std::ssize(kExactOps))];
    if (!IsExact(op, TypeOf(x)) || (draft.portable() && !IsPortable(op, TypeOf(x)))) continue;
    Values operands = {x};
    if (InfoOf(op).arity.min == 2) {
      operands.push_back(draft.AnyLike(x));
      if (draft.OneIn(2)) std::swap(operands[0], operands[1]);
    }
    if (op == kPower && draft.portable()) operands[1] = draft.Small(operands[1], 0, 9, TypeOf(x));
    if (Value result = draft.TryAdd(op, operands)) return result;
  }
}

Value InexactOp(Draft& draft, Value x) {
  while (true) {
    const Op op = kInexactOps[draft.Below(std::ssize(kInexactOps))];
    if (draft.portable() && (op == kExp2 || op == kLog2)) continue;
    // A power can lie exactly between two narrow floats.
    const bool needs_width = op == kPower || draft.portable();
    const ElementType type = draft.SomeType([&](ElementType each) {
      return IsInexactType(each) && !(needs_width && IsNarrowFloat(each));
    });
    Values operands = {TameArgument(draft, x, type)};
    if (InfoOf(op).arity.min == 2) {
      operands.push_back(TameArgument(draft, draft.Any(ElementType::kS32, DimsOf(x)), type));
    }
    if (Value result = draft.TryAdd(op, operands)) return Coarsened(draft, result);
  }
}

Value Choice(Draft& draft, Value x) {
  const auto scalar_or_array = [&](ElementType type) {
    return draft.Any(type, draft.OneIn(3) ? Dims() : DimsOf(x));
  };
  if (draft.OneIn(4)) return Comparison(draft, x);
  if (draft.OneIn(3) && !IsComplex(TypeOf(x))) {
    return draft.Add(kClamp, {scalar_or_array(TypeOf(x)), x, scalar_or_array(TypeOf(x))});
  }
  Value predicate = draft.OneIn(3) ? scalar_or_array(ElementType::kPred) : Comparison(draft, x);
  return draft.Add(kSelect, {predicate, x, draft.AnyLike(x)});
}

Value Conversion(Draft& draft, Value x) {
  if (draft.OneIn(10) && !draft.portable()) return StochasticConversion(draft, x);
  if (IsFloat(TypeOf(x)) && draft.OneIn(4)) {
    const int64_t mantissa = draft.Between(0, 12);
    return draft.Add(kReducePrecision, {mantissa == 0 ? draft.WithoutNan(x) : x},
                     {{Attr::kExponentBits, draft.Between(1, 9)}, {Attr::kMantissaBits, mantissa}});
  }
  // Most floats are below one, and would all become the integer 0.
  if (IsFloat(TypeOf(x)) && draft.OneIn(2)) {
    x = draft.Add(kMultiply, {x, draft.Splat(x, draft.Pick({6.0, 300.0, 1e10}))});
  }
  return draft.Convert(x, draft.SomeType());
}

Value Reinterpretation(Draft& draft, Value x) {
  const auto has_plain_bits = [](ElementType type) {
    return type != ElementType::kPred && !IsComplex(type);
  };
  if (!has_plain_bits(TypeOf(x))) return x;
  // XLA:CPU flushes the subnormals that small integers would become.
  const ElementType type = draft.SomeType([&](ElementType each) {
    return has_plain_bits(each) && !(draft.portable() && IsFloat(each));
  });
  x = draft.WithoutNan(x);
  if (const int pieces = BitWidth(type) / BitWidth(TypeOf(x)); pieces > 1) {
    x = draft.WithoutNan(draft.Any(TypeOf(x), {Product(DimsOf(x)) / pieces + 1, pieces}));
  }
  return draft.Add(kBitcastConvert, {x}, {}, Shape::Scalar(type));
}

}  // namespace hlokit::random
