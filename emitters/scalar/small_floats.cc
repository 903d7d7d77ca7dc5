#include "emitters/scalar/small_floats.h"

#include <cmath>

#include "emitters/ir/builder.h"
#include "emitters/scalar/real_math.h"
#include "hlo/ir/float_format.h"

namespace hlokit {
namespace {

using enum ElementType;
using enum FloatFormat::Specials;

// Bit patterns of a format.
struct Patterns {
  explicit Patterns(ElementType type)
      : sign(int64_t{1} << (FormatOf(type).exponent_bits + FormatOf(type).mantissa_bits)),
        nan(static_cast<int64_t>(EncodeFloat(type, NAN))),
        overflow(static_cast<int64_t>(EncodeFloat(type, INFINITY))),
        largest(FormatOf(type).specials == kFiniteOnly ? overflow : overflow - 1) {}

  int64_t sign;
  int64_t nan;
  // What a positive value that is too large becomes. Unless it saturates, it follows the largest.
  int64_t overflow;
  int64_t largest;
};

bool HasNativeConversion(const Builder& builder, ElementType type) {
  return builder.sm() >= 89 && (type == kF8E4M3FN || type == kF8E5M2);
}

// The instruction saturates, and HLO's convert overflows.
Value EncodeNatively(Value x, ElementType type) {
  const Patterns patterns(type);
  const char* name = type == kF8E5M2 ? "llvm.nvvm.ff.to.e5m2x2.rn" : "llvm.nvvm.ff.to.e4m3x2.rn";
  const Value pair = x.builder().Intrinsic(name, kU16, {x.Real(0), x});
  const double largest = DecodeFloat(type, patterns.largest);
  const double tie = largest + (largest - DecodeFloat(type, patterns.largest - 1)) / 2;
  const Value overflows = patterns.largest % 2 == 0 ? Abs(x) > tie : Abs(x) >= tie;
  return Bitcast(Cast(Select(overflows, pair + 1, pair), kU8), type);
}

// The pattern of |x| if the exponent had no upper limit.
Value RoundMagnitude(Value x, const FloatFormat& to) {
  const FloatFormat& from = FormatOf(x.type());
  const int dropped = from.mantissa_bits - to.mantissa_bits;
  const Value magnitude = Abs(x);
  const Value bits = AsUnsigned(magnitude);
  // Ties go to even. Without a mantissa the significand is 1, which is odd.
  const Value odd = to.mantissa_bits == 0 ? bits.Integer(1) : (bits >> dropped) & 1;
  const Value normal = ((bits + odd + ((int64_t{1} << (dropped - 1)) - 1)) >> dropped) -
                       (int64_t{from.bias - to.bias} << to.mantissa_bits);
  // Adding a number whose last bit is the least subnormal makes the hardware round to that.
  const Value pivot = x.Real(std::ldexp(1.0, 1 - to.bias + dropped));
  const Value subnormal = AsUnsigned(magnitude + pivot) - AsUnsigned(pivot);
  return Select(magnitude < std::ldexp(1.0, 1 - to.bias), subnormal, normal);
}

}  // namespace

Value DecodeSmallFloat(Value narrow) {
  Builder& builder = narrow.builder();
  const ElementType type = narrow.type();
  if (HasNativeConversion(builder, type)) return Cast(builder.WidenFp8(narrow), kF32);
  if (type == kF8E5M2) return Cast(Bitcast(Cast(AsUnsigned(narrow), kU16) << 8, kF16), kF32);

  const FloatFormat& format = FormatOf(type);
  const FloatFormat& f32 = FormatOf(kF32);
  const Patterns patterns(type);
  const Value bits = Cast(AsUnsigned(narrow), kU32);
  const Value magnitude = bits & (patterns.sign - 1);
  // In an f32's place, the bits are the right number but for the bias, subnormals included.
  Value x = Bitcast(magnitude << (f32.mantissa_bits - format.mantissa_bits), kF32);
  if (format.has_sign) {
    x = x * std::ldexp(1.0, f32.bias - format.bias);
  } else {
    x = Select(Equal(bits, 0), x.Real(DecodeFloat(type, 0)), x);
  }
  if (format.specials == kNanNegativeZero) {
    x = Select(Equal(bits, patterns.nan), x.Real(NAN), x);
  } else if (format.specials != kFiniteOnly) {
    x = Select(magnitude > patterns.largest, x.Real(NAN), x);
    if (format.specials == kIeee) {
      x = Select(Equal(magnitude, patterns.overflow), x.Real(INFINITY), x);
    }
  }
  if (!format.has_sign) return x;
  return Bitcast(AsUnsigned(x) | (bits & patterns.sign) << (32 - BitWidth(type)), kF32);
}

Value EncodeSmallFloat(Value wide, ElementType type) {
  if (wide.type() == kF32 && HasNativeConversion(wide.builder(), type)) {
    return EncodeNatively(wide, type);
  }
  const FloatFormat& format = FormatOf(type);
  const Patterns patterns(type);
  const Value rounded = RoundMagnitude(wide, format);
  const Value magnitude = Cast(Min(rounded, rounded.Integer(patterns.overflow)), kU32);
  const Value nan = magnitude.Integer(patterns.nan);
  const Value top = Cast(AsUnsigned(wide) >> (BitWidth(wide.type()) - BitWidth(type)), kU32);
  const Value sign = top & patterns.sign;

  Value bits;
  if (!format.has_sign) {
    bits = Select(wide > 0.0, magnitude, nan);
  } else if (format.specials == kNanNegativeZero) {
    // A NaN has overflowed, and the overflow's pattern is the NaN whatever the sign.
    bits = Select(Equal(magnitude, 0), magnitude, magnitude | sign);
  } else if (format.specials == kFiniteOnly) {
    bits = Select(IsNan(wide), nan, magnitude | sign);
  } else {
    bits = Select(IsNan(wide), nan, magnitude) | sign;
  }
  return Bitcast(Cast(bits, UnsignedType(BitWidth(type))), type);
}

}  // namespace hlokit
