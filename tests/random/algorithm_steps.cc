#include <algorithm>
#include <string>

#include "tests/random/steps.h"

namespace hlokit::random {
namespace {

using enum ElementType;

// For a result that would be a whole number but for rounding errors. Adding 0 turns -0 into 0.
Value Rounded(Draft& draft, Value x) {
  x = draft.Add(Op::kRoundNearestEven, {draft.Convert(x, ComponentType(TypeOf(x)))});
  return draft.Add(Op::kAdd, {x, draft.Splat(x, 0)});
}

// Over the last two dimensions.
Value MatrixProduct(Draft& draft, Value a, Value b) {
  const int64_t rank = RankOf(a);
  const Dims batch(rank - 2, 0);
  return draft.Add(Op::kDot, {a, b},
                   {{Attr::kLhsBatchDims, batch},
                    {Attr::kLhsContractingDims, Dims{rank - 1}},
                    {Attr::kRhsBatchDims, batch},
                    {Attr::kRhsContractingDims, Dims{rank - 2}}},
                   Shape::Scalar(TypeOf(a)));
}

Value Transposed(Draft& draft, Value a) {
  return draft.Add(Op::kTranspose, {a},
                   {{Attr::kDimensions, RankOf(a) == 2 ? Dims{1, 0} : Dims{0, 2, 1}}});
}

// Lower triangular, of whole numbers, and so dominated by its diagonal that errors do not grow.
Value Triangle(Draft& draft, ElementType type, const Dims& dims) {
  const int64_t rank = std::ssize(dims);
  Value row = draft.Iota(kS32, dims, rank - 2);
  Value column = draft.Iota(kS32, dims, rank - 1);
  Value below = draft.Small(draft.Any(kS32, dims), -1, 1, type);
  Value rest =
      draft.Add(Op::kSelect, {draft.Compare(row, column, "EQ"),
                              draft.Splat(below, 2.0 * dims.back()), draft.Splat(below, 0)});
  return draft.Add(Op::kSelect, {draft.Compare(row, column, "GT"), below, rest});
}

Value Solve(Draft& draft, Value lower) {
  const bool is_lower = draft.OneIn(2);
  const bool left_side = draft.OneIn(2);
  const bool transposes = draft.OneIn(2);
  Value a = is_lower ? lower : Transposed(draft, lower);
  Value factor = transposes ? Transposed(draft, a) : a;
  Dims dims = DimsOf(a);
  dims[dims.size() - (left_side ? 1 : 2)] = draft.Between(1, 5);
  Value x = draft.Small(draft.Any(kS32, dims), -4, 4, TypeOf(a));
  Value b = left_side ? MatrixProduct(draft, factor, x) : MatrixProduct(draft, x, factor);
  return draft.Add(Op::kTriangularSolve, {a, b},
                   {{Attr::kLeftSide, left_side},
                    {Attr::kLower, is_lower},
                    {Attr::kTransposeA, std::string(transposes ? "TRANSPOSE" : "NO_TRANSPOSE")}});
}

}  // namespace

Value Sort(Draft& draft, Value x) {
  if (RankOf(x) == 0 || IsComplex(TypeOf(x))) return x;
  Values operands = {draft.WithoutNan(x)};
  while (draft.OneIn(2) && operands.size() < 3) {
    operands.push_back(draft.Any(draft.SomeType(), DimsOf(x)));
  }
  // Unless equal keys are equal bits and carry nothing, only a stable sort has one answer.
  const bool is_total = IsFloat(TypeOf(x)) && draft.OneIn(2);
  const bool has_ties = operands.size() > 1 || (IsFloat(TypeOf(x)) && !is_total);
  std::vector<Shape> parameters;
  for (Value operand : operands)
    parameters.insert(parameters.end(), 2, Shape::Scalar(TypeOf(operand)));
  Computation* comparator = draft.Function(parameters, true, [&](const Values& arguments) {
    Value before = draft.Compare(arguments[0], arguments[1], draft.Pick({"LT", "GT"}));
    if (is_total) before->Set(Attr::kType, std::string("TOTALORDER"));
    return before;
  });
  return draft.Share(draft.Leaves(draft.Add(Op::kSort, operands,
                                            {{Attr::kDimensions, Dims{draft.Below(RankOf(x))}},
                                             {Attr::kIsStable, has_ties || draft.OneIn(2)},
                                             {Attr::kToApply, comparator}})));
}

Value TopK(Draft& draft, Value x) {
  if (RankOf(x) == 0 || IsComplex(TypeOf(x)) || draft.portable()) return x;
  const int64_t k = draft.Between(0, std::min<int64_t>(DimsOf(x).back(), 9));
  return draft.Share(draft.Leaves(draft.Add(Op::kTopk, {draft.WithoutNan(x)},
                                            {{Attr::kK, k}, {Attr::kLargest, draft.OneIn(2)}})));
}

// A circular convolution, whose result is whole numbers.
Value Fft(Draft& draft, Value x) {
  if (RankOf(x) == 0 || Product(DimsOf(x)) == 0) return x;
  const Dims lengths(DimsOf(x).end() - draft.Between(1, std::min(RankOf(x), 3)), DimsOf(x).end());
  if (Product(lengths) > 300) return x;
  const ElementType type = draft.Pick({kF32, kF64, kC64, kC128});
  const auto transform = [&](Value signal, const char* real_kind, const char* complex_kind) {
    return draft.Add(Op::kFft, {signal},
                     {{Attr::kFftType, std::string(IsComplex(type) ? complex_kind : real_kind)},
                      {Attr::kFftLength, lengths}});
  };
  Value a = transform(draft.Small(x, -2, 2, type), "RFFT", "FFT");
  Value b = transform(draft.Small(draft.Any(kS32, DimsOf(x)), -2, 2, type), "RFFT", "FFT");
  return Rounded(draft, transform(draft.Add(Op::kMultiply, {a, b}), "IRFFT", "IFFT"));
}

// Factors or solves what it has just multiplied out.
Value LinearAlgebra(Draft& draft, Value /*x*/) {
  Dims dims(2, draft.Pick({1, 2, 3, 4, 8, 9, 13}));
  if (draft.OneIn(2)) dims.insert(dims.begin(), draft.Between(1, 2));
  if (draft.OneIn(2)) {
    return Rounded(draft, Solve(draft, Triangle(draft, draft.Pick({kF32, kF64, kC64}), dims)));
  }
  Value lower = Triangle(draft, draft.Pick({kF32, kF64}), dims);
  Value square = MatrixProduct(draft, lower, Transposed(draft, lower));
  const bool is_lower = draft.OneIn(2);
  Value factor = draft.Add(Op::kCholesky, {square}, {{Attr::kLower, is_lower}});
  // XLA leaves the other triangle open.
  Value is_defined =
      draft.Compare(draft.Iota(kS32, dims, std::ssize(dims) - 2),
                    draft.Iota(kS32, dims, std::ssize(dims) - 1), is_lower ? "GE" : "LE");
  if (draft.portable()) factor = draft.Add(Op::kSelect, {is_defined, factor, square});
  return Rounded(draft, factor);
}

// Each feature has two samples, two above and two below its mean, so all results are whole numbers.
Value BatchNorm(Draft& draft, Value x) {
  const int64_t count = Product(DimsOf(x));
  if (count == 0) return x;
  if (RankOf(x) > 0 && draft.OneIn(4)) {
    return draft.Add(Op::kGetDimensionSize, {x},
                     {{Attr::kDimensions, Dims{draft.Below(RankOf(x))}}});
  }
  const auto small = [&](const Dims& dims) {
    return draft.Small(draft.Any(kS32, dims), -4, 4, kF32);
  };
  Value mean = draft.Small(draft.Reshape(x, {count}), -4, 4, kF32);
  Value row = draft.Reshape(mean, {1, count});
  Value samples = draft.Add(Op::kConcatenate,
                            {draft.Add(Op::kAdd, {row, draft.Splat(row, 2)}),
                             draft.Add(Op::kSubtract, {row, draft.Splat(row, 2)})},
                            {{Attr::kDimensions, Dims{0}}});
  const Op op = draft.Pick({Op::kBatchNormGrad, Op::kBatchNormInference, Op::kBatchNormTraining});
  Values operands = {samples, small({count})};
  if (op != Op::kBatchNormGrad) operands.push_back(small({count}));
  if (op != Op::kBatchNormTraining) operands.insert(operands.end(), {mean, draft.Splat(mean, 4)});
  if (op == Op::kBatchNormGrad) operands.push_back(small({2, count}));
  const Shape shape = op == Op::kBatchNormInference
                          ? samples->shape()
                          : Shape::Tuple({samples->shape(), mean->shape(), mean->shape()});
  Values results = draft.Leaves(
      draft.Add(op, operands,
                {{Attr::kEpsilon, std::string("0")}, {Attr::kFeatureIndex, int64_t{1}}}, shape));
  for (Value& result : results)
    result = draft.Convert(draft.Add(Op::kRoundNearestEven, {result}), kS32);
  return draft.Share(results);
}

Value RandomDraw(Draft& draft, Value x) {
  // XLA leaves the values of its stateful ops open.
  if (!draft.portable() && draft.OneIn(2)) {
    const ElementType type = draft.Pick({kS32, kU8, kS64, kF32, kF64, kBF16});
    return draft.Add(Op::kRng, {draft.Scalar(type, 1), draft.Scalar(type, draft.Between(2, 99))},
                     {{Attr::kDistribution, std::string("rng_uniform")}},
                     Shape::Array(type, DimsOf(x)));
  }
  const Shape state_shape = Shape::Array(kU64, {{2}});
  Value state =
      !draft.portable() && draft.OneIn(3)
          ? draft.Add(Op::kRngGetAndUpdateState, {}, {{Attr::kDelta, int64_t{1}}}, state_shape)
          : draft.Any(kU64, {2});
  const Shape bits = Shape::Array(draft.Pick({kU8, kU16, kU32, kU64}), DimsOf(x));
  const std::string algorithm = draft.Pick({"rng_three_fry", "rng_philox", "rng_default"});
  return draft.Share(
      draft.Leaves(draft.Add(Op::kRngBitGenerator, {state}, {{Attr::kAlgorithm, algorithm}},
                             Shape::Tuple({state_shape, bits}))));
}

}  // namespace hlokit::random
