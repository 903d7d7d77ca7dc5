#include <algorithm>

#include "tests/random/steps.h"

namespace hlokit::random {
namespace {

using enum ElementType;

// In the interpreter, which takes a step at a time.
constexpr int64_t kMaxSteps = 400'000;
// Of the loop that a scan becomes unless it is associative.
constexpr int64_t kMaxTrips = 40;

// XLA may fold the initial value in any number of times. We promise once, so any value will do.
Value InitialValue(Draft& draft, const Folding& folding) {
  const ElementType type = TypeOf(folding.input);
  const bool is_idempotent =
      folding.op != Op::kAdd && folding.op != Op::kMultiply && folding.op != Op::kXor;
  if (is_idempotent) return draft.Any(type, {});
  if (!draft.portable() && draft.OneIn(3)) return draft.Scalar(type, draft.Between(1, 3));
  return draft.Scalar(type, folding.op == Op::kMultiply ? 1 : 0);
}

// `op` is a reduce or a reduce-window, of `x` and sometimes of another array beside it.
Value Fold(Draft& draft, Op op, Value x, Attributes attributes) {
  const bool is_variadic = draft.OneIn(4);
  const bool accumulates_wide = !is_variadic && !draft.portable();
  std::vector<Folding> foldings = {SomeFolding(draft, x, accumulates_wide)};
  if (is_variadic) {
    foldings.push_back(SomeFolding(draft, draft.Any(draft.SomeType(), DimsOf(x)), false));
  }
  Values operands;
  for (const Folding& folding : foldings) operands.push_back(folding.input);
  for (const Folding& folding : foldings) operands.push_back(InitialValue(draft, folding));
  attributes.push_back({Attr::kToApply, Combiner(draft, foldings)});
  return draft.Share(draft.Leaves(draft.Add(op, operands, attributes)));
}

// The greatest value and its first place, as jnp.argmax has it.
Value ArgMax(Draft& draft, Value x) {
  const ElementType type = draft.Pick({kF32, kS32, kBF16});
  const int64_t axis = draft.Below(RankOf(x));
  const Shape value = Shape::Scalar(type);
  const Shape place = Shape::Scalar(kS32);
  Computation* combiner = draft.Function({value, place, value, place}, true, [&](const Values& p) {
    Value is_earlier =
        draft.Add(Op::kAnd, {draft.Compare(p[0], p[2], "EQ"), draft.Compare(p[1], p[3], "LT")});
    Value wins = draft.Add(Op::kOr, {draft.Compare(p[0], p[2], "GT"), is_earlier});
    return draft.Add(Op::kTuple, {draft.Add(Op::kSelect, {wins, p[0], p[2]}),
                                  draft.Add(Op::kSelect, {wins, p[1], p[3]})});
  });
  return draft.Share(
      draft.Leaves(draft.Add(Op::kReduce,
                             {draft.Small(x, -9, 9, type), draft.Iota(kS32, DimsOf(x), axis),
                              draft.Scalar(type, -99), draft.Scalar(kS32, 0)},
                             {{Attr::kDimensions, Dims{axis}}, {Attr::kToApply, combiner}})));
}

WindowDim SomeWindowDim(Draft& draft, bool dilates) {
  const auto mostly_one = [&](int64_t most) { return draft.OneIn(3) ? draft.Between(2, most) : 1; };
  WindowDim dim = {.size = draft.Between(1, 3), .stride = mostly_one(3)};
  if (draft.OneIn(2)) {
    dim.pad_low = draft.Between(dilates ? -1 : 0, 2);
    dim.pad_high = draft.Between(dilates ? -1 : 0, 2);
  }
  if (dilates) {
    dim.base_dilation = mostly_one(2);
    dim.window_dilation = mostly_one(3);
  }
  return dim;
}

// Over at most two dimensions.
std::vector<WindowDim> SomeWindow(Draft& draft, Value x, bool dilates) {
  std::vector<WindowDim> window(RankOf(x));
  for (int i = 0; i < 2; ++i) window[draft.Below(RankOf(x))] = SomeWindowDim(draft, dilates);
  return window;
}

// The types of a product's operands and result.
struct ProductTypes {
  ElementType operands;
  ElementType result;
};

ProductTypes SomeProductTypes(Draft& draft, Value x) {
  const auto allowed = [&](ElementType type) {
    return !draft.portable() || (type != kPred && !IsNarrowFloat(type));
  };
  const ElementType type =
      allowed(TypeOf(x)) && !draft.OneIn(3) ? TypeOf(x) : draft.SomeType(allowed);
  if (IsNarrowFloat(type) && draft.OneIn(2)) return {type, kF32};
  if (IsInteger(type) && BitWidth(type) < 32 && draft.OneIn(2)) return {type, kS32};
  return {type, type};
}

Value Factor(Draft& draft, Value x, ElementType type) {
  return IsInexactType(type) ? draft.Small(x, -3, 3, type) : draft.Convert(x, type);
}

Dims Placed(const Dims& sizes, const Dims& places) {
  Dims dims(sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i) dims[places[i]] = sizes[i];
  return dims;
}

}  // namespace

Folding SomeFolding(Draft& draft, Value x, bool accumulates_wide) {
  using enum Op;
  const ElementType type = TypeOf(x);
  if (type == kPred) return {draft.Pick({kAnd, kOr, kXor}), x};
  if (IsInteger(type)) {
    return {draft.Pick({kAdd, kAdd, kAdd, kMultiply, kMaximum, kMinimum, kAnd, kOr, kXor}), x};
  }
  const bool can_sum = accumulates_wide || !IsNarrowFloat(type);
  if (IsComplex(type) || (can_sum && !draft.OneIn(3))) return {kAdd, draft.Small(x, -4, 4, type)};
  return {draft.Pick({kMaximum, kMinimum}), x};
}

Computation* Combiner(Draft& draft, const std::vector<Folding>& foldings) {
  const size_t count = foldings.size();
  std::vector<Shape> parameters;
  parameters.reserve(2 * count);
  for (size_t i = 0; i < 2 * count; ++i) {
    parameters.push_back(Shape::Scalar(TypeOf(foldings[i % count].input)));
  }
  return draft.Function(parameters, true, [&](const Values& arguments) {
    Values results;
    for (size_t i = 0; i < count; ++i) {
      Values pair = {arguments[i], arguments[count + i]};
      const Op op = foldings[i].op;
      if (op != Op::kParameter && draft.OneIn(4)) std::swap(pair[0], pair[1]);
      results.push_back(op == Op::kParameter ? pair[1] : draft.Add(op, pair));
    }
    return count == 1 ? results[0] : draft.Add(Op::kTuple, results);
  });
}

Value Reduce(Draft& draft, Value x) {
  if (RankOf(x) == 0) return x;
  if (draft.OneIn(8)) return ArgMax(draft, x);
  const Dims folded = draft.OneIn(2) ? Dims{draft.Below(RankOf(x))} : draft.Subset(RankOf(x));
  Value result = Fold(draft, Op::kReduce, x, {{Attr::kDimensions, folded}});
  if (draft.OneIn(2)) return result;
  // As in a normalization.
  Dims kept;
  for (int64_t d = 0; d < RankOf(x); ++d) {
    if (std::ranges::count(folded, d) == 0) kept.push_back(d);
  }
  Value spread = draft.Add(Op::kBroadcast, {draft.Convert(result, TypeOf(x))},
                           {{Attr::kDimensions, kept}}, x->shape());
  return draft.Add(TypeOf(x) == kPred ? Op::kXor : Op::kSubtract, {x, spread});
}

Value ReduceWindow(Draft& draft, Value x) {
  if (RankOf(x) == 0) return x;
  std::vector<WindowDim> window = SomeWindow(draft, x, /*dilates=*/true);
  // A running sum.
  if (const int64_t size = DimsOf(x).back(); draft.OneIn(6) && size > 0 && size < 70) {
    window.assign(RankOf(x), {});
    window.back() = {.size = size, .pad_low = size - 1};
  }
  return Fold(draft, Op::kReduceWindow, x, {{Attr::kWindow, window}});
}

Value SelectAndScatter(Draft& draft, Value x) {
  if (RankOf(x) == 0) return x;
  const ElementType type = draft.Pick({kF32, kF64, kS32, kS8});
  x = draft.Small(x, -4, 4, type);
  const std::vector<WindowDim> window = SomeWindow(draft, x, /*dilates=*/false);
  Value zero = draft.Scalar(type, 0);
  Computation* sum = Combiner(draft, {{Op::kAdd, x}});
  Value pooled =
      draft.Add(Op::kReduceWindow, {x, zero}, {{Attr::kWindow, window}, {Attr::kToApply, sum}});
  const Shape scalar = Shape::Scalar(type);
  Computation* select = draft.Function({scalar, scalar}, true, [&](const Values& pair) {
    return draft.Compare(pair[0], pair[1], draft.Pick({"GE", "LE", "GT"}));
  });
  return draft.Add(Op::kSelectAndScatter, {x, pooled, zero},
                   {{Attr::kWindow, window}, {Attr::kSelect, select}, {Attr::kScatter, sum}});
}

Value Dot(Draft& draft, Value x) {
  // The dimensions of x, in some order, are batch, then contracting, then free.
  const Dims order = draft.Permutation(RankOf(x));
  const int64_t batch = RankOf(x) > 1 && draft.OneIn(3) ? 1 : 0;
  const int64_t paired = std::min<int64_t>(batch + draft.Pick({0, 1, 1, 1, 1, 2}), RankOf(x));
  Dims sizes;
  for (int64_t i = 0; i < paired; ++i) sizes.push_back(DimsOf(x)[order[i]]);
  int64_t steps = Product(DimsOf(x));
  for (int free = draft.Pick({0, 1, 1, 1, 2}); free > 0; --free) {
    steps *= sizes.emplace_back(draft.SomeSize());
  }
  if (steps > kMaxSteps || Product(sizes) > draft.max_elements()) return x;
  const Dims places = draft.Permutation(std::ssize(sizes));
  const auto [type, result] = SomeProductTypes(draft, x);
  Value y = draft.Any(type, Placed(sizes, places));
  const auto part = [](const Dims& all, int64_t from, int64_t to) {
    return Dims(all.begin() + from, all.begin() + to);
  };
  return draft.Add(Op::kDot, {Factor(draft, x, type), Factor(draft, y, type)},
                   {{Attr::kLhsBatchDims, part(order, 0, batch)},
                    {Attr::kLhsContractingDims, part(order, batch, paired)},
                    {Attr::kRhsBatchDims, part(places, 0, batch)},
                    {Attr::kRhsContractingDims, part(places, batch, paired)}},
                   Shape::Scalar(result));
}

Value Convolution(Draft& draft, Value x) {
  if (RankOf(x) < 2 || Product(DimsOf(x)) == 0) return x;
  const Dims input = draft.Permutation(RankOf(x));
  const Dims kernel = draft.Permutation(RankOf(x));
  const Dims output = draft.Permutation(RankOf(x));
  const auto spatial = [](const Dims& all) { return Dims(all.begin() + 2, all.end()); };
  const auto some_divisor = [&](int64_t size) {
    return draft.Pick<int64_t>({1, 1, size, size % 2 == 0 ? 2 : 1});
  };
  const int64_t feature_groups = some_divisor(DimsOf(x)[input[1]]);
  const int64_t batch_groups = feature_groups == 1 ? some_divisor(DimsOf(x)[input[0]]) : 1;
  const int64_t outputs_per_group = draft.Pick({1, 2, 3, 16, 33});
  Dims sizes = {DimsOf(x)[input[1]] / feature_groups,
                feature_groups * batch_groups * outputs_per_group};
  std::vector<WindowDim> window;
  int64_t steps = Product(DimsOf(x)) * outputs_per_group;
  for (int d = 2; d < RankOf(x); ++d) {
    window.push_back(SomeWindowDim(draft, /*dilates=*/true));
    window.back().reversed = draft.OneIn(4);
    steps *= sizes.emplace_back(window.back().size);
  }
  if (steps > kMaxSteps / 4 || Product(sizes) > draft.max_elements()) return x;

  const auto [type, result] = SomeProductTypes(draft, x);
  Value weights = draft.Any(type, Placed(sizes, kernel));
  const ConvolutionDims labels = {input[0],  input[1],  spatial(input),
                                  kernel[0], kernel[1], spatial(kernel),
                                  output[0], output[1], spatial(output)};
  return draft.Add(Op::kConvolution, {Factor(draft, x, type), Factor(draft, weights, type)},
                   {{Attr::kWindow, window},
                    {Attr::kDimLabels, labels},
                    {Attr::kFeatureGroupCount, feature_groups},
                    {Attr::kBatchGroupCount, batch_groups}},
                   Shape::Scalar(result));
}

// A running fold, which is only sometimes declared associative.
Value Scan(Draft& draft, Value x) {
  if (RankOf(x) == 0 || draft.portable()) return x;
  const Folding folding = SomeFolding(draft, x, /*accumulates_wide=*/false);
  const int64_t axis = draft.Below(RankOf(x));
  Dims dims = DimsOf(x);
  dims.erase(dims.begin() + axis);
  const Shape slice = Shape::Array(TypeOf(x), dims);
  Computation* step = draft.Function({slice, slice}, true, [&](const Values& pair) {
    Value next = draft.Add(folding.op, pair);
    return draft.Add(Op::kTuple, {next, next});
  });
  Value first = draft.Small(draft.Any(kS32, dims), 0, 1, TypeOf(x));
  return draft.Share(
      draft.Leaves(draft.Add(Op::kScan, {folding.input, first},
                             {{Attr::kDimensions, Dims{axis}},
                              {Attr::kNumCarries, int64_t{1}},
                              {Attr::kIsReverse, draft.OneIn(2)},
                              {Attr::kIsAssociative, DimsOf(x)[axis] > kMaxTrips || draft.OneIn(2)},
                              {Attr::kToApply, step}})));
}

// A ragged-dot or a scaled-dot of matrices.
Value GroupedDot(Draft& draft, Value x) {
  if (RankOf(x) != 2 || Product(DimsOf(x)) == 0 || draft.portable()) return x;
  const ElementType type = draft.Pick({kF32, kBF16, kF16});
  const auto small = [&](const Dims& dims) { return Factor(draft, draft.Any(kS32, dims), type); };
  const int64_t depth = DimsOf(x)[1];
  const int64_t columns = draft.Between(1, 5);
  const int64_t groups = draft.Between(1, 3);
  Attributes attributes = {{Attr::kLhsContractingDims, Dims{1}},
                           {Attr::kRhsContractingDims, Dims{0}}};
  x = Factor(draft, x, type);
  if (draft.OneIn(3)) {
    const Values operands = {x, small({depth, columns}),
                             small({DimsOf(x)[0], depth % 2 == 0 ? 2 : 1}), small({1, columns})};
    return draft.Add(Op::kScaledDot, operands, attributes, Shape::Scalar(kF32));
  }
  const int64_t ragged = draft.Below(2);
  attributes.push_back({Attr::kLhsRaggedDims, Dims{ragged}});
  if (ragged == 0) attributes.push_back({Attr::kRhsGroupDims, Dims{2}});
  const Values operands = {x,
                           small(ragged == 0 ? Dims{depth, columns, groups} : Dims{depth, columns}),
                           draft.Small(draft.Any(kS32, {groups}), 0, 4, kS32)};
  return draft.Add(Op::kRaggedDot, operands, attributes, Shape::Scalar(kF32));
}

}  // namespace hlokit::random
