#include "emitters/scalar/convert.h"

#include <cmath>

#include "emitters/ir/builder.h"
#include "emitters/scalar/real_math.h"
#include "emitters/scalar/small_floats.h"
#include "hlo/ir/float_format.h"

namespace hlokit {
namespace {

using enum ElementType;

// Needs: f32 or f64.
Value ToInteger(Value x, ElementType type) {
  const int bits = BitWidth(type);
  const bool is_signed = IsSignedInteger(type);
  if (bits >= 32) {
    return x.builder().Intrinsic(is_signed ? "llvm.fptosi.sat" : "llvm.fptoui.sat", type, {x});
  }
  const Value whole = ToInteger(x, kS32);
  const int64_t least = is_signed ? -(int64_t{1} << (bits - 1)) : 0;
  return Cast(
      Min(Max(whole, whole.Integer(least)), whole.Integer(least + (int64_t{1} << bits) - 1)), type);
}

}  // namespace

Value Widen(Value x) {
  if (!IsFloat(x.type()) || BitWidth(x.type()) >= 32) return x;
  return IsNativeFloat(x.type()) ? Cast(x, kF32) : DecodeSmallFloat(x);
}

Value Convert(Value x, ElementType type) {
  const ElementType from = x.type();
  if (from == type) return x;
  if (IsComplex(type)) {
    const ElementType part = ComponentType(type);
    const Value real = Convert(x, part);
    return MakeComplex(real,
                       IsComplex(from) ? Convert(ImaginaryPart(x), part) : x.builder().Zero(part));
  }
  if (IsComplex(from)) return Convert(RealPart(x), type);
  if (type == kPred) return NotEqual(Widen(x), 0);
  if (!IsFloat(from)) {
    if (IsInteger(type)) return Cast(x, type);
    if (BitWidth(from) < 32) x = Cast(x, kS32);
    return Convert(Cast(x, type == kF64 ? kF64 : kF32), type);
  }
  x = Widen(x);
  if (IsInteger(type)) return ToInteger(x, type);
  return IsNativeFloat(type) ? Cast(x, type) : EncodeSmallFloat(x, type);
}

Value StochasticConvert(Value x, Value random, ElementType type) {
  x = Widen(x);
  const Value whole = Floor(Abs(x));
  const Value threshold = ToInteger((Abs(x) - whole) * std::ldexp(1.0, BitWidth(random.type())),
                                    UnsignedType(BitWidth(random.type())));
  return ToInteger(CopySign(Select(AsUnsigned(random) < threshold, whole + 1.0, whole), x), type);
}

Value ReducePrecision(Value x, int64_t exponent_bits, int64_t mantissa_bits) {
  // This works on the bits of a standard type that has the subnormals of x's.
  const Value original = Widen(x);
  const bool like_f16 = x.type() == kF16 || x.type() == kF8E5M2;
  Value rounded = like_f16 ? Convert(x, kF16) : original;
  const FloatFormat& format = FormatOf(rounded.type());
  if (mantissa_bits < format.mantissa_bits) {
    const int64_t dropped = format.mantissa_bits - mantissa_bits;
    const Value bits = AsUnsigned(rounded);
    const Value nudged = bits + ((bits >> dropped) & 1) + ((int64_t{1} << (dropped - 1)) - 1);
    rounded = Bitcast(nudged & -(int64_t{1} << dropped), rounded.type());
  }
  rounded = Widen(rounded);
  if (exponent_bits < format.exponent_bits) {
    const int bias = (1 << (exponent_bits - 1)) - 1;
    Value magnitude = Abs(rounded);
    magnitude = Select(magnitude >= std::ldexp(1.0, bias + 1), magnitude.Real(INFINITY), magnitude);
    magnitude = Select(magnitude < std::ldexp(1.0, 1 - bias), magnitude.Real(0), magnitude);
    rounded = CopySign(magnitude, original);
  }
  return Select(IsFinite(original), Convert(rounded, x.type()), x);
}

}  // namespace hlokit
