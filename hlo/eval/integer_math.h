#ifndef HLOKIT_HLO_EVAL_INTEGER_MATH_H_
#define HLOKIT_HLO_EVAL_INTEGER_MATH_H_

#include <cstdint>

#include "hlo/eval/scalar.h"
#include "hlo/ir/op.h"

namespace hlokit::eval {

// Takes values of `type`; the caller wraps the result. A unary function ignores `b`.
using IntegerFunction = uint64_t (*)(IntegerType type, uint64_t a, uint64_t b);

// What `op` does to integers, or null if it takes none. Every function is total.
IntegerFunction IntegerFunctionOf(Op op);

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_INTEGER_MATH_H_
