#include "hlo/eval/contraction.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "hlo/eval/convert.h"
#include "hlo/eval/data_movement.h"
#include "hlo/eval/index_space.h"
#include "hlo/eval/real_math.h"
#include "hlo/eval/scalar.h"
#include "hlo/ir/attribute.h"
#include "hlo/ir/dot_algorithm.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlokit::eval {
namespace {

// sums[j] += row[k] * matrix[k * stride + j], for k below `depth` and j below `width`.
template <typename T>
void AddRowTimesMatrix(const T* row, const T* matrix, int64_t depth, int64_t width, int64_t stride,
                       T* __restrict sums) {
  for (int64_t k = 0; k < depth; ++k) {
    for (int64_t j = 0; j < width; ++j) sums[j] += row[k] * matrix[k * stride + j];
  }
}

// As [batch, rows, depth] times [batch, depth, width].
template <typename T>
Literal DotIn(const Instruction& dot, const Literal& lhs, const Literal& rhs, ElementType type) {
  const Dims& lhs_batch = dot.dims(Attr::kLhsBatchDims);
  const Dims& rhs_batch = dot.dims(Attr::kRhsBatchDims);
  const Dims& lhs_contracted = dot.dims(Attr::kLhsContractingDims);
  const Dims& rhs_contracted = dot.dims(Attr::kRhsContractingDims);
  const Dims lhs_free = OtherDims(lhs.shape().rank(), lhs_batch, lhs_contracted);
  const Dims rhs_free = OtherDims(rhs.shape().rank(), rhs_batch, rhs_contracted);
  const int64_t batches = Product(Pick(lhs.shape().dims(), lhs_batch));
  const int64_t rows = Product(Pick(lhs.shape().dims(), lhs_free));
  const int64_t depth = Product(Pick(lhs.shape().dims(), lhs_contracted));
  const int64_t width = Product(Pick(rhs.shape().dims(), rhs_free));

  const std::vector<T> left = Widen<T>(Transpose(lhs, Join(lhs_batch, lhs_free, lhs_contracted)));
  const std::vector<T> right = Widen<T>(Transpose(rhs, Join(rhs_batch, rhs_contracted, rhs_free)));
  std::vector<T> sums(batches * rows * width);
  for (int64_t row = 0; row < batches * rows; ++row) {
    AddRowTimesMatrix(left.data() + row * depth, right.data() + row / rows * depth * width, depth,
                      width, width, sums.data() + row * width);
  }
  return Narrow(sums, dot.shape().WithType(type));
}

// The row-major position, among `input_dims`, that `tap` of the window for `output` reads.
std::optional<int64_t> PixelUnder(std::span<const WindowDim> window, DimSpan input_dims,
                                  DimSpan output, DimSpan tap) {
  int64_t pixel = 0;
  for (size_t d = 0; d < window.size(); ++d) {
    const int64_t offset = window[d].reversed ? window[d].size - 1 - tap[d] : tap[d];
    const std::optional<int64_t> at = UnderWindow(window[d], input_dims[d], output[d], offset);
    if (!at) return std::nullopt;
    pixel = pixel * input_dims[d] + *at;
  }
  return pixel;
}

// As an input [pixels, batch, feature] and a kernel [taps, input feature, output feature], which
// give [pixels, batch, feature]. Output features form groups: group g reads the g-th share of the
// input's features, or of its batch.
template <typename T>
Literal ConvolutionIn(const Instruction& convolution, const Literal& input, const Literal& kernel,
                      ElementType type) {
  const ConvolutionDims& labels = convolution.convolution_dims();
  const Shape& shape = convolution.shape();
  const std::vector<T> pixels = Widen<T>(
      Transpose(input, Join(labels.input_spatial, Dims{labels.input_batch, labels.input_feature})));
  const std::vector<T> weights =
      Widen<T>(Transpose(kernel, Join(labels.kernel_spatial, Dims{labels.kernel_input_feature,
                                                                  labels.kernel_output_feature})));
  const Dims input_dims = Pick(input.shape().dims(), labels.input_spatial);
  const Dims output_dims = Pick(shape.dims(), labels.output_spatial);
  const int64_t input_features = input.shape().dim(labels.input_feature);
  const int64_t pixel_size = input.shape().dim(labels.input_batch) * input_features;
  const int64_t batches = shape.dim(labels.output_batch);
  const int64_t features = shape.dim(labels.output_feature);
  const int64_t depth = kernel.shape().dim(labels.kernel_input_feature);
  const int64_t batch_groups = convolution.integer(Attr::kBatchGroupCount, 1);
  const int64_t groups = batch_groups * convolution.integer(Attr::kFeatureGroupCount, 1);
  const int64_t group_stride = batch_groups > 1 ? batches * input_features : depth;
  const int64_t width = features / groups;

  std::vector<T> sums(shape.element_count());
  const T* matrix = weights.data();
  const auto add_pixel = [&](const T* pixel, T* sum) {
    for (int64_t b = 0; b < batches; ++b) {
      for (int64_t g = 0; g < groups; ++g) {
        AddRowTimesMatrix(pixel + b * input_features + g * group_stride, matrix + g * width, depth,
                          width, features, sum + b * features + g * width);
      }
    }
  };
  ForEachIndex(Pick(kernel.shape().dims(), labels.kernel_spatial), [&](DimSpan tap) {
    T* sum = sums.data();
    ForEachIndex(output_dims, [&](DimSpan output) {
      if (const auto pixel = PixelUnder(convolution.window(), input_dims, output, tap)) {
        add_pixel(pixels.data() + *pixel * pixel_size, sum);
      }
      sum += batches * features;
    });
    matrix += depth * features;
  });

  const Dims order = Join(labels.output_spatial, Dims{labels.output_batch, labels.output_feature});
  return Untranspose(Narrow(sums, Shape::Array(type, Pick(shape.dims(), order))), order);
}

bool AnyType(const Instruction& instruction, bool (*is)(ElementType)) {
  return is(instruction.shape().type()) ||
         std::ranges::any_of(instruction.operands(), [&](const Instruction* operand) {
           return is(operand->shape().type());
         });
}

Literal Rounded(const Literal& operand, const DotAlgorithm& algorithm) {
  Literal rounded = Convert(operand, algorithm.operand_type);
  if (!algorithm.rounds_to_tf32) return rounded;
  const Reader reader(rounded);
  const Writer writer(rounded);
  for (int64_t i = 0; i < rounded.size(); ++i) {
    writer.Set(i, ReducePrecision(rounded.type(), reader[i], DotAlgorithm::kTf32ExponentBits,
                                  DotAlgorithm::kTf32MantissaBits));
  }
  return rounded;
}

// One of the two products, summed in one of the wide types, with a result of the type that is last.
using ProductIn = Literal (*)(const Instruction&, const Literal&, const Literal&, ElementType);

Literal Contract(const Instruction& product, const Literal& left, const Literal& right,
                 ProductIn complex, ProductIn real, ProductIn integer) {
  const ElementType type = product.shape().type();
  if (const std::optional<DotAlgorithm> algorithm = DotAlgorithmOf(product).value()) {
    return Convert(
        real(product, Rounded(left, *algorithm), Rounded(right, *algorithm), algorithm->sum_type),
        type);
  }
  if (AnyType(product, IsComplex)) return complex(product, left, right, type);
  return (AnyType(product, IsFloat) ? real : integer)(product, left, right, type);
}

}  // namespace

Literal Dot(const Instruction& dot, const Literal& lhs, const Literal& rhs) {
  return Contract(dot, lhs, rhs, DotIn<Complex>, DotIn<double>, DotIn<uint64_t>);
}

Literal Convolution(const Instruction& convolution, const Literal& input, const Literal& kernel) {
  return Contract(convolution, input, kernel, ConvolutionIn<Complex>, ConvolutionIn<double>,
                  ConvolutionIn<uint64_t>);
}

}  // namespace hlokit::eval
