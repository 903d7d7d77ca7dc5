#ifndef HLOKIT_EMITTERS_SCALAR_INTEGER_MATH_H_
#define HLOKIT_EMITTERS_SCALAR_INTEGER_MATH_H_

#include "emitters/ir/value.h"
#include "hlo/ir/op.h"

namespace hlokit {

// An elementwise op of one or two operands, on integers or pred, defined for all values as in XLA.
// Null if integers do not have it.
Value IntegerOp(Op op, Value a, Value b = {});

}  // namespace hlokit

#endif  // HLOKIT_EMITTERS_SCALAR_INTEGER_MATH_H_
