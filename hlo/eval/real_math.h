#ifndef HLOKIT_HLO_EVAL_REAL_MATH_H_
#define HLOKIT_HLO_EVAL_REAL_MATH_H_

#include <cstdint>

#include "hlo/eval/scalar.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/op.h"

namespace hlokit::eval {

// A unary function ignores `b`.
using RealFunction = double (*)(double a, double b);

// What `op` does to floats, or null if it does not map floats to floats.
//
// One function serves every float type. f64 has more than twice f32's precision, so rounding its
// sum, product, quotient or root to f32 gives exactly the f32 operation's result; for the other
// functions it gives the nearest f32, or all but.
RealFunction RealFunctionOf(Op op);

// Rounds `x` to `mantissa_bits`, ties to even. If `exponent_bits` is fewer than the type has, what
// is then beyond their normal range becomes infinite or zero.
Scalar ReducePrecision(ElementType type, Scalar x, int64_t exponent_bits, int64_t mantissa_bits);

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_REAL_MATH_H_
