#include <array>
#include <utility>

#include "hlo/ir/dot_dims.h"
#include "hlo/ir/rule_checks.h"
#include "hlo/ir/shape_rules.h"

namespace hlokit {
namespace {

__int128_t Dilated(int64_t size, int64_t dilation) {
  return size == 0 ? 0 : __int128_t{size - 1} * dilation + 1;
}

// How many places the window takes along each of `sizes`.
absl::StatusOr<Dims> WindowedDims(const Dims& sizes, std::span<const WindowDim> window) {
  HLOKIT_RETURN_IF_ERROR(CheckCount(window.size(), sizes.size(), "window dimensions"));
  Dims dims;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const WindowDim& dim = window[i];
    for (const int64_t factor : {dim.size, dim.stride, dim.base_dilation, dim.window_dilation}) {
      HLOKIT_REQUIRE(factor > 0 && IsModest(factor), "cannot have ", factor,
                     " as a window's size, stride or dilation");
    }
    const __int128_t base = Dilated(sizes[i], dim.base_dilation);
    const __int128_t extent = Dilated(dim.size, dim.window_dilation);
    HLOKIT_REQUIRE(
        IsModest(base) && IsModest(extent) && IsModest(dim.pad_low) && IsModest(dim.pad_high),
        "has too large a window in dimension ", i);
    const auto room = static_cast<int64_t>(base + dim.pad_low + dim.pad_high - extent);
    dims.push_back(room < 0 ? 0 : room / dim.stride + 1);
  }
  return dims;
}

// The result of reducing each input, from its initial value, to `dims`.
absl::StatusOr<Shape> ReducedShape(const Instruction& instruction, const Dims& dims) {
  HLOKIT_REQUIRE(instruction.operand_count() % 2 == 0, "needs as many initial values as inputs");
  const int count = instruction.operand_count() / 2;
  const auto inputs = instruction.operands().first(count);
  HLOKIT_RETURN_IF_ERROR(CheckEqualDimensions(inputs));
  std::vector<Shape> results;
  for (int i = 0; i < count; ++i) {
    const ElementType type = inputs[i]->shape().type();
    HLOKIT_RETURN_IF_ERROR(
        CheckShape(OperandShape(instruction, count + i), Shape::Scalar(type), "its initial value"));
    results.push_back(Shape::Array(type, dims));
  }
  HLOKIT_RETURN_IF_ERROR(CheckReducer(*instruction.callee(Attr::kToApply), inputs));
  return OneOrTuple(std::move(results));
}

// Products may accumulate in any type, which only the instruction's own shape tells.
absl::StatusOr<Shape> ProductShape(const Instruction& instruction, const Dims& dims) {
  const ElementType lhs = OperandShape(instruction, 0).type();
  const ElementType rhs = OperandShape(instruction, 1).type();
  if (instruction.shape().is_array()) return Shape::Array(instruction.shape().type(), dims);
  return Shape::Array(BitWidth(rhs) > BitWidth(lhs) ? rhs : lhs, dims);
}

absl::Status CheckLabels(int64_t first, int64_t second, const Dims& spatial, int rank) {
  HLOKIT_RETURN_IF_ERROR(
      CheckCount(spatial.size() + 2, rank, "labels for each array in dim_labels"));
  return CheckDimensionNumbers(Join({first, second}, spatial), rank, "dim_labels");
}

absl::Status CheckGroups(const Instruction& convolution) {
  const ConvolutionDims& labels = convolution.convolution_dims();
  const Shape& input = OperandShape(convolution, 0);
  const Shape& kernel = OperandShape(convolution, 1);
  const int64_t feature_groups = convolution.integer(Attr::kFeatureGroupCount, 1);
  const int64_t batch_groups = convolution.integer(Attr::kBatchGroupCount, 1);
  HLOKIT_REQUIRE(
      feature_groups > 0 && batch_groups > 0 && (feature_groups == 1 || batch_groups == 1),
      "needs positive group counts, of which at most one is above 1");
  const int64_t features = input.dim(labels.input_feature);
  HLOKIT_REQUIRE(features == __int128_t{kernel.dim(labels.kernel_input_feature)} * feature_groups,
                 "has ", features, " input features, but ", feature_groups, " groups of ",
                 kernel.dim(labels.kernel_input_feature), " in its kernel");
  HLOKIT_REQUIRE(kernel.dim(labels.kernel_output_feature) % (feature_groups * batch_groups) == 0,
                 "needs its group count to divide the output features");
  HLOKIT_REQUIRE(input.dim(labels.input_batch) % batch_groups == 0,
                 "needs batch_group_count to divide the batch");
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Shape> InferConvolution(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperands(instruction));
  const Shape& input = OperandShape(instruction, 0);
  const Shape& kernel = OperandShape(instruction, 1);
  const ConvolutionDims& labels = instruction.convolution_dims();
  const int rank = input.rank();
  HLOKIT_RETURN_IF_ERROR(CheckCount(kernel.rank(), rank, "dimensions in its kernel"));
  HLOKIT_RETURN_IF_ERROR(
      CheckLabels(labels.input_batch, labels.input_feature, labels.input_spatial, rank));
  HLOKIT_RETURN_IF_ERROR(CheckLabels(labels.kernel_input_feature, labels.kernel_output_feature,
                                     labels.kernel_spatial, rank));
  HLOKIT_RETURN_IF_ERROR(
      CheckLabels(labels.output_batch, labels.output_feature, labels.output_spatial, rank));
  HLOKIT_RETURN_IF_ERROR(CheckGroups(instruction));
  HLOKIT_ASSIGN_OR_RETURN(const Dims spatial, WindowedDims(Pick(input.dims(), labels.input_spatial),
                                                           instruction.window()));

  Dims dims(rank);
  dims[labels.output_batch] =
      input.dim(labels.input_batch) / instruction.integer(Attr::kBatchGroupCount, 1);
  dims[labels.output_feature] = kernel.dim(labels.kernel_output_feature);
  for (size_t i = 0; i < spatial.size(); ++i) {
    HLOKIT_REQUIRE(instruction.window()[i].size == kernel.dim(labels.kernel_spatial[i]),
                   "has a window whose size differs from its kernel ", Show(kernel));
    dims[labels.output_spatial[i]] = spatial[i];
  }
  return ProductShape(instruction, dims);
}

absl::StatusOr<Shape> InferDot(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperands(instruction));
  const Shape& lhs = OperandShape(instruction, 0);
  const Shape& rhs = OperandShape(instruction, 1);
  const DotDims dims(instruction);
  const Dims lhs_paired = Join(dims.lhs_batch, dims.lhs_summed);
  const Dims rhs_paired = Join(dims.rhs_batch, dims.rhs_summed);
  HLOKIT_RETURN_IF_ERROR(
      CheckDimensionNumbers(lhs_paired, lhs.rank(), "lhs_batch_dims and lhs_contracting_dims"));
  HLOKIT_RETURN_IF_ERROR(
      CheckDimensionNumbers(rhs_paired, rhs.rank(), "rhs_batch_dims and rhs_contracting_dims"));
  HLOKIT_RETURN_IF_ERROR(
      CheckCount(dims.rhs_batch.size(), dims.lhs_batch.size(), "rhs_batch_dims"));
  HLOKIT_REQUIRE(Pick(lhs.dims(), lhs_paired) == Pick(rhs.dims(), rhs_paired),
                 "needs batch and contracting dimensions of equal sizes, found ",
                 Show(Pick(lhs.dims(), lhs_paired)), " in ", Show(lhs), " and ",
                 Show(Pick(rhs.dims(), rhs_paired)), " in ", Show(rhs));
  return ProductShape(instruction, Join(Pick(lhs.dims(), Join(dims.lhs_batch, dims.lhs_free)),
                                        Pick(rhs.dims(), dims.rhs_free)));
}

