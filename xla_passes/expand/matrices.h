#ifndef HLOKIT_XLA_PASSES_EXPAND_MATRICES_H_
#define HLOKIT_XLA_PASSES_EXPAND_MATRICES_H_

// What the factorization and the solve share. Matrices are [batch, row, column].

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "hlo/builder/builder.h"

namespace hlokit::expand {

using namespace build;  // NOLINT(google-build-using-namespace): expansions are written in it.
using build::Value;
using build::Values;

inline constexpr int64_t kRow = 1;
inline constexpr int64_t kColumn = 2;

// A matrix up to this size is handled in straight-line code, and a larger one in a loop over blocks
// of this size. That code grows with the cube of it, and the loop's launches with its inverse.
inline constexpr int64_t kBlockSize = 8;

// `x` with one batch dimension, in the type to compute in, and the way back.
Value ToMatrices(Value x);
Value FromMatrices(Value matrices, const Shape& shape);

Value Transposed(Value matrices);
// One element of each matrix, as [batch].
Value Entry(Value matrices, int64_t row, int64_t column);
// Appends zeros along `dimension`, up to a whole number of blocks.
Value PadToBlocks(Value matrices, int64_t dimension);
// Zeros from `start` on, along `dimension`.
Value KeepBefore(Value matrices, int64_t dimension, Value start);
// The product of `a` and `b`, which sums over the columns of `a` and dimension `summed` of `b`.
Value Multiply(Value a, Value b, int64_t summed);

// The x with sum over k <= i of coefficient(i, k) x[k] = b[i]. Each b[i] is [batch] or [batch, m],
// and each coefficient [batch]. With `unit_diagonal`, coefficient(i, i) is taken to be 1.
Values Substitute(absl::FunctionRef<Value(int64_t i, int64_t k)> coefficient, Values b,
                  bool unit_diagonal = false);

}  // namespace hlokit::expand

#endif  // HLOKIT_XLA_PASSES_EXPAND_MATRICES_H_
