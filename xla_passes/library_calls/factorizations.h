#ifndef HLOKIT_XLA_PASSES_LIBRARY_CALLS_FACTORIZATIONS_H_
#define HLOKIT_XLA_PASSES_LIBRARY_CALLS_FACTORIZATIONS_H_

#include "xla_passes/expand/matrices.h"

namespace hlokit::expand {

// Dense factorizations with LAPACK's conventions, on matrices of [batch, row, column] that are not
// empty. Each is a loop over the columns, or over rounds of Jacobi rotations, so its code has a
// fixed size.

struct LuFactors {
  Value packed;  // L below the diagonal, and U on and above it.
  Value pivots;  // s32 [batch, min(m, n)]: the row that was swapped with each, counted from 0.
};
LuFactors FactorLu(Value a);

// Q is the product of the reflections I - tau v v^H, where each v is 1 on the diagonal.
struct Reflections {
  Value packed;  // The vectors below the diagonal, and R on and above it.
  Value taus;    // [batch, count]
};
Reflections FactorQr(Value a);
// The first `columns` columns of Q.
Value MultiplyOut(const Reflections& q, int64_t columns);

struct Spectrum {
  Value values;   // Real, as [batch, n].
  Value vectors;  // One in each column.
};
// Of a Hermitian matrix, in ascending order.
Spectrum Eigenvectors(Value a);
// The singular values in descending order, and the right singular vectors.
Spectrum RightSingularVectors(Value a);

// What they share.

inline Value Adjoint(Value a) { return Conjugate(Transposed(a)); }

// The s32 position of each element of `x` along `dimension`.
inline Value Positions(Value x, int64_t dimension) {
  return Iota(x.computation(), ElementType::kS32, x.dims(), dimension);
}

// [batch, min(m, n)]
Value Diagonal(Value a);

}  // namespace hlokit::expand

#endif  // HLOKIT_XLA_PASSES_LIBRARY_CALLS_FACTORIZATIONS_H_