absl::StatusOr<Shape> InferRaggedDot(const Instruction& instruction) {
  HLOKIT_ASSIGN_OR_RETURN(Shape product, InferDot(instruction));
  const Shape& lhs = OperandShape(instruction, 0);
  const Shape& rhs = OperandShape(instruction, 1);
  const Shape& sizes = OperandShape(instruction, 2);
  const Dims& divided = instruction.dims(Attr::kLhsRaggedDims);
  HLOKIT_RETURN_IF_ERROR(CheckCount(divided.size(), 1, "ragged dimension"));
  HLOKIT_RETURN_IF_ERROR(CheckDimensionNumbers(divided, lhs.rank(), "lhs_ragged_dims"));
  HLOKIT_REQUIRE(IsInteger(sizes.type()) && sizes.rank() > 0,
                 "needs an array of integers as group sizes, found ", Show(sizes));
  const RaggedDims ragged(instruction);
  const Dims groups = {sizes.dims().back()};
  HLOKIT_RETURN_IF_ERROR(
      CheckShape(sizes, Shape::Array(sizes.type(), Join(Pick(lhs.dims(), ragged.outer), groups)),
                 "its group sizes"));
  const DotDims dims(instruction);
  const Dims& chosen = instruction.dims(Attr::kRhsGroupDims);
  HLOKIT_RETURN_IF_ERROR(CheckDimensionNumbers(Join(chosen, dims.rhs_batch, dims.rhs_summed),
                                               rhs.rank(), "rhs_group_dims"));
  const Dims needed = ragged.mode == RaggedDims::Mode::kFree ? groups : Dims();
  HLOKIT_REQUIRE(Pick(rhs.dims(), chosen) == needed, "needs rhs_group_dims of the sizes ",
                 Show(needed));
  if (ragged.mode != RaggedDims::Mode::kSummed) return product;
  return Shape::Array(product.type(), Join(groups, product.dims()));
}

