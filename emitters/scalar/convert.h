#ifndef HLOKIT_EMITTERS_SCALAR_CONVERT_H_
#define HLOKIT_EMITTERS_SCALAR_CONVERT_H_

#include <cstdint>

#include "emitters/ir/value.h"

namespace hlokit {

// HLO's convert. Floats round to nearest; to an integer they truncate and saturate, and NaN is 0.
Value Convert(Value x, ElementType type);

// A float narrower than f32 as an f32, and any other value as it is.
Value Widen(Value x);

// Rounds the float `x` away from zero if its fraction exceeds `random`, as a fraction of its range.
Value StochasticConvert(Value x, Value random, ElementType type);

Value ReducePrecision(Value x, int64_t exponent_bits, int64_t mantissa_bits);

}  // namespace hlokit

#endif  // HLOKIT_EMITTERS_SCALAR_CONVERT_H_
