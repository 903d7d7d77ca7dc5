#include "xla_passes/expand/matrices.h"

#include <string>

#include "support/arithmetic.h"

namespace hlokit::expand {

Value ToMatrices(Value x) {
  const int rank = x.rank();
  const Dims dims = {Product(std::span(x.dims()).first(rank - 2)), x.dim(rank - 2),
                     x.dim(rank - 1)};
  return Convert(Reshape(x, dims), WideType(x.type()));
}

Value FromMatrices(Value matrices, const Shape& shape) {
  return Reshape(Convert(matrices, shape.type()), shape.dims());
}

Value Transposed(Value matrices) { return Transpose(matrices, {0, kColumn, kRow}); }

Value Entry(Value matrices, int64_t row, int64_t column) {
  const Value entry = Slice(Slice(matrices, kRow, row, row + 1), kColumn, column, column + 1);
  return Reshape(entry, {matrices.dim(0)});
}

Value PadToBlocks(Value matrices, int64_t dimension) {
  const int64_t blocks = (matrices.dim(dimension) + kBlockSize - 1) / kBlockSize;
  return PadTo(matrices, dimension, blocks * kBlockSize);
}

Value KeepBefore(Value matrices, int64_t dimension, Value start) {
  const Value index = Iota(matrices.computation(), start.type(), matrices.dims(), dimension);
  return Select(Compare(index, "LT", start), matrices, 0);
}

Value Multiply(Value a, Value b, int64_t summed) {
  return Emit(a.computation(), Op::kDot, {a, b},
              {{Attr::kLhsBatchDims, Dims{0}},
               {Attr::kLhsContractingDims, Dims{kColumn}},
               {Attr::kRhsBatchDims, Dims{0}},
               {Attr::kRhsContractingDims, Dims{summed}},
               {Attr::kOperandPrecision, std::string("{highest,highest}")}},
              Shape::Scalar(a.type()));
}

Values Substitute(absl::FunctionRef<Value(int64_t i, int64_t k)> coefficient, Values b,
                  bool unit_diagonal) {
  for (int64_t i = 0; i < std::ssize(b); ++i) {
    const auto factor = [&](int64_t k) { return Broadcast(coefficient(i, k), b[i].dims(), {0}); };
    for (int64_t k = 0; k < i; ++k) b[i] = b[i] - b[k] * factor(k);
    if (!unit_diagonal) b[i] = b[i] / factor(i);
  }
  return b;
}

}  // namespace hlokit::expand
