// Select-and-scatter in two kernels and without atomics. First each window finds the position of
// the element that it selects. Then each element looks at the windows that can cover it, in the
// order of the source, and takes in the values of those that selected it.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "xla_passes/expand/expansions.h"
#include "xla_passes/expand/structure.h"

namespace hlokit::expand {
namespace {

// Up to this many windows over an element are folded in straight-line code, in their order.
constexpr int64_t kMaxUnrolledWindows = 32;
// The position of padding.
constexpr int kNowhere = -1;

Dims Range(int64_t size) {
  Dims range(size);
  std::iota(range.begin(), range.end(), 0);
  return range;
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

Value SelectedPositions(const Instruction& op, Value operand, Value positions) {
  Computation& owner = operand.computation();
  std::vector<WindowDim> window(op.window().begin(), op.window().end());
  Computation* choose = DefineChoice(op.callee(Attr::kSelect), operand, positions.type());
  const Values inputs = {operand, positions, Constant(owner, operand.type(), 0),
                         Constant(owner, positions.type(), kNowhere)};
  return Element(
      Emit(owner, Op::kReduceWindow, inputs, {{Attr::kWindow, window}, {Attr::kToApply, choose}}),
      1);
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
  const Value combined =
      Emit(total.computation(), Op::kMap, {total, value},
           {{Attr::kDimensions, Range(total.rank())}, {Attr::kToApply, scatter}});
  return Select(condition, combined, total);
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
                       {values, hits, Constant(owner, type, 0), Constant(owner, pred, false)},
                       {{Attr::kDimensions, Dims{0}}, {Attr::kToApply, combine}}));
}

}  // namespace

bool CanExpandSelectAndScatter(const Instruction& op) {
  auto pairs = static_cast<double>(op.shape().element_count());
  for (int d = 0; d < op.shape().rank(); ++d) {
    pairs *= static_cast<double>(Overlap(op.window()[d], op.operand(1)->shape().dim(d)));
  }
  return 2 * pairs < kMaxElements && op.shape().rank() + 2 <= kMaxRank;
}

Values ExpandSelectAndScatter(const Instruction& op, const Values& operands) {
  const Value operand = operands[0];
  const Value source = operands[1];
  Value result = Broadcast(operands[2], operand.dims());
  if (source.shape().element_count() == 0) return {result};

  const int64_t size = operand.shape().element_count();
  const Value positions =
      Reshape(Iota(operand.computation(), IndexType(size), {size}), operand.dims());
  const Value selected = Spread(op, Store(SelectedPositions(op, operand, positions), "select"));
  Dims element_dims = Range(selected.rank());
  element_dims.erase(element_dims.begin());
  const Value hits = Compare(selected, "EQ", Broadcast(positions, selected.dims(), element_dims));
  const Value values = Spread(op, source);

  Computation* scatter = op.callee(Attr::kScatter);
  if (values.dim(0) > kMaxUnrolledWindows) {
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
