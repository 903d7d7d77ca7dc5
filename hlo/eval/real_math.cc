#include "hlo/eval/real_math.h"

#include <cmath>

#include "hlo/ir/float_format.h"

namespace hlokit::eval {
namespace {

// IEEE 754-2019's maximum and minimum: NaN wins, and -0 is less than +0.
double Maximum(double a, double b) {
  if (a == b) return std::signbit(a) ? b : a;
  return std::isnan(a) || a > b ? a : b;
}

double Minimum(double a, double b) {
  if (a == b) return std::signbit(a) ? a : b;
  return std::isnan(a) || a < b ? a : b;
}

}  // namespace

RealFunction RealFunctionOf(Op op) {
  switch (op) {
    case Op::kAbs:
      return [](double a, double) { return std::fabs(a); };
    case Op::kAcos:
      return [](double a, double) { return std::acos(a); };
    case Op::kAcosh:
      return [](double a, double) { return std::acosh(a); };
    case Op::kAsin:
      return [](double a, double) { return std::asin(a); };
    case Op::kAsinh:
      return [](double a, double) { return std::asinh(a); };
    case Op::kAtanh:
      return [](double a, double) { return std::atanh(a); };
    case Op::kCbrt:
      return [](double a, double) { return std::cbrt(a); };
    case Op::kCeil:
      return [](double a, double) { return std::ceil(a); };
    case Op::kCosh:
      return [](double a, double) { return std::cosh(a); };
    case Op::kCosine:
      return [](double a, double) { return std::cos(a); };
    case Op::kErf:
      return [](double a, double) { return std::erf(a); };
    case Op::kExp2:
      return [](double a, double) { return std::exp2(a); };
    case Op::kExponential:
      return [](double a, double) { return std::exp(a); };
    case Op::kExponentialMinusOne:
      return [](double a, double) { return std::expm1(a); };
    case Op::kFloor:
      return [](double a, double) { return std::floor(a); };
    case Op::kImag:
      return [](double, double) { return 0.0; };
    case Op::kLog:
      return [](double a, double) { return std::log(a); };
    case Op::kLog2:
      return [](double a, double) { return std::log2(a); };
    case Op::kLogPlusOne:
      return [](double a, double) { return std::log1p(a); };
    case Op::kLogistic:
      return [](double a, double) {
        return a < 0 ? std::exp(a) / (1 + std::exp(a)) : 1 / (1 + std::exp(-a));
      };
    case Op::kNegate:
      return [](double a, double) { return -a; };
    case Op::kReal:
      return [](double a, double) { return a; };
    case Op::kRoundNearestAfz:
      return [](double a, double) { return std::round(a); };
    case Op::kRoundNearestEven:
      return [](double a, double) { return roundeven(a); };
    case Op::kRsqrt:
      return [](double a, double) { return 1 / std::sqrt(a); };
    case Op::kSign:
      return [](double a, double) { return a == 0 || std::isnan(a) ? a : std::copysign(1.0, a); };
    case Op::kSine:
      return [](double a, double) { return std::sin(a); };
    case Op::kSinh:
      return [](double a, double) { return std::sinh(a); };
    case Op::kSqrt:
      return [](double a, double) { return std::sqrt(a); };
    case Op::kTan:
      return [](double a, double) { return std::tan(a); };
    case Op::kTanh:
      return [](double a, double) { return std::tanh(a); };
    case Op::kAdd:
      return [](double a, double b) { return a + b; };
    case Op::kAtan2:
      return [](double a, double b) { return std::atan2(a, b); };
    case Op::kDivide:
      return [](double a, double b) { return a / b; };
    case Op::kMaximum:
      return Maximum;
    case Op::kMinimum:
      return Minimum;
    case Op::kMultiply:
      return [](double a, double b) { return a * b; };
    case Op::kPower:
      // Unlike in C, these two cases hold for a signalling NaN too.
      return [](double a, double b) { return a == 1 || b == 0 ? 1 : std::pow(a, b); };
    case Op::kRemainder:
      return [](double a, double b) { return std::fmod(a, b); };
    case Op::kSubtract:
      return [](double a, double b) { return a - b; };
    default:
      return nullptr;
  }
}

Scalar ReducePrecision(ElementType type, Scalar x, int64_t exponent_bits, int64_t mantissa_bits) {
  const double value = ToReal(type, x);
  if (!std::isfinite(value)) return x;

  // Ties go to the even bit pattern, so this works on bits: those of a standard type that has the
  // subnormals of `type`, or else of f32.
  ElementType wide = type == ElementType::kF64 ? type : ElementType::kF32;
  if (type == ElementType::kF16 || type == ElementType::kF8E5M2) wide = ElementType::kF16;
  const FloatFormat& format = FormatOf(wide);
  uint64_t bits = FromReal(wide, value).low;
  if (mantissa_bits < format.mantissa_bits) {
    const uint64_t last_kept = uint64_t{1} << (format.mantissa_bits - mantissa_bits);
    bits += last_kept / 2 - ((bits & last_kept) != 0 ? 0 : 1);
    bits &= ~(last_kept - 1);
  }
  double rounded = ToReal(wide, {bits});
  if (exponent_bits < format.exponent_bits) {
    const int bias = (1 << (exponent_bits - 1)) - 1;
    if (std::fabs(rounded) >= std::ldexp(1.0, bias + 1)) rounded = std::copysign(HUGE_VAL, value);
    if (std::fabs(rounded) < std::ldexp(1.0, 1 - bias)) rounded = std::copysign(0.0, value);
  }
  return FromReal(type, rounded);
}

}  // namespace hlokit::eval
