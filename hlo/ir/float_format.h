#ifndef HLOKIT_HLO_IR_FLOAT_FORMAT_H_
#define HLOKIT_HLO_IR_FLOAT_FORMAT_H_

#include <cstdint>

#include "hlo/ir/element_type.h"

namespace hlokit {

// How a floating-point type lays out its bits.
struct FloatFormat {
  enum class Specials : uint8_t {
    kIeee,             // The largest exponent holds the infinities and NaNs.
    kNanAllOnes,       // No infinity; NaN has every exponent and mantissa bit set.
    kNanNegativeZero,  // No infinity and no -0, whose pattern is the only NaN.
    kFiniteOnly,       // Neither infinity nor NaN.
  };

  int exponent_bits;
  int mantissa_bits;
  int bias;
  Specials specials;
  // False for f8e8m0fnu, which has no sign, no zero and no subnormals.
  bool has_sign = true;
};

// Needs: IsFloat(type).
const FloatFormat& FormatOf(ElementType type);

// The exact value of the float whose pattern is in the low bits of `bits`.
double DecodeFloat(ElementType type, uint64_t bits);

// The pattern nearest to `value`, ties to even, with one rounding. Overflow and NaN go where
// XLA's `convert` sends them.
uint64_t EncodeFloat(ElementType type, double value);

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_FLOAT_FORMAT_H_
