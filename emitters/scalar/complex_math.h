#ifndef HLOKIT_EMITTERS_SCALAR_COMPLEX_MATH_H_
#define HLOKIT_EMITTERS_SCALAR_COMPLEX_MATH_H_

#include "emitters/ir/value.h"
#include "hlo/ir/op.h"

namespace hlokit {

// An elementwise op of one or two operands, on c64 or c128. Null if complex numbers do not have it.
Value ComplexOp(Op op, Value a, Value b = {});

}  // namespace hlokit

#endif  // HLOKIT_EMITTERS_SCALAR_COMPLEX_MATH_H_
