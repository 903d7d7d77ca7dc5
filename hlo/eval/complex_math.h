#ifndef HLOKIT_HLO_EVAL_COMPLEX_MATH_H_
#define HLOKIT_HLO_EVAL_COMPLEX_MATH_H_

#include "hlo/eval/scalar.h"
#include "hlo/ir/op.h"

namespace hlokit::eval {

// A unary function ignores `b`. A real result has a zero imaginary part.
using ComplexFunction = Complex (*)(Complex a, Complex b);

// What `op` does to complex numbers, or null if it takes none. Minimum and maximum go by real
// parts.
ComplexFunction ComplexFunctionOf(Op op);

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_COMPLEX_MATH_H_
