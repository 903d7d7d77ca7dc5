#include <algorithm>
#include <utility>

#include "tests/random/steps.h"

namespace hlokit::random {
namespace {

using enum ElementType;

Value Broadcast(Draft& draft, Value x) {
  Dims places = draft.Permutation(RankOf(x) + draft.Between(1, 2));
  Dims dims(places.size());
  for (int64_t& size : dims) size = draft.OneIn(2) ? draft.Between(1, 4) : draft.SomeSize();
  places.resize(RankOf(x));
  if (!draft.OneIn(4)) std::ranges::sort(places);
  for (int d = 0; d < RankOf(x); ++d) dims[places[d]] = DimsOf(x)[d];
  return draft.Add(Op::kBroadcast, {x}, {{Attr::kDimensions, places}},
                   Shape::Array(TypeOf(x), dims));
}

Value Bitcast(Draft& draft, Value x) {
  const Dims dims = draft.Factors(Product(DimsOf(x)));
  const Layout layout = {draft.Permutation(std::ssize(dims)), x->shape().layout().element_bits};
  // Now and then it changes the sign as well.
  const ElementType type = TypeOf(x) == kS32 && draft.OneIn(2) ? kU32 : TypeOf(x);
  return draft.Add(Op::kBitcast, {x}, {}, Shape::Array(type, dims, layout));
}

Value Slice(Draft& draft, Value x) {
  std::vector<SliceDim> slice;
  for (const int64_t size : DimsOf(x)) {
    const int64_t start = draft.OneIn(2) ? 0 : draft.Below(size / 2 + 1);
    const int64_t limit = draft.OneIn(2) ? size : draft.Between(std::min(start + 1, size), size);
    slice.push_back({start, limit, draft.OneIn(3) ? draft.Between(2, 4) : 1});
  }
  return draft.Add(Op::kSlice, {x}, {{Attr::kSlice, slice}});
}

Value Pad(Draft& draft, Value x) {
  std::vector<PadDim> padding;
  for (const int64_t size : DimsOf(x)) {
    const int64_t most_cut = std::min<int64_t>(size / 3, 4);
    padding.push_back({draft.Between(-most_cut, 3), draft.Between(-most_cut, 3),
                       draft.OneIn(4) ? draft.Between(1, 2) : 0});
    if (draft.OneIn(3)) padding.back() = {};
  }
  return draft.Add(Op::kPad, {x, draft.Any(TypeOf(x), {})}, {{Attr::kPadding, padding}});
}

Value Concatenate(Draft& draft, Value x) {
  const int64_t axis = draft.Below(RankOf(x));
  Values pieces = {x};
  for (int64_t more = draft.OneIn(5) ? draft.Between(3, 9) : draft.Below(3); more > 0; --more) {
    Dims dims = DimsOf(x);
    if (!draft.OneIn(3)) dims[axis] = draft.Below(5);
    Value piece = draft.Any(TypeOf(x), dims);
    pieces.insert(pieces.begin() + draft.Below(std::ssize(pieces) + 1), piece);
  }
  return draft.Add(Op::kConcatenate, pieces, {{Attr::kDimensions, Dims{axis}}});
}

// Sizes that fit in `dims`.
Dims Within(Draft& draft, Dims dims) {
  for (int64_t& size : dims) {
    if (size > 0) size = draft.Pick<int64_t>({1, size, draft.Between(1, size)});
  }
  return dims;
}

// Mostly in or near an array, and sometimes anything at all.
Value Indices(Draft& draft, ElementType type, const Dims& dims) {
  if (draft.OneIn(3)) return draft.Any(type, dims);
  if (draft.OneIn(2)) return draft.Small(draft.Any(kS32, dims), -1, 6, type);
  return draft.Constant(type, dims, [&](int64_t) { return draft.Between(-1, 5); });
}

// How a gather or a scatter pairs windows of an array with a stack of them.
struct Indexing {
  Dims window;
  Dims collapsed;
  Dims started;
  Dims array_batching;
  Dims indices_batching;
  Dims stack;
  Dims stack_window_dims;
  Dims indices_dims;
  int64_t vector_dim = 0;
};

Indexing SomeIndexing(Draft& draft, Value x) {
  Indexing result = {.window = Within(draft, DimsOf(x)), .started = draft.Permutation(RankOf(x))};
  Dims batch(draft.Below(3));
  for (int64_t& size : batch) size = draft.Between(1, 5);
  if (RankOf(x) > 1 && draft.OneIn(4)) {
    const int64_t d = result.started.back();
    result.started.pop_back();
    result.window[d] = 1;
    result.array_batching = {d};
    result.indices_batching = {draft.Below(std::ssize(batch) + 1)};
    batch.insert(batch.begin() + result.indices_batching[0], DimsOf(x)[d]);
  }
  result.started.resize(draft.Between(1, std::ssize(result.started)));

  size_t placed = 0;
  for (int64_t d = 0; d < RankOf(x); ++d) {
    if (placed < batch.size() && draft.OneIn(2)) result.stack.push_back(batch[placed++]);
    if (result.array_batching == Dims{d}) continue;
    if (result.window[d] == 1 && !draft.OneIn(3)) {
      result.collapsed.push_back(d);
    } else {
      result.stack_window_dims.push_back(std::ssize(result.stack));
      result.stack.push_back(result.window[d]);
    }
  }
  while (placed < batch.size()) result.stack.push_back(batch[placed++]);

  result.indices_dims = batch;
  result.vector_dim = std::ssize(batch);
  if (result.started.size() == 1 && draft.OneIn(3)) return result;
  result.vector_dim = draft.Below(std::ssize(batch) + 1);
  result.indices_dims.insert(result.indices_dims.begin() + result.vector_dim,
                             std::ssize(result.started));
  for (int64_t& d : result.indices_batching) d += d >= result.vector_dim ? 1 : 0;
  return result;
}

}  // namespace

Value Rearrangement(Draft& draft, Value x) {
  switch (draft.Below(RankOf(x) == 0 ? 2 : 7)) {
    case 0:
      return Broadcast(draft, x);
    case 1:
      return draft.Reshape(x, draft.Factors(Product(DimsOf(x))));
    case 2:
      return Bitcast(draft, x);
    case 3:
      return draft.Add(Op::kCopy, {x});
    case 4:
      return draft.Add(Op::kReverse, {x}, {{Attr::kDimensions, draft.Subset(RankOf(x))}});
    default:
      return draft.Add(Op::kTranspose, {x}, {{Attr::kDimensions, draft.Permutation(RankOf(x))}});
  }
}

Value Resizing(Draft& draft, Value x) {
  return RankOf(x) == 0 ? Broadcast(draft, x) : draft.Pick({Slice, Pad, Concatenate})(draft, x);
}

Value DynamicMove(Draft& draft, Value x) {
  if (RankOf(x) == 0) return x;
  const Dims window = Within(draft, DimsOf(x));
  const bool updates = draft.OneIn(2);
  Values operands = {x};
  if (updates) operands.push_back(draft.Any(TypeOf(x), window));
  const ElementType index_type = draft.SomeType(IsInteger);
  for (int d = 0; d < RankOf(x); ++d) operands.push_back(Indices(draft, index_type, {}));
  return updates ? draft.Add(Op::kDynamicUpdateSlice, operands)
                 : draft.Add(Op::kDynamicSlice, operands, {{Attr::kDynamicSliceSizes, window}});
}

Value Gather(Draft& draft, Value x) {
  if (RankOf(x) == 0 || Product(DimsOf(x)) == 0) return x;
  const Indexing indexing = SomeIndexing(draft, x);
  return draft.Add(Op::kGather,
                   {x, Indices(draft, draft.SomeType(IsInteger), indexing.indices_dims)},
                   {{Attr::kOffsetDims, indexing.stack_window_dims},
                    {Attr::kCollapsedSliceDims, indexing.collapsed},
                    {Attr::kStartIndexMap, indexing.started},
                    {Attr::kOperandBatchingDims, indexing.array_batching},
                    {Attr::kStartIndicesBatchingDims, indexing.indices_batching},
                    {Attr::kIndexVectorDim, indexing.vector_dim},
                    {Attr::kSliceSizes, indexing.window}});
}

Value Scatter(Draft& draft, Value x) {
  if (RankOf(x) == 0 || Product(DimsOf(x)) == 0) return x;
  const Indexing indexing = SomeIndexing(draft, x);
  if (Product(indexing.stack) > draft.max_elements()) return x;
  // Only windows that do not overlap may overwrite, or update several arrays.
  const bool is_unique = draft.OneIn(2);
  Value indices = nullptr;
  if (is_unique) {
    const int64_t stride = indexing.window[indexing.started[0]];
    const int64_t first = draft.Between(-1, 1);
    int64_t below = 1;
    for (size_t d = indexing.vector_dim + 1; d < indexing.indices_dims.size(); ++d) {
      below *= indexing.indices_dims[d];
    }
    int64_t next = 0;
    indices = draft.Constant(kS32, indexing.indices_dims, [&](int64_t i) {
      return i / below % std::ssize(indexing.started) == 0 ? first + stride * next++ : 0;
    });
  } else {
    indices = Indices(draft, draft.SomeType(IsInteger), indexing.indices_dims);
  }

  std::vector<Folding> foldings;
  Values updates;
  for (int count = is_unique && draft.OneIn(4) ? 2 : 1; count > 0; --count) {
    Value array = foldings.empty() ? x : draft.Any(draft.SomeType(), DimsOf(x));
    const ElementType type = TypeOf(array);
    const bool overwrites = is_unique && draft.OneIn(2);
    foldings.push_back(overwrites ? Folding{Op::kParameter, array}
                                  : SomeFolding(draft, array, /*accumulates_wide=*/false));
    updates.push_back(draft.Any(type, indexing.stack));
    if (foldings.back().input != array) updates.back() = draft.Small(updates.back(), -4, 4, type);
  }
  Values operands;
  for (const Folding& folding : foldings) operands.push_back(folding.input);
  operands.push_back(indices);
  operands.insert(operands.end(), updates.begin(), updates.end());
  const Values results =
      draft.Leaves(draft.Add(Op::kScatter, operands,
                             {{Attr::kUpdateWindowDims, indexing.stack_window_dims},
                              {Attr::kInsertedWindowDims, indexing.collapsed},
                              {Attr::kScatterDimsToOperandDims, indexing.started},
                              {Attr::kInputBatchingDims, indexing.array_batching},
                              {Attr::kScatterIndicesBatchingDims, indexing.indices_batching},
                              {Attr::kIndexVectorDim, indexing.vector_dim},
                              {Attr::kUniqueIndices, is_unique && !draft.OneIn(4)},
                              {Attr::kToApply, Combiner(draft, foldings)}}));
  return draft.Share(results);
}

}  // namespace hlokit::random
