// Steps that aim at the ways in which compilers behind ours have gone wrong.

#include <algorithm>

#include "tests/random/steps.h"

namespace hlokit::random {
namespace {

using enum ElementType;

Value Broadcast(Draft& draft, Value x, const Dims& mapped, const Shape& shape) {
  return draft.Add(Op::kBroadcast, {x}, {{Attr::kDimensions, mapped}}, shape);
}

Value Fold(Draft& draft, Op op, Value x, int64_t dimension, double initial) {
  return draft.Add(
      Op::kReduce, {x, draft.Scalar(TypeOf(x), initial)},
      {{Attr::kDimensions, Dims{dimension}}, {Attr::kToApply, Combiner(draft, {{op, x}})}});
}

// Numbers from 0.3 to 3 that use all their bits.
Value Ragged(Draft& draft, const Dims& dims, ElementType type) {
  Value x = draft.Small(draft.Any(kS32, dims), 22, 222, type == kF64 ? kF64 : kF32);
  return draft.Convert(draft.Add(Op::kMultiply, {x, draft.Splat(x, 0.0137)}), type);
}

// Finite values whose last bits depend on how they are computed.
Value InexactValue(Draft& draft, const Dims& dims) {
  const ElementType type = draft.Pick({kF32, kF32, kF32, kF64, kF16, kBF16});
  const auto term = [&]() -> Value {
    Value x = Ragged(draft, dims, type);
    if (draft.OneIn(3))
      x = draft.Add(draft.Pick({Op::kExponential, Op::kLog, Op::kTanh, Op::kRsqrt, Op::kSine}),
                    {x});
    return draft.Add(draft.Pick({Op::kMultiply, Op::kMultiply, Op::kDivide}),
                     {x, Ragged(draft, dims, type)});
  };
  Dims longer = dims;
  longer.push_back(draft.Pick({2, 3, 8, 40, 300}));
  if (draft.OneIn(2) || Product(longer) > 8 * draft.max_elements()) {
    Value first = term();
    return draft.OneIn(2) ? first
                          : draft.Add(draft.Pick({Op::kAdd, Op::kSubtract}), {first, term()});
  }
  const int64_t last = std::ssize(dims);
  Value terms = Ragged(draft, longer, type);
  if (draft.OneIn(2)) return Fold(draft, Op::kAdd, terms, last, 0);
  return draft.Add(Op::kDot, {terms, Ragged(draft, {longer.back()}, type)},
                   {{Attr::kLhsContractingDims, Dims{last}}, {Attr::kRhsContractingDims, Dims{0}}},
                   Shape::Scalar(type));
}

// The greatest value along `dimension`, in the shape of `y`.
Value Greatest(Draft& draft, Value y, int64_t dimension) {
  Dims others;
  for (int64_t d = 0; d < RankOf(y); ++d) {
    if (d != dimension) others.push_back(d);
  }
  return Broadcast(draft, Fold(draft, Op::kMaximum, y, dimension, -1e4), others, y->shape());
}

Value EdgeInteger(Draft& draft, ElementType type, const Dims& dims) {
  const uint64_t top = uint64_t{1} << (BitWidth(type) - 1);
  Literal literal(Shape::Scalar(type));
  literal.SetInteger(0, draft.OneIn(2)
                            ? draft.Between(-5, 8)
                            : static_cast<int64_t>(draft.Pick({top, top - 1, top / 2, -top / 2})));
  Value scalar = draft.scope().computation->AddConstant(std::move(literal));
  return Broadcast(draft, scalar, {}, Shape::Array(type, dims));
}

ElementType SomeIntegerType(Draft& draft) {
  return draft.Pick({kS8, kS16, kS16, kS32, kS32, kS32, kS64, kU8, kU16, kU32});
}

Value Expression(Draft& draft, ElementType type, const Dims& dims, int64_t depth) {
  if (depth <= 0) return draft.Any(type, dims);
  const auto operand = [&](ElementType of) { return Expression(draft, of, dims, depth - 1); };
  const auto other = [&](ElementType of) {
    return draft.OneIn(2) ? EdgeInteger(draft, of, dims)
                          : Expression(draft, of, dims, draft.Below(depth));
  };
  if (draft.OneIn(8)) return draft.Convert(operand(SomeIntegerType(draft)), type);
  Value x = operand(type);
  if (draft.OneIn(4))
    return draft.Add(draft.Pick({Op::kNegate, Op::kNegate, Op::kAbs, Op::kNot}), {x});
  if (draft.OneIn(6)) {
    return draft.Add(
        draft.Pick({Op::kShiftLeft, Op::kShiftRightArithmetic, Op::kShiftRightLogical}),
        {x, draft.Splat(x, draft.Between(1, BitWidth(type) - 1))});
  }
  if (draft.OneIn(5)) {
    Value left = operand(SomeIntegerType(draft));
    Value holds = draft.Compare(left, other(TypeOf(left)), draft.Pick({"EQ", "NE", "LT", "GT"}));
    return draft.Add(Op::kSelect, {holds, x, other(type)});
  }
  Values operands = {x, other(type)};
  if (draft.OneIn(2)) std::swap(operands[0], operands[1]);
  return draft.Add(draft.Pick({Op::kAdd, Op::kSubtract, Op::kMultiply, Op::kAnd, Op::kOr, Op::kXor,
                               Op::kMaximum, Op::kMaximum, Op::kMinimum}),
                   operands);
}

}  // namespace

// The value itself never shows, so the result is the same for every compiler that gives it one.
Value Reevaluation(Draft& draft, Value x) {
  if (draft.portable() || RankOf(x) == 0 || Product(DimsOf(x)) == 0) return x;
  Value y = InexactValue(draft, DimsOf(x));
  const int64_t dimension = draft.Below(RankOf(y));
  const auto reversed = [&](Value z) {
    return draft.Add(Op::kReverse, {z}, {{Attr::kDimensions, Dims{dimension}}});
  };
  switch (draft.Below(draft.scope().is_fused ? 3 : 4)) {
    case 0:  // As in the gradient of a maximum.
      return Fold(draft, Op::kOr, draft.Compare(y, Greatest(draft, y, dimension), "EQ"), dimension,
                  0);
    case 1:  // As in a softmax.
      return Fold(draft, Op::kMaximum, draft.Add(Op::kSubtract, {y, Greatest(draft, y, dimension)}),
                  dimension, -1e4);
    case 2: {
      Value symmetric = draft.Add(Op::kMaximum, {y, reversed(y)});
      return draft.Compare(symmetric, reversed(symmetric), "EQ");
    }
    default: {  // The barrier makes both results of one fusion.
      const auto top = [&](Value z) { return Fold(draft, Op::kMaximum, z, dimension, -1e4); };
      Value both = draft.Add(Op::kOptBarrier, {draft.Add(Op::kTuple, {y, top(y)})});
      return draft.Add(Op::kSubtract, {top(draft.Element(both, 0)), draft.Element(both, 1)});
    }
  }
}

Value IntegerExpression(Draft& draft, Value x) {
  if (draft.portable()) return x;
  return Expression(draft, SomeIntegerType(draft), DimsOf(x), draft.Between(2, 4));
}

// The roots of small numbers are often equal, and often NaN.
Value UnorderedComparison(Draft& draft, Value x) {
  const ElementType type = draft.Pick({kF32, kF32, kF64, kF16});
  const auto root = [&](Value of) { return draft.Add(Op::kSqrt, {draft.Small(of, -2, 2, type)}); };
  Value first = root(x);
  Value second = root(draft.AnyLike(x));
  return draft.Compare(first, second, draft.Pick({"EQ", "EQ", "NE", "LT", "GE"}));
}

}  // namespace hlokit::random
