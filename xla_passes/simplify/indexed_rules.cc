// Rules that turn gathers and scatters into plainer data movement. A scatter ends a kernel, while
// its replacements fuse with their neighbours.

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "hlo/ir/dims.h"
#include "support/arithmetic.h"
#include "xla_passes/simplify/constants.h"
#include "xla_passes/simplify/rewriter.h"

namespace hlokit {
namespace {

// A scatter becomes a gather for each time that it hits its most popular element.
constexpr size_t kMaxScatterRounds = 4;
// Each such gather has a table with an entry for every element of the operand.
constexpr int64_t kMaxTableSize = 1024;

// The index vectors of a gather or a scatter, in row-major order.
std::vector<Dims> IndexVectors(const Literal& indices, int64_t vector_dim) {
  const std::span<const int64_t> dims = indices.shape().dims();
  const bool is_implicit = vector_dim == std::ssize(dims);
  const int64_t length = is_implicit ? 1 : dims[vector_dim];
  const int64_t inner = is_implicit ? 1 : Product(dims.subspan(vector_dim + 1));
  std::vector<Dims> vectors(Product(dims.first(vector_dim)) * inner);
  for (int64_t i = 0; i < std::ssize(vectors); ++i) {
    for (int64_t k = 0; k < length; ++k) {
      vectors[i].push_back(indices.GetInteger((i / inner * length + k) * inner + i % inner));
    }
  }
  return vectors;
}

// Windows that start at `first`, and then every `stride` elements along `dim`.
struct Progression {
  Dims first;
  int64_t dim = 0;
  // 0 if they all start at the same place.
  int64_t stride = 0;
};

std::optional<Progression> AsProgression(const std::vector<Dims>& starts) {
  Progression progression = {.first = starts.front()};
  if (starts.size() > 1 && starts[1] != starts[0]) {
    progression.dim = std::ranges::mismatch(starts[0], starts[1]).in1 - starts[0].begin();
    progression.stride = starts[1][progression.dim] - starts[0][progression.dim];
  }
  Dims expected = progression.first;
  for (const Dims& start : starts) {
    if (start != expected || progression.stride < 0) return std::nullopt;
    if (progression.stride > 0) expected[progression.dim] += progression.stride;
  }
  return progression;
}

std::vector<Dims> ClampedStarts(const Instruction& gather, const Literal& indices) {
  const Shape& operand = gather.operand(0)->shape();
  std::vector<Dims> starts;
  for (const Dims& vector : IndexVectors(indices, gather.integer(Attr::kIndexVectorDim))) {
    Dims& start = starts.emplace_back(operand.rank(), 0);
    for (int k = 0; const int64_t d : gather.dims(Attr::kStartIndexMap)) {
      const int64_t last = operand.dim(d) - gather.dims(Attr::kSliceSizes)[d];
      start[d] = ClampStart(vector[k++], indices.type(), last);
    }
  }
  return starts;
}

// `windows` has one window for each position along `dim`. Arranges them as the gather's result.
Instruction* AsGatherResult(Rewriter& rewriter, const Instruction& gather, Instruction* windows,
                            int64_t dim) {
  Dims dim_first = OtherDims(windows->shape().rank(), {dim});
  dim_first.insert(dim_first.begin(), dim);
  const Dims& offsets = gather.dims(Attr::kOffsetDims);
  Dims order = OtherDims(gather.shape().rank(), offsets);
  order.insert(order.end(), offsets.begin(), offsets.end());
  Dims sizes;
  Dims inverse(order.size());
  for (const int64_t d : order) {
    inverse[d] = std::ssize(sizes);
    sizes.push_back(gather.shape().dim(d));
  }
  return rewriter.Transpose(rewriter.Reshape(rewriter.Transpose(windows, dim_first), sizes),
                            inverse);
}

// The size of a scatter's window along each dimension of its operand.
Dims WindowExtent(const Instruction& scatter) {
  const int rank = scatter.shape().rank();
  Dims extent(rank, 1);
  for (int i = 0; const int64_t d : OtherDims(rank, scatter.dims(Attr::kInsertedWindowDims))) {
    extent[d] = scatter.operand(2)->shape().dim(scatter.dims(Attr::kUpdateWindowDims)[i++]);
  }
  return extent;
}

// A scatter drops a window that is partly outside, where a dynamic-update-slice would clamp it. So
// such a window is written back as it was:
//
//   old = dynamic-slice(x, start)
//   dynamic-update-slice(x, select(0 <= start <= last, combine(old, update), old), start)
Instruction* ScatterOneWindow(Rewriter& rewriter, const Instruction& scatter, const Dims& extent) {
  const Shape& shape = scatter.shape();
  const Dims& indexed = scatter.dims(Attr::kScatterDimsToOperandDims);
  // In s64 every bound fits, and a u64 that turns negative was outside anyway.
  const bool fits_s32 = scatter.operand(1)->shape().type() == ElementType::kS32 &&
                        shape.element_count() <= std::numeric_limits<int32_t>::max();
  const ElementType type = fits_s32 ? ElementType::kS32 : ElementType::kS64;
  Instruction* vector =
      rewriter.Reshape(rewriter.Convert(scatter.operand(1), type), {std::ssize(indexed)});

  Instruction* zero = rewriter.Integers(type, {}, 0);
  Instruction* is_inside = rewriter.Integers(ElementType::kPred, {}, 1);
  std::vector<Instruction*> operands(1 + shape.rank(), zero);
  operands[0] = scatter.operand(0);
  for (int64_t k = 0; k < std::ssize(indexed); ++k) {
    const int64_t d = indexed[k];
    Instruction* start = rewriter.Reshape(rewriter.Slice(vector, {{k, k + 1, 1}}), {});
    Instruction* last = rewriter.Integers(type, {}, shape.dim(d) - extent[d]);
    is_inside = rewriter.Binary(Op::kAnd, is_inside, rewriter.Compare("GE", start, zero));
    is_inside = rewriter.Binary(Op::kAnd, is_inside, rewriter.Compare("LE", start, last));
    operands[1 + d] = start;
  }
  if (KnownInteger(is_inside) == 0) return scatter.operand(0);

  Instruction* old = rewriter.Emit(Op::kDynamicSlice, shape.type(), extent, operands,
                                   {{{Attr::kDynamicSliceSizes, extent}}});
  Instruction* update = rewriter.Reshape(scatter.operand(2), extent);
  Instruction* combined = rewriter.Combine(*scatter.callee(Attr::kToApply), old, update);
  Instruction* mask = rewriter.Splat(is_inside, extent);
  operands.insert(operands.begin() + 1, rewriter.Select(mask, combined, old));
  return rewriter.Emit(Op::kDynamicUpdateSlice, shape.type(), shape.dims(), operands);
}

// The offset of point `number` of a box of `sizes`, counting in row-major order.
int64_t OffsetOfPoint(int64_t number, const Dims& sizes, const Dims& strides) {
  int64_t offset = 0;
  for (size_t d = sizes.size(); d-- > 0; number /= sizes[d]) {
    offset += number % sizes[d] * strides[d];
  }
  return offset;
}

// For each element of the operand, the elements of the updates that reach it, in order.
std::vector<Dims> UpdatesByTarget(const Instruction& scatter, const Dims& extent,
                                  const Literal& indices) {
  const Shape operand = Shape::Array(scatter.shape().type(), scatter.shape().dims());
  const Shape updates = Shape::Array(operand.type(), scatter.operand(2)->shape().dims());
  const Dims operand_strides = operand.strides();
  const Dims update_strides = updates.strides();
  struct Box {
    Dims sizes;
    Dims strides;
  } window, batch;
  for (int64_t d = 0; d < updates.rank(); ++d) {
    Box& box = std::ranges::count(scatter.dims(Attr::kUpdateWindowDims), d) > 0 ? window : batch;
    box.sizes.push_back(updates.dim(d));
    box.strides.push_back(update_strides[d]);
  }

  std::vector<Dims> sources(operand.element_count());
  const std::vector<Dims> vectors = IndexVectors(indices, scatter.integer(Attr::kIndexVectorDim));
  for (int64_t number = 0; number < std::ssize(vectors); ++number) {
    int64_t target = 0;
    bool is_inside = true;
    for (int k = 0; const int64_t d : scatter.dims(Attr::kScatterDimsToOperandDims)) {
      const int64_t start = vectors[number][k++];
      is_inside = is_inside && start >= 0 && start <= operand.dim(d) - extent[d];
      if (is_inside) target += start * operand_strides[d];
    }
    if (!is_inside) continue;
    const int64_t source = OffsetOfPoint(number, batch.sizes, batch.strides);
    for (int64_t i = 0, count = Product(extent); i < count; ++i) {
      sources[target + OffsetOfPoint(i, extent, operand_strides)].push_back(
          source + OffsetOfPoint(i, window.sizes, window.strides));
    }
  }
  return sources;
}

// With constant indices, each element can fetch its own updates:
//
//   x = select(is_hit, combine(x, gather(updates, table)), x), for each round
Instruction* ScatterAsGathers(Rewriter& rewriter, const Instruction& scatter,
                              const std::vector<Dims>& sources) {
  const size_t rounds = std::ranges::max(sources, {}, &Dims::size).size();
  if (rounds > kMaxScatterRounds) return nullptr;
  const Shape& shape = scatter.shape();
  Instruction* updates = scatter.operand(2);
  updates = rewriter.Reshape(updates, {updates->shape().element_count()});
  const Attribute by_table[] = {{Attr::kOffsetDims, Dims()},
                                {Attr::kCollapsedSliceDims, Dims{0}},
                                {Attr::kStartIndexMap, Dims{0}},
                                {Attr::kIndexVectorDim, int64_t{shape.rank()}},
                                {Attr::kSliceSizes, Dims{1}}};
  Instruction* x = scatter.operand(0);
  for (size_t round = 0; round < rounds; ++round) {
    Literal is_hit(Shape::Array(ElementType::kPred, shape.dims()));
    Literal table(Shape::Array(ElementType::kS32, shape.dims()));
    for (int64_t i = 0; i < std::ssize(sources); ++i) {
      if (round >= sources[i].size()) continue;
      is_hit.SetInteger(i, 1);
      table.SetInteger(i, sources[i][round]);
    }
    const std::array operands = {updates, rewriter.Constant(std::move(table))};
    Instruction* update =
        rewriter.Emit(Op::kGather, shape.type(), shape.dims(), operands, by_table);
    Instruction* combined = rewriter.Combine(*scatter.callee(Attr::kToApply), x, update);
    x = rewriter.Select(rewriter.Constant(std::move(is_hit)), combined, x);
  }
  return x;
}

}  // namespace

// Constant starts that are all equal, or evenly spaced along one dimension, make a slice.
Instruction* SimplifyGather(Rewriter& rewriter, Instruction& gather) {
  Instruction* x = gather.operand(0);
  if (x->shape().element_count() == 0) return nullptr;
  if (Instruction* scalar = ScalarUnder(x)) return rewriter.Splat(scalar, gather.shape().dims());
  const Dims& sizes = gather.dims(Attr::kSliceSizes);
  if (!gather.dims(Attr::kOperandBatchingDims).empty() || Product(sizes) == 0 ||
      gather.dims(Attr::kStartIndexMap).empty()) {
    return nullptr;
  }
  const std::optional<Literal> indices = KnownValue(*gather.operand(1));
  if (!indices) return nullptr;
  const std::vector<Dims> starts = ClampedStarts(gather, *indices);
  const std::optional<Progression> progression = AsProgression(starts);
  if (!progression) return nullptr;

  const auto& [first, dim, stride] = *progression;
  std::vector<SliceDim> box(sizes.size());
  for (size_t d = 0; d < sizes.size(); ++d) box[d] = {first[d], first[d] + sizes[d], 1};
  if (stride == 0) {
    const Dims& offsets = gather.dims(Attr::kOffsetDims);
    const Dims window = Pick(gather.shape().dims(), offsets);
    return rewriter.Broadcast(rewriter.Reshape(rewriter.Slice(x, box), window),
                              gather.shape().dims(), offsets);
  }
  if (sizes[dim] != 1) return nullptr;
  box[dim] = {first[dim], starts.back()[dim] + 1, stride};
  return AsGatherResult(rewriter, gather, rewriter.Slice(x, box), dim);
}

Instruction* SimplifyScatter(Rewriter& rewriter, Instruction& scatter) {
  const Shape& updates = scatter.operand(2)->shape();
  if (updates.element_count() == 0) return scatter.operand(0);
  if (!scatter.dims(Attr::kInputBatchingDims).empty() || updates.type() != scatter.shape().type() ||
      scatter.dims(Attr::kScatterDimsToOperandDims).empty()) {
    return nullptr;
  }
  const Dims extent = WindowExtent(scatter);
  if (updates.element_count() == Product(extent)) {
    return ScatterOneWindow(rewriter, scatter, extent);
  }
  if (std::max(scatter.shape().element_count(), updates.element_count()) > kMaxTableSize) {
    return nullptr;
  }
  const std::optional<Literal> indices = KnownValue(*scatter.operand(1));
  if (!indices) return nullptr;
  return ScatterAsGathers(rewriter, scatter, UpdatesByTarget(scatter, extent, *indices));
}

}  // namespace hlokit
