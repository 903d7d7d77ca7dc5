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
#include "hlo/ir/dot_dims.h"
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
  const auto [lhs_batch, rhs_batch, lhs_contracted, rhs_contracted, lhs_free, rhs_free] =
      DotDims(dot);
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

// The group that the element of the left operand at `index` belongs to, if any.
std::optional<int64_t> GroupAt(const Dims& index, const RaggedDims& ragged, const Literal& sizes) {
  if (ragged.mode == RaggedDims::Mode::kBatch) return 0;
  const int64_t first = View::Of(sizes.shape().dims()).At(Pick(index, ragged.outer));
  int64_t rest = index[ragged.ragged];
  for (int64_t group = 0; group < sizes.shape().dims().back(); ++group) {
    const int64_t size = std::max<int64_t>(ReadIndex(sizes, first + group), 0);
    if (rest < size) return group;
    rest -= size;
  }
  return std::nullopt;
}

// Each element on the left is multiplied with one row of the right operand, which is brought into
// the order [group, batch, summed, free].
template <typename T>
Literal RaggedDotIn(const Instruction& dot, const Literal& lhs, const Literal& rhs,
                    const Literal& sizes) {
  const DotDims dims(dot);
  const RaggedDims ragged(dot);
  const Dims& chosen = dot.dims(Attr::kRhsGroupDims);
  const Literal rows =
      Transpose(rhs, Join(chosen, Join(dims.rhs_batch, dims.rhs_summed, dims.rhs_free)));
  const std::vector<T> left = Widen<T>(lhs);
  const std::vector<T> right = Widen<T>(rows);
  const View from = View::Of(rows.shape().dims());
  const View to = View::Of(dot.shape().dims());
  const int64_t width = rhs.shape().element_count(dims.rhs_free);
  std::vector<T> sums(dot.shape().element_count());
  const T* next = left.data();
  ForEachIndex(lhs.shape().dims(), [&](DimSpan at) {
    const T* element = next++;
    const Dims index(at.begin(), at.end());
    const std::optional<int64_t> group = GroupAt(index, ragged, sizes);
    if (!group) return;
    const Dims batch = Pick(index, dims.lhs_batch);
    const Dims row = Join(Dims(chosen.size(), *group), batch, Pick(index, dims.lhs_summed));
    const Dims sum = Join(Dims(ragged.mode == RaggedDims::Mode::kSummed ? 1 : 0, *group), batch,
                          Pick(index, dims.lhs_free));
    AddRowTimesMatrix(element, right.data() + from.At(row), 1, width, width,
                      sums.data() + to.At(sum));
  });
  return Narrow(sums, dot.shape());
}

// In f64.
Literal Scaled(const Literal& operand, const Literal& scale) {
  const Shape shape = operand.shape().WithType(ElementType::kF64);
  std::vector<double> values = Widen<double>(operand);
  if (scale.shape().rank() != shape.rank()) return Narrow(values, shape);
  const std::vector<double> factors = Widen<double>(scale);
  double* value = values.data();
  ForEachIndex(shape.dims(), [&](DimSpan index) {
    int64_t block = 0;
    for (int d = 0; d < shape.rank(); ++d) {
      block = block * scale.shape().dim(d) + index[d] / (shape.dim(d) / scale.shape().dim(d));
    }
    *value++ *= factors[block];
  });
  return Narrow(values, shape);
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

bool IsDouble(ElementType type) { return type == ElementType::kF64; }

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

Literal Dot(const Instruction& dot, const Literal& lhs, const Literal& rhs, bool sums_in_f32) {
  return Contract(dot, lhs, rhs, DotIn<Complex>,
                  sums_in_f32 && !AnyType(dot, IsDouble) ? DotIn<float> : DotIn<double>,
                  DotIn<uint64_t>);
}

Literal RaggedDot(const Instruction& dot, const Literal& lhs, const Literal& rhs,
                  const Literal& sizes) {
  if (AnyType(dot, IsComplex)) return RaggedDotIn<Complex>(dot, lhs, rhs, sizes);
  return (AnyType(dot, IsFloat) ? RaggedDotIn<double> : RaggedDotIn<uint64_t>)(dot, lhs, rhs,
                                                                               sizes);
}

Literal ScaledDot(const Instruction& dot, std::span<const Literal* const> operands) {
  return DotIn<double>(dot, Scaled(*operands[0], *operands[2]), Scaled(*operands[1], *operands[3]),
                       dot.shape().type());
}

Literal Convolution(const Instruction& convolution, const Literal& input, const Literal& kernel,
                    bool sums_in_f32) {
  return Contract(
      convolution, input, kernel, ConvolutionIn<Complex>,
      sums_in_f32 && !AnyType(convolution, IsDouble) ? ConvolutionIn<float> : ConvolutionIn<double>,
      ConvolutionIn<uint64_t>);
}

}  // namespace hlokit::eval
