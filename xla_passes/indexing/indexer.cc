#include "xla_passes/indexing/indexer.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "hlo/analysis/folds.h"
#include "hlo/ir/dims.h"
#include "support/check.h"
#include "xla_passes/indexing/index.h"

namespace hlokit {
namespace {

using Role = Read::Role;

// Adds `expr in range` unless it always holds. Returns false if it never does.
bool Constrain(Guard& guard, Expr expr, Interval range) {
  if (!expr.range().IsWithin(range)) guard.push_back({expr, range});
  return !expr.range().Intersect(range).empty();
}

// The element at `position` among `size` that lie `spacing` apart, if there can be one.
std::optional<Expr> Undilate(Expr position, int64_t size, int64_t spacing, Guard& guard) {
  if (size <= 1) spacing = 1;
  const bool possible = Constrain(guard, position, {0, (size - 1) * spacing}) &&
                        Constrain(guard, Mod(position, spacing), {0, 0});
  return possible ? std::optional(FloorDiv(position, spacing)) : std::nullopt;
}

// The element under offset `offset` of window number `number`.
std::optional<Expr> UnderWindow(const WindowDim& window, Expr number, Expr offset, int64_t size,
                                Guard& guard) {
  const Expr position = number * window.stride + offset * window.window_dilation - window.pad_low;
  return Undilate(position, size, window.base_dilation, guard);
}

// `element` itself, where window number `number` covers it.
std::optional<Expr> IfUnderWindow(const WindowDim& window, Expr number, Expr element,
                                  Guard& guard) {
  const Expr offset = element * window.base_dilation + window.pad_low - number * window.stride;
  return Undilate(offset, window.size, window.window_dilation, guard) ? std::optional(element)
                                                                      : std::nullopt;
}

// The dimensions of `shape` that are among `dims`, or those that are not; minor first.
Dims MinorFirst(const Shape& shape, const Dims& dims, bool among) {
  Dims order;
  for (const int64_t d : shape.layout().minor_to_major) {
    if (absl::c_contains(dims, d) == among) order.push_back(d);
  }
  return order;
}

// The inverse of Pick: index[dims[i]] = components[i].
void Place(std::span<const Expr> components, const Dims& dims, Index& index) {
  for (size_t i = 0; i < dims.size(); ++i) index[dims[i]] = components[i];
}

// Where component `k` of the index vector for `batch` is, in a gather's or scatter's indices.
Index IndexVectorElement(ExprContext& context, const Instruction& user, const Shape& indices,
                         Index batch, int64_t k) {
  const int64_t vector_dim = user.integer(Attr::kIndexVectorDim);
  if (vector_dim < indices.rank()) batch.insert(batch.begin() + vector_dim, context.Constant(k));
  return batch;
}

Reads OfElementwise(const Instruction& instruction, const Index& index) {
  Reads reads;
  for (const Instruction* operand : instruction.operands()) {
    reads.push_back({operand, operand->shape().rank() == 0 ? Index() : index});
  }
  return reads;
}

// Between widths, the side with the narrow elements has one more dimension.
Reads OfBitcastConvert(ExprContext& context, const Instruction& cast, Index index) {
  const Instruction* operand = cast.operand(0);
  const int rank = operand->shape().rank();
  index.resize(rank);
  if (rank <= cast.shape().rank()) return {{operand, index}};
  Reads reads;
  for (int64_t piece = 0; piece < operand->shape().dim(rank - 1); ++piece) {
    index.back() = context.Constant(piece);
    reads.push_back({operand, index});
  }
  return reads;
}

// The operand index of an op that takes each element from one place in its only operand.
Index MovedIndex(ExprContext& context, const Instruction& move, Index index) {
  const Shape& to = move.shape();
  const Shape& from = move.operand(0)->shape();
  const Dims& dimensions = move.dims(Attr::kDimensions);
  switch (move.op()) {
    case Op::kBitcast:
      return Reshaped(context, index, to.dims(), to.layout().minor_to_major, from.dims(),
                      from.layout().minor_to_major);
    case Op::kReshape:
      return Reshaped(context, index, to.dims(), Layout::RowMajor(to.rank()).minor_to_major,
                      from.dims(), Layout::RowMajor(from.rank()).minor_to_major);
    case Op::kBroadcast:
      return Pick(index, dimensions);
    case Op::kTranspose:
      Place(Index(index), dimensions, index);
      return index;
    case Op::kReverse:
      for (const int64_t d : dimensions) index[d] = index[d] * -1 + (to.dim(d) - 1);
      return index;
    case Op::kSlice:
      for (int d = 0; d < to.rank(); ++d) {
        index[d] = index[d] * move.slice()[d].stride + move.slice()[d].start;
      }
      return index;
    default:
      HLOKIT_CHECK(move.op() == Op::kCopy || move.op() == Op::kGetTupleElement, move.op_name());
      return index;
  }
}

Reads OfPad(const Instruction& pad, const Index& index) {
  const Read padding = {pad.operand(1), {}};
  Read inside = {pad.operand(0), index};
  for (int d = 0; d < pad.shape().rank(); ++d) {
    const PadDim& dim = pad.padding()[d];
    const std::optional<Expr> source = Undilate(index[d] - dim.low, inside.operand->shape().dim(d),
                                                dim.interior + 1, inside.guard);
    if (!source) return {padding};
    inside.index[d] = *source;
  }
  return inside.guard.empty() ? Reads{inside} : Reads{inside, padding};
}

// The inits of a reduce or reduce-window, then its inputs at `source` unless there is none.
Reads InitsAndInputs(const Instruction& reduce, const Index* source, const Guard& guard) {
  const int count = reduce.operand_count() / 2;
  Reads reads;
  for (int i = 0; i < count; ++i) reads.push_back({reduce.operand(count + i), {}, Role::kInit});
  for (int i = 0; source != nullptr && i < count; ++i) {
    reads.push_back({reduce.operand(i), *source, Role::kValue, guard});
  }
  return reads;
}

// Steps follow the input's memory order, so that consecutive ones load neighbours.
Reads OfReduce(const Instruction& reduce, const Index& index, Expr step) {
  const Shape& input = reduce.operand(0)->shape();
  if (input.element_count() == 0) return InitsAndInputs(reduce, nullptr, {});
  const Dims& reduced = reduce.dims(Attr::kDimensions);
  Index source(input.rank());
  Place(index, OtherDims(input.rank(), reduced), source);
  SpreadDigits(step, MinorFirst(input, reduced, true), input.dims(), source);
  return InitsAndInputs(reduce, &source, {});
}

Reads OfReduceWindow(const Instruction& reduce, const Index& index, Expr step) {
  const Shape& input = reduce.operand(0)->shape();
  if (input.element_count() == 0) return InitsAndInputs(reduce, nullptr, {});
  Dims sizes;
  for (int d = 0; d < input.rank(); ++d)
    sizes.push_back(StepsAlong(reduce.window()[d], input.dim(d)));
  Index source(input.rank());
  SpreadDigits(step, Layout::RowMajor(input.rank()).minor_to_major, sizes, source);
  Guard guard;
  for (int d = 0; d < input.rank(); ++d) {
    const WindowDim& window = reduce.window()[d];
    const std::optional<Expr> position =
        sizes[d] == window.size ? UnderWindow(window, index[d], source[d], input.dim(d), guard)
                                : IfUnderWindow(window, index[d], source[d], guard);
    if (!position) return InitsAndInputs(reduce, nullptr, {});
    source[d] = *position;
  }
  return InitsAndInputs(reduce, &source, guard);
}

// The result's dimensions are the batch, then the free ones of the left, then those of the right.
Reads OfDot(const Instruction& dot, const Index& index, Expr step) {
  const Shape& lhs = dot.operand(0)->shape();
  const Shape& rhs = dot.operand(1)->shape();
  if (lhs.element_count() == 0) return {};
  const Dims& lhs_batch = dot.dims(Attr::kLhsBatchDims);
  const Dims& rhs_batch = dot.dims(Attr::kRhsBatchDims);
  const Dims& lhs_contracting = dot.dims(Attr::kLhsContractingDims);
  const Dims& rhs_contracting = dot.dims(Attr::kRhsContractingDims);
  const Dims lhs_free = OtherDims(lhs.rank(), lhs_batch, lhs_contracting);
  const std::span<const Expr> free = std::span(index).subspan(lhs_batch.size());

  Index left(lhs.rank());
  Place(index, lhs_batch, left);
  Place(free, lhs_free, left);
  SpreadDigits(step, MinorFirst(lhs, lhs_contracting, true), lhs.dims(), left);
  Index right(rhs.rank());
  Place(index, rhs_batch, right);
  Place(free.subspan(lhs_free.size()), OtherDims(rhs.rank(), rhs_batch, rhs_contracting), right);
  Place(Pick(left, lhs_contracting), rhs_contracting, right);
  return {{dot.operand(0), left}, {dot.operand(1), right}};
}

Reads OfConvolution(const Instruction& convolution, const Index& index, Expr step) {
  const ConvolutionDims& dims = convolution.convolution_dims();
  const Shape& input = convolution.operand(0)->shape();
  const Shape& kernel = convolution.operand(1)->shape();
  if (input.element_count() == 0 || kernel.element_count() == 0) return {};

  const Expr feature = index[dims.output_feature];
  Read weight = {convolution.operand(1), Index(kernel.rank(), feature)};
  Dims step_order = {dims.kernel_input_feature};
  step_order.insert(step_order.end(), dims.kernel_spatial.rbegin(), dims.kernel_spatial.rend());
  SpreadDigits(step, step_order, kernel.dims(), weight.index);

  // Each group of output features sees its own run of input features, or of the batch.
  const auto group_start = [&](Attr count, int64_t input_dim) {
    const int64_t groups = convolution.integer(count, 1);
    if (groups == 1) return feature * 0;
    const Expr group = FloorDiv(feature, kernel.dim(dims.kernel_output_feature) / groups);
    return group * (input.dim(input_dim) / groups);
  };
  Read pixel = {convolution.operand(0), Index(input.rank())};
  pixel.index[dims.input_batch] =
      group_start(Attr::kBatchGroupCount, dims.input_batch) + index[dims.output_batch];
  pixel.index[dims.input_feature] = group_start(Attr::kFeatureGroupCount, dims.input_feature) +
                                    weight.index[dims.kernel_input_feature];
  for (size_t i = 0; i < dims.input_spatial.size(); ++i) {
    const WindowDim& window = convolution.window()[i];
    Expr& offset = weight.index[dims.kernel_spatial[i]];
    const std::optional<Expr> position = UnderWindow(window, index[dims.output_spatial[i]], offset,
                                                     input.dim(dims.input_spatial[i]), pixel.guard);
    if (!position) return {};
    pixel.index[dims.input_spatial[i]] = *position;
    if (window.reversed) offset = offset * -1 + (window.size - 1);
  }
  return {pixel, weight};
}

void NormalizeAll(Reads& reads) {
  for (Read& read : reads) {
    if (read.operand->shape().is_array()) Normalize(read.index, read.operand->shape());
  }
}

const Shape& UpdatesShape(const Instruction& scatter) { return scatter.operands().back()->shape(); }

}  // namespace

Reads Indexer::ReadsOf(const Instruction& instruction, const Index& index, Expr step) {
  // The common case: the operands have the result's dimensions, so the index is normalized.
  if (IsElementwise(instruction.op())) return OfElementwise(instruction, index);
  Reads reads = UnnormalizedReads(instruction, index, step);
  NormalizeAll(reads);
  return reads;
}

Reads Indexer::UnnormalizedReads(const Instruction& instruction, const Index& index, Expr step) {
  switch (instruction.op()) {
    case Op::kConstant:
    case Op::kIota:
    case Op::kParameter:
      return {};
    case Op::kBitcastConvert:
      return OfBitcastConvert(context_, instruction, index);
    case Op::kConcatenate:
      return OfConcatenate(instruction, index);
    case Op::kDynamicSlice:
      return OfDynamicSlice(instruction, index);
    case Op::kDynamicUpdateSlice:
      return OfDynamicUpdateSlice(instruction, index);
    case Op::kGather:
      return OfGather(instruction, index);
    case Op::kPad:
      return OfPad(instruction, index);
    case Op::kReduce:
      return OfReduce(instruction, index, step);
    case Op::kReduceWindow:
      return OfReduceWindow(instruction, index, step);
    case Op::kDot:
      return OfDot(instruction, index, step);
    case Op::kConvolution:
      return OfConvolution(instruction, index, step);
    default:
      return {{instruction.operand(0), MovedIndex(context_, instruction, index)}};
  }
}

Reads Indexer::OfConcatenate(const Instruction& concatenate, const Index& index) {
  const int64_t d = concatenate.dims(Attr::kDimensions)[0];
  std::vector<int64_t>& ends = concatenate_ends_[&concatenate];
  if (ends.empty()) {
    for (const Instruction* operand : concatenate.operands()) {
      ends.push_back((ends.empty() ? 0 : ends.back()) + operand->shape().dim(d));
    }
  }
  const Interval range = index[d].range().Intersect({0, ends.back() - 1});
  Reads reads;
  for (auto end = std::ranges::upper_bound(ends, range.min); end != ends.end(); ++end) {
    const Instruction* operand = concatenate.operand(end - ends.begin());
    const int64_t start = *end - operand->shape().dim(d);
    if (start > range.max) break;
    if (start == *end) continue;
    reads.push_back({operand, index, Role::kValue, {{index[d], {start, *end - 1}}}});
    reads.back().index[d] = index[d] - start;
  }
  return reads;
}

Expr Indexer::Start(const Instruction& source, Index index, Interval clamp, Reads& reads) {
  if (clamp.is_point()) return context_.Constant(clamp.min);
  if (source.op() == Op::kConstant && source.literal().IsSplat()) {
    const int64_t value = source.literal().GetInteger(0);
    const bool wrapped = value < 0 && !IsSignedInteger(source.shape().type());
    return context_.Constant(wrapped ? clamp.max : std::clamp(value, clamp.min, clamp.max));
  }
  Normalize(index, source.shape());
  reads.push_back({&source, index, Role::kStart});
  return context_.RuntimeValue(&source, index, clamp);
}

Reads Indexer::OfDynamicSlice(const Instruction& slice, const Index& index) {
  Reads reads;
  Read read = {slice.operand(0), index};
  for (int d = 0; d < slice.shape().rank(); ++d) {
    const Interval clamp = {0, read.operand->shape().dim(d) - slice.shape().dim(d)};
    read.index[d] = index[d] + Start(*slice.operand(1 + d), {}, clamp, reads);
  }
  reads.push_back(std::move(read));
  return reads;
}

Index Indexer::UpdateOrigin(const Instruction& update_slice, Reads& reads) {
  const Shape& update = update_slice.operand(1)->shape();
  Index origin;
  for (int d = 0; d < update.rank(); ++d) {
    const Interval clamp = {0, update_slice.shape().dim(d) - update.dim(d)};
    origin.push_back(Start(*update_slice.operand(2 + d), {}, clamp, reads));
  }
  return origin;
}

Reads Indexer::OfDynamicUpdateSlice(const Instruction& update_slice, const Index& index) {
  const Read old = {update_slice.operand(0), index};
  Read update = {update_slice.operand(1), index};
  Reads reads;
  const Index origin = UpdateOrigin(update_slice, reads);
  for (size_t d = 0; d < index.size(); ++d) {
    update.index[d] = index[d] - origin[d];
    const int64_t size = update.operand->shape().dim(static_cast<int64_t>(d));
    // Where the update spans the dimension, an index outside it is outside the result too.
    if (size == update_slice.shape().dim(static_cast<int64_t>(d))) continue;
    if (!Constrain(update.guard, update.index[d], {0, size - 1})) return {old};
  }
  reads.push_back(update);
  if (!update.guard.empty()) reads.push_back(old);
  return reads;
}

Reads Indexer::OfGather(const Instruction& gather, const Index& index) {
  const Shape& table = gather.operand(0)->shape();
  const Instruction& indices = *gather.operand(1);
  const Dims& offset_dims = gather.dims(Attr::kOffsetDims);
  const Dims& batching_dims = gather.dims(Attr::kOperandBatchingDims);
  const Index batch = Pick(index, OtherDims(gather.shape().rank(), offset_dims));
  const auto element = [&](int64_t k) {
    return IndexVectorElement(context_, gather, indices.shape(), batch, k);
  };

  Read read = {gather.operand(0), Index(table.rank(), context_.Constant(0))};
  Place(Pick(index, offset_dims),
        OtherDims(table.rank(), gather.dims(Attr::kCollapsedSliceDims), batching_dims), read.index);
  Place(Pick(element(0), gather.dims(Attr::kStartIndicesBatchingDims)), batching_dims, read.index);
  Reads reads;
  for (int64_t k = 0; const int64_t d : gather.dims(Attr::kStartIndexMap)) {
    const Interval clamp = {0, table.dim(d) - gather.dims(Attr::kSliceSizes)[d]};
    read.index[d] = read.index[d] + Start(indices, element(k++), clamp, reads);
  }
  reads.push_back(std::move(read));
  return reads;
}

ScatterTarget Indexer::TargetOf(const Instruction& scatter, Expr update, Expr element) {
  const int count = scatter.operand_count() / 2;
  const Shape& table = scatter.operand(0)->shape();
  const Instruction& indices = *scatter.operand(count);
  const Shape& updates = UpdatesShape(scatter);
  const Dims& window_dims = scatter.dims(Attr::kUpdateWindowDims);
  const Dims& batching_dims = scatter.dims(Attr::kInputBatchingDims);
  const Dims batch_dims = OtherDims(updates.rank(), window_dims);
  const Dims table_window_dims =
      OtherDims(table.rank(), scatter.dims(Attr::kInsertedWindowDims), batching_dims);

  // Updates count in logical order, which is the one that `indices_are_sorted` speaks of.
  Index source(updates.rank());
  SpreadDigits(update, Dims(batch_dims.rbegin(), batch_dims.rend()), updates.dims(), source);
  SpreadDigits(element, MinorFirst(updates, window_dims, true), updates.dims(), source);
  const auto vector_element = [&](int64_t k) {
    return IndexVectorElement(context_, scatter, indices.shape(), Pick(source, batch_dims), k);
  };

  ScatterTarget target = {.index = Index(table.rank(), context_.Constant(0))};
  Place(Pick(source, window_dims), table_window_dims, target.index);
  Place(Pick(vector_element(0), scatter.dims(Attr::kScatterIndicesBatchingDims)), batching_dims,
        target.index);
  Dims window(table.rank(), 1);
  for (size_t i = 0; i < window_dims.size(); ++i) {
    window[table_window_dims[i]] = updates.dim(window_dims[i]);
  }
  for (int64_t k = 0; const int64_t d : scatter.dims(Attr::kScatterDimsToOperandDims)) {
    // Clamping to one step outside keeps what the guard needs to know.
    const int64_t last = table.dim(d) - window[d];
    const Expr start = Start(indices, vector_element(k++), {-1, last + 1}, target.reads);
    Constrain(target.guard, start, {0, last});
    target.index[d] = target.index[d] + start;
  }
  for (int i = 0; i < count; ++i) target.reads.push_back({scatter.operand(count + 1 + i), source});
  return target;
}

int64_t UpdateCount(const Instruction& scatter) {
  const Shape& updates = UpdatesShape(scatter);
  return updates.element_count(OtherDims(updates.rank(), scatter.dims(Attr::kUpdateWindowDims)));
}

int64_t WindowSize(const Instruction& scatter) {
  return UpdatesShape(scatter).element_count(scatter.dims(Attr::kUpdateWindowDims));
}

}  // namespace hlokit