// A scale has one element for each block of its operand. One of another rank stands for no scale.
absl::StatusOr<Shape> InferScaledDot(const Instruction& instruction) {
  HLOKIT_ASSIGN_OR_RETURN(Shape product, InferDot(instruction));
  for (const int i : {0, 1}) {
    const Shape& operand = OperandShape(instruction, i);
    const Shape& scale = OperandShape(instruction, i + 2);
    const auto divides = [](int64_t part, int64_t whole) { return part > 0 && whole % part == 0; };
    HLOKIT_REQUIRE(
        scale.element_count() == 1 || std::ranges::equal(scale.dims(), operand.dims(), divides),
        "cannot scale ", Show(operand), " by ", Show(scale));
  }
  return product;
}

absl::StatusOr<Shape> InferReduce(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperands(instruction));
  const Shape& input = OperandShape(instruction, 0);
  const Dims& reduced = instruction.dims(Attr::kDimensions);
  HLOKIT_RETURN_IF_ERROR(CheckDimensionNumbers(reduced, input.rank(), "dimensions"));
  return ReducedShape(instruction, Pick(input.dims(), OtherDims(input.rank(), reduced)));
}

absl::StatusOr<Shape> InferReduceWindow(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperands(instruction));
  HLOKIT_ASSIGN_OR_RETURN(const Dims dims,
                          WindowedDims(OperandShape(instruction, 0).dims(), instruction.window()));
  return ReducedShape(instruction, dims);
}

absl::StatusOr<Shape> InferSelectAndScatter(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperands(instruction));
  const Shape& operand = OperandShape(instruction, 0);
  const ElementType type = operand.type();
  const Computation& select = *instruction.callee(Attr::kSelect);
  HLOKIT_ASSIGN_OR_RETURN(const Dims dims, WindowedDims(operand.dims(), instruction.window()));
  HLOKIT_RETURN_IF_ERROR(
      CheckShape(OperandShape(instruction, 1), Shape::Array(type, dims), "its source"));
  HLOKIT_RETURN_IF_ERROR(
      CheckShape(OperandShape(instruction, 2), Shape::Scalar(type), "its initial value"));
  HLOKIT_RETURN_IF_ERROR(CheckScalarParameters(select, std::array{type, type}));
  HLOKIT_RETURN_IF_ERROR(CheckShape(select.root()->shape(), Shape::Scalar(ElementType::kPred),
                                    "the result of select"));
  HLOKIT_RETURN_IF_ERROR(
      CheckReducer(*instruction.callee(Attr::kScatter), instruction.operands().first(1)));
  return operand;
}

}  // namespace hlokit
