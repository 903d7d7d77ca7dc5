#include "hlo/eval/data_movement.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "hlo/eval/convert.h"
#include "hlo/eval/scalar.h"
#include "hlo/ir/attribute.h"
#include "hlo/ir/element_type.h"

namespace hlokit::eval {
namespace {

View ViewOf(const Literal& literal) { return View::Of(literal.shape().dims()); }

// The array of `shape` that `view` shows of `operand`.
Literal Materialize(const Shape& shape, const Literal& operand, const View& view) {
  Literal result(shape);
  CopyBlock(shape.dims(), operand, view, result, ViewOf(result));
  return result;
}

Literal Spread(const Shape& shape, const Literal& operand, DimSpan dimensions) {
  const Dims strides = ViewOf(operand).strides;
  View view{.strides = Dims(shape.rank(), 0)};
  for (size_t d = 0; d < dimensions.size(); ++d) view.strides[dimensions[d]] = strides[d];
  return Materialize(shape, operand, view);
}

// The block of `sizes` at the clamped `starts`.
View ClampedBlock(const Literal& operand, DimSpan sizes, std::span<const Literal* const> starts) {
  View view = ViewOf(operand);
  for (int d = 0; d < operand.shape().rank(); ++d) {
    const int64_t start = ReadIndex(*starts[d], 0);
    view.offset +=
        std::clamp<int64_t>(start, 0, operand.shape().dim(d) - sizes[d]) * view.strides[d];
  }
  return view;
}

// How many elements, `step` apart, an edge padding of `amount` cuts off.
int64_t Cropped(int64_t amount, int64_t step) {
  return amount < 0 ? (step - 1 - amount) / step : 0;
}

Literal Reinterpret(const Literal& operand, const Shape& from, const Shape& to) {
  std::vector<std::byte> memory(from.byte_size());
  WriteInLayout(operand, from, memory);
  return ReadFromLayout(to, memory);
}

Shape PackedRowMajor(const Shape& shape) {
  Layout layout = Layout::RowMajor(shape.rank());
  if (BitWidth(shape.type()) < 8) layout.element_bits = BitWidth(shape.type());
  return Shape::Array(shape.type(), shape.dims(), std::move(layout));
}

}  // namespace

Literal Iota(const Instruction& iota) {
  const Shape& shape = iota.shape();
  const int64_t dimension = iota.integer(Attr::kIotaDimension);
  if (shape.element_count() == 0) return Literal(shape);
  Literal line(Shape::Array(shape.type(), Dims{shape.dim(dimension)}));
  const Converter convert(ElementType::kU64, shape.type());
  const Writer writer(line);
  for (int64_t i = 0; i < shape.dim(dimension); ++i) {
    writer.Set(i, convert({static_cast<uint64_t>(i)}));
  }
  return Spread(shape, line, Dims{dimension});
}

Literal Fill(const Shape& shape, const Literal& scalar) { return Spread(shape, scalar, {}); }

Literal Reshape(const Literal& operand, const Shape& shape) {
  Literal result(shape);
  std::ranges::copy(operand.bytes(), result.bytes().begin());
  return result;
}

Literal Transpose(const Literal& operand, const Dims& permutation) {
  return Materialize(Shape::Array(operand.type(), Pick(operand.shape().dims(), permutation)),
                     operand, {.strides = Pick(ViewOf(operand).strides, permutation)});
}

Literal Untranspose(const Literal& operand, const Dims& permutation) {
  Dims inverse(permutation.size());
  for (int d = 0; d < operand.shape().rank(); ++d) inverse[permutation[d]] = d;
  return Transpose(operand, inverse);
}

Literal Broadcast(const Instruction& broadcast, const Literal& operand) {
  return Spread(broadcast.shape(), operand, broadcast.dims(Attr::kDimensions));
}

Literal Reverse(const Instruction& reverse, const Literal& operand) {
  View view = ViewOf(operand);
  for (const int64_t d : reverse.dims(Attr::kDimensions)) {
    view.offset += (operand.shape().dim(d) - 1) * view.strides[d];
    view.strides[d] = -view.strides[d];
  }
  return Materialize(reverse.shape(), operand, view);
}

Literal Slice(const Instruction& slice, const Literal& operand) {
  View view = ViewOf(operand);
  for (int d = 0; d < operand.shape().rank(); ++d) {
    view.offset += slice.slice()[d].start * view.strides[d];
    if (slice.shape().dim(d) > 1) view.strides[d] *= slice.slice()[d].stride;
  }
  return Materialize(slice.shape(), operand, view);
}

Literal Pad(const Instruction& pad, const Literal& operand, const Literal& value) {
  Literal result = Fill(pad.shape(), value);
  View from = ViewOf(operand);
  View to = ViewOf(result);
  Dims kept;
  for (int d = 0; d < operand.shape().rank(); ++d) {
    const PadDim& padding = pad.padding()[d];
    const int64_t step = padding.interior + 1;
    const int64_t first = Cropped(padding.low, step);
    kept.push_back(operand.shape().dim(d) - first - Cropped(padding.high, step));
    if (kept.back() <= 0) return result;
    from.offset += first * from.strides[d];
    to.offset += (padding.low + first * step) * to.strides[d];
    to.strides[d] *= step;
  }
  CopyBlock(kept, operand, from, result, to);
  return result;
}

Literal Concatenate(const Instruction& concatenate, std::span<const Literal* const> operands) {
  const int64_t dimension = concatenate.dims(Attr::kDimensions)[0];
  Literal result(concatenate.shape());
  View to = ViewOf(result);
  for (const Literal* operand : operands) {
    CopyBlock(operand->shape().dims(), *operand, ViewOf(*operand), result, to);
    to.offset += operand->shape().dim(dimension) * to.strides[dimension];
  }
  return result;
}

Literal DynamicSlice(const Instruction& slice, const Literal& operand,
                     std::span<const Literal* const> starts) {
  return Materialize(slice.shape(), operand, ClampedBlock(operand, slice.shape().dims(), starts));
}

Literal DynamicUpdateSlice(Literal operand, const Literal& update,
                           std::span<const Literal* const> starts) {
  const Dims& sizes = update.shape().dims();
  CopyBlock(sizes, update, ViewOf(update), operand, ClampedBlock(operand, sizes, starts));
  return operand;
}

Literal Bitcast(const Instruction& bitcast, const Literal& operand) {
  return Reinterpret(operand, bitcast.operand(0)->shape(), bitcast.shape());
}

Literal BitcastConvert(const Literal& operand, const Shape& shape) {
  return Reinterpret(operand, PackedRowMajor(operand.shape()), PackedRowMajor(shape));
}

}  // namespace hlokit::eval
