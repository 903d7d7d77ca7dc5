// Select-and-scatter in two kernels and without atomics. First each window finds the position of
// the element that it selects. Then each element looks at the windows that can cover it, in the
// order of the source, and takes in the values of those that selected it.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "xla_passes/expand/expansions.h"
#include "xla_passes/expand/structure.h"

namespace hlokit::expand {
namespace {

// Up to this many elements of a window, or windows over an element, are folded in straight-line
// code. That fixes their order, which a reduction leaves to the kernel.
constexpr int64_t kMaxUnrolled = 32;
// The position of padding.
constexpr int kNowhere = -1;

Dims Range(int64_t size) {
  Dims range(size);
  std::iota(range.begin(), range.end(), 0);
  return range;
}

Value Map(Computation* function, Value a, Value b) {
  return Emit(a.computation(), Op::kMap, {a, b},
              {{Attr::kDimensions, Range(a.rank())}, {Attr::kToApply, function}});
}

// The product of count(d) over the dimensions of `op`, which may exceed any integer.
double CountOver(const Instruction& op, absl::FunctionRef<int64_t(int)> count) {
  double product = 1;
  for (int d = 0; d < op.shape().rank(); ++d) product *= static_cast<double>(count(d));
  return product;
}

// The most windows that cover one element, of the `windows` along a dimension.
int64_t Overlap(const WindowDim& dim, int64_t windows) {
  return std::min(windows, (dim.size - 1) * dim.window_dilation / dim.stride + 1);
}

// Reduces (value, position) pairs. `select` always sees the earlier element first, so that ties
// fall the same way in whatever order a kernel combines them.
Computation* DefineChoice(Computation* select, Value operand, ElementType index) {
  const ElementType type = operand.type();
  const auto choose = [select](const Values& in) {
    const Value in_order = Compare(in[1], "LT", in[3]);
    const auto pick = [&](int i, int j) { return Select(in_order, in[i], in[j]); };
    const Values early = {pick(0, 2), pick(1, 3)};
    const Values late = {pick(2, 0), pick(3, 1)};
    const Value is_real = Compare(early[1], "NE", kNowhere);
    const Value keep = is_real & Call(select, {early[0], late[0]});
    return Tuple({Select(keep, early[0], late[0]), Select(keep, early[1], late[1])});
  };
  return DefineScalar(operand.computation(), "choose", {type, index, type, index}, choose);
}

Value SelectByReducing(const Instruction& op, Value operand, Value positions) {
  Computation& owner = operand.computation();
  const std::vector<WindowDim> window(op.window().begin(), op.window().end());
  Computation* choose = DefineChoice(op.callee(Attr::kSelect), operand, positions.type());
  const Values inputs = {operand, positions, Splat(owner, operand.type(), 0),
                         Splat(owner, positions.type(), kNowhere)};
  const Value best =
      Emit(owner, Op::kReduceWindow, inputs, {{Attr::kWindow, window}, {Attr::kToApply, choose}});
  return Element(best, 1);
}

// For each place in a window, in row-major order: what every window has of `x` there.
Values Taps(const Instruction& op, Value x, int filler) {
  std::vector<PadDim> padding;
  std::vector<std::vector<SliceDim>> slices(1);
  for (int d = 0; d < x.rank(); ++d) {
    const WindowDim& dim = op.window()[d];
    padding.push_back({dim.pad_low, dim.pad_high, dim.base_dilation - 1});
    const int64_t extent = (op.operand(1)->shape().dim(d) - 1) * dim.stride + 1;
    for (const std::vector<SliceDim>& outer : std::exchange(slices, {})) {
      for (int64_t tap = 0; tap < dim.size; ++tap) {
        const int64_t start = tap * dim.window_dilation;
        slices.emplace_back(outer).push_back({start, start + extent, dim.stride});
      }
    }
  }
  Computation& owner = x.computation();
  if (padding != std::vector<PadDim>(x.rank())) {
    x = Emit(owner, Op::kPad, {x, Splat(owner, x.type(), filler)}, {{Attr::kPadding, padding}});
  }
  Values taps;
  for (const auto& slice : slices) {
    taps.push_back(Emit(owner, Op::kSlice, {x}, {{Attr::kSlice, slice}}));
  }
  return taps;
}

Value SelectInOrder(const Instruction& op, Value operand, Value positions) {
  const Values values = Taps(op, operand, 0);
  const Values places = Taps(op, positions, kNowhere);
  Value best = values[0];
  Value place = places[0];
  for (size_t i = 1; i < values.size(); ++i) {
    const Value is_real = Compare(place, "NE", kNowhere);
    const Value wins = is_real & Map(op.callee(Attr::kSelect), best, values[i]);
    const Value keep = wins | Compare(places[i], "EQ", kNowhere);
    best = Select(keep, best, values[i]);
    place = Select(keep, place, places[i]);
  }
  return place;
}

Value SelectedPositions(const Instruction& op, Value operand, Value positions) {
  const bool is_small = CountOver(op, [&op](int d) { return op.window()[d].size; }) <= kMaxUnrolled;
  return Store((is_small ? SelectInOrder : SelectByReducing)(op, operand, positions), "select");
}

// Dimension `d` of `x` runs over windows, and that of the result over the `size` elements under
// them. Dimension 0 lists the candidates of an element, and grows by those along `d`.
Value SpreadAlong(Value x, int64_t d, const WindowDim& dim, int64_t size) {
  Computation& owner = x.computation();
  const int64_t overlap = Overlap(dim, x.dim(d));
  const ElementType index =
      IndexType(std::max(size * dim.base_dilation + std::abs(dim.pad_low) + overlap, dim.stride));
  // No later window than this covers the element. The gather moves a run that would stick out back
  // inside, where it still holds every window that does.
  const Value last = (Iota(owner, index, {size}) * dim.base_dilation + dim.pad_low) / dim.stride;
  Dims sizes = x.dims();
  sizes[d] = overlap;
  const Value runs = Emit(owner, Op::kGather, {x, last - (overlap - 1)},
                          {{Attr::kOffsetDims, Range(x.rank())},
                           {Attr::kCollapsedSliceDims, Dims()},
                           {Attr::kStartIndexMap, Dims{d}},
                           {Attr::kIndexVectorDim, int64_t{1}},
                           {Attr::kSliceSizes, sizes}});
  // [candidates, ..., overlap, ..., size]  ->  [candidates, overlap, ..., size, ...]
  Dims permutation = Range(x.rank());
  permutation[d] = x.rank();
  permutation.insert(permutation.begin() + 1, d);
  sizes[0] *= overlap;
  sizes[d] = size;
  return Reshape(Transpose(runs, permutation), sizes);
}

// From one value a window to, for each element, those of the windows that can cover it.
Value Spread(const Instruction& op, Value per_window) {
  Value x = Stack({per_window}, 0);
  for (int d = 0; d < per_window.rank(); ++d) {
    if (op.window()[d] != WindowDim()) x = SpreadAlong(x, d + 1, op.window()[d], op.shape().dim(d));
  }
  return x;
}

Value ScatterIf(Value condition, Computation* scatter, Value total, Value value) {
  return Select(condition, Map(scatter, total, value), total);
}

// Combines the `values` that are `hits` along dimension 0. Returns that, and whether there is one.
Values CombineHits(Computation* scatter, Value values, Value hits) {
  Computation& owner = values.computation();
  const ElementType type = values.type();
  const ElementType pred = hits.type();
  Computation* combine =
      DefineScalar(owner, "combine", {type, pred, type, pred}, [scatter](const Values& in) {
        const Value if_first = Select(in[3], Call(scatter, {in[0], in[2]}), in[0]);
        return Tuple({Select(in[1], if_first, in[2]), in[1] | in[3]});
      });
  return Elements(Emit(owner, Op::kReduce,
                       {values, hits, Splat(owner, type, 0), Splat(owner, pred, false)},
                       {{Attr::kDimensions, Dims{0}}, {Attr::kToApply, combine}}));
}

}  // namespace

bool CanExpandSelectAndScatter(const Instruction& op) {
  const double candidates = CountOver(
      op, [&op](int d) { return Overlap(op.window()[d], op.operand(1)->shape().dim(d)); });
  const double padded = CountOver(op, [&op](int d) {
    const WindowDim& dim = op.window()[d];
    return op.shape().dim(d) * dim.base_dilation + std::abs(dim.pad_low) + std::abs(dim.pad_high);
  });
  return 2 * candidates * padded < kMaxElements && op.shape().rank() + 2 <= kMaxRank;
}

Values ExpandSelectAndScatter(const Instruction& op, const Values& operands) {
  const Value operand = operands[0];
  const Value source = operands[1];
  Value result = Broadcast(operands[2], operand.dims());
  if (source.shape().element_count() == 0) return {result};

  const int64_t size = operand.shape().element_count();
  const Value positions =
      Reshape(Iota(operand.computation(), IndexType(size), {size}), operand.dims());
  const Value selected = Spread(op, SelectedPositions(op, operand, positions));
  Dims element_dims = Range(selected.rank());
  element_dims.erase(element_dims.begin());
  const Value hits = Compare(selected, "EQ", Broadcast(positions, selected.dims(), element_dims));
  const Value values = Spread(op, source);

  Computation* scatter = op.callee(Attr::kScatter);
  if (values.dim(0) > kMaxUnrolled) {
    const Values total = CombineHits(scatter, values, hits);
    return {ScatterIf(total[1], scatter, result, total[0])};
  }
  for (int64_t i = 0; i < values.dim(0); ++i) {
    const Value hit = At(hits, 0, i);
    result = ScatterIf(hit, scatter, result, At(values, 0, i));
  }
  return {result};
}

}  // namespace hlokit::expand
