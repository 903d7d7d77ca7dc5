#include <algorithm>

#include "hlo/ir/rule_checks.h"
#include "hlo/ir/shape_rules.h"

namespace hlokit {

absl::StatusOr<Shape> InferBitcast(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperandsAndResult(instruction));
  const Shape& from = OperandShape(instruction, 0);
  const Shape& to = instruction.shape();
  if (from.element_count() * from.storage_bits() == to.element_count() * to.storage_bits()) {
    return to;
  }
  // Tiles add padding, which we do not count.
  const bool tiled = !from.layout().other.empty() || !to.layout().other.empty();
  return absl::Status(tiled ? absl::StatusCode::kUnimplemented : absl::StatusCode::kInvalidArgument,
                      absl::StrCat("needs shapes of one size in memory, found ", from.ToString(),
                                   " and ", to.ToString()));
}

absl::StatusOr<Shape> InferBitcastConvert(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperandsAndResult(instruction));
  const Shape& from = OperandShape(instruction, 0);
  const ElementType type = instruction.shape().type();
  HLOKIT_REQUIRE(IsComplex(from.type()) == IsComplex(type),
                 "cannot go between real and complex types");
  const int from_bits = BitWidth(from.type());
  const int to_bits = BitWidth(type);
  Dims dims = from.dims();
  if (from_bits > to_bits) dims.push_back(from_bits / to_bits);
  if (from_bits < to_bits) {
    HLOKIT_REQUIRE(!dims.empty() && dims.back() == to_bits / from_bits,
                   "needs a last dimension of ", to_bits / from_bits, ", found ", Show(from));
    dims.pop_back();
  }
  return Shape::Array(type, dims);
}

absl::StatusOr<Shape> InferBroadcast(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperandsAndResult(instruction));
  const Shape& from = OperandShape(instruction, 0);
  const Shape& to = instruction.shape();
  const Dims& dimensions = instruction.dims(Attr::kDimensions);
  HLOKIT_RETURN_IF_ERROR(CheckCount(dimensions.size(), from.rank(), "dimensions"));
  HLOKIT_RETURN_IF_ERROR(CheckDimensionNumbers(dimensions, to.rank(), "dimensions"));
  for (int i = 0; i < from.rank(); ++i) {
    HLOKIT_REQUIRE(from.dim(i) == to.dim(dimensions[i]), "maps dimension ", i, " of ", Show(from),
                   " to dimension ", dimensions[i], " of ", Show(to), ", whose size differs");
  }
  return to.WithType(from.type());
}

absl::StatusOr<Shape> InferConcatenate(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperands(instruction));
  const Shape& first = OperandShape(instruction, 0);
  const Dims& dimensions = instruction.dims(Attr::kDimensions);
  HLOKIT_RETURN_IF_ERROR(CheckCount(dimensions.size(), 1, "dimension"));
  HLOKIT_RETURN_IF_ERROR(CheckDimensionNumbers(dimensions, first.rank(), "dimensions"));
  const int64_t axis = dimensions[0];
  Dims dims = first.dims();
  int64_t total = 0;
  for (const Instruction* operand : instruction.operands()) {
    const Shape& shape = operand->shape();
    if (shape.rank() == first.rank()) dims[axis] = shape.dim(axis);
    HLOKIT_REQUIRE(shape.dims() == dims, "needs shapes that differ only in dimension ", axis,
                   ", found ", Show(first), " and ", Show(shape));
    HLOKIT_RETURN_IF_ERROR(CheckType(shape.type(), first.type(), operand->name()));
    total += shape.dim(axis);
    HLOKIT_REQUIRE(IsModest(total), "has too many elements");
  }
  dims[axis] = total;
  return Shape::Array(first.type(), dims);
}

absl::StatusOr<Shape> InferIota(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperandsAndResult(instruction));
  HLOKIT_RETURN_IF_ERROR(CheckDimensionNumbers({instruction.integer(Attr::kIotaDimension)},
                                               instruction.shape().rank(), "iota_dimension"));
  return instruction.shape();
}

absl::StatusOr<Shape> InferPad(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperands(instruction));
  const Shape& from = OperandShape(instruction, 0);
  HLOKIT_RETURN_IF_ERROR(
      CheckShape(OperandShape(instruction, 1), Shape::Scalar(from.type()), "its padding value"));
  HLOKIT_RETURN_IF_ERROR(
      CheckCount(instruction.padding().size(), from.rank(), "padding dimensions"));
  Dims dims;
  for (int i = 0; i < from.rank(); ++i) {
    const auto [low, high, interior] = instruction.padding()[i];
    HLOKIT_REQUIRE(interior >= 0, "has negative interior padding in dimension ", i);
    const __int128_t inner =
        from.dim(i) + __int128_t{std::max<int64_t>(from.dim(i) - 1, 0)} * interior;
    HLOKIT_REQUIRE(IsModest(low) && IsModest(high) && IsModest(interior) && IsModest(inner),
                   "has too much padding in dimension ", i);
    dims.push_back(low + static_cast<int64_t>(inner) + high);
    HLOKIT_REQUIRE(dims.back() >= 0, "gives dimension ", i, " the negative size ", dims.back());
  }
  return Shape::Array(from.type(), dims);
}

absl::StatusOr<Shape> InferReshape(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperandsAndResult(instruction));
  const Shape& from = OperandShape(instruction, 0);
  const Shape& to = instruction.shape();
  HLOKIT_REQUIRE(from.element_count() == to.element_count(), "cannot turn the ",
                 from.element_count(), " elements of ", Show(from), " into the ",
                 to.element_count(), " of ", Show(to));
  return to.WithType(from.type());
}

absl::StatusOr<Shape> InferReverse(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperands(instruction));
  const Shape& from = OperandShape(instruction, 0);
  HLOKIT_RETURN_IF_ERROR(
      CheckDimensionNumbers(instruction.dims(Attr::kDimensions), from.rank(), "dimensions"));
  return from;
}

absl::StatusOr<Shape> InferSlice(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperands(instruction));
  const Shape& from = OperandShape(instruction, 0);
  HLOKIT_RETURN_IF_ERROR(CheckCount(instruction.slice().size(), from.rank(), "ranges"));
  Dims dims;
  for (int i = 0; i < from.rank(); ++i) {
    const auto [start, limit, stride] = instruction.slice()[i];
    HLOKIT_REQUIRE(0 <= start && start <= limit && limit <= from.dim(i), "has the range [", start,
                   ":", limit, "], which is out of bounds for dimension ", i, " of ", Show(from));
    HLOKIT_REQUIRE(stride > 0 && IsModest(stride), "cannot have the stride ", stride);
    dims.push_back((limit - start + stride - 1) / stride);
  }
  return Shape::Array(from.type(), dims);
}

absl::StatusOr<Shape> InferTranspose(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperands(instruction));
  const Shape& from = OperandShape(instruction, 0);
  const Dims& permutation = instruction.dims(Attr::kDimensions);
  HLOKIT_RETURN_IF_ERROR(CheckCount(permutation.size(), from.rank(), "dimensions"));
  HLOKIT_RETURN_IF_ERROR(CheckDimensionNumbers(permutation, from.rank(), "dimensions"));
  // As in XLA, the layout is the one that moves nothing.
  Layout layout = from.layout();
  for (int64_t& d : layout.minor_to_major)
    d = std::ranges::find(permutation, d) - permutation.begin();
  return Shape::Array(from.type(), Pick(from.dims(), permutation), std::move(layout));
}

}  // namespace hlokit
