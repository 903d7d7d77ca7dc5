#include "emitters/scalar/complex_math.h"

#include <cmath>
#include <numbers>

#include "emitters/ir/builder.h"
#include "emitters/scalar/real_math.h"

namespace hlokit {
namespace {

struct Complex {
  Value re;
  Value im;
};

Complex Split(Value z) {
  const Value re = RealPart(z);
  return {re, ImaginaryPart(z)};
}

Complex Real(Value x, double number) { return {x.Real(number), x.Real(0)}; }
Complex Choose(Value condition, Complex a, Complex b) {
  return {Select(condition, a.re, b.re), Select(condition, a.im, b.im)};
}
Complex operator-(Complex z) { return {-z.re, -z.im}; }
Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
Complex operator*(Complex a, Complex b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
Complex TimesI(Complex z) { return {-z.im, z.re}; }
Complex OverI(Complex z) { return {z.im, -z.re}; }
Complex Conjugate(Complex z) { return {z.re, -z.im}; }
Complex Plus(Complex z, double number) { return {z.re + number, z.im}; }
Complex Times(Complex z, double number) { return {z.re * number, z.im * number}; }

Value HasNan(Complex z) { return IsNan(z.re) | IsNan(z.im); }
Value IsZero(Complex z) { return Equal(z.re, 0.0) & Equal(z.im, 0.0); }
Complex NanWhere(Value condition, Complex z) {
  return Choose(condition, {z.re.Real(NAN), z.re.Real(NAN)}, z);
}
Value Modulus(Complex z) {
  return Select(HasNan(z), z.re.Real(NAN), Libdevice("hypot", z.re, z.im));
}

// Smith's method, which does not overflow early; then the zeros and infinities of C's Annex G.
Complex Divide(Complex a, Complex b) {
  const Value tall = Abs(b.re) < Abs(b.im);
  const Complex top = Choose(tall, OverI(a), a);
  const Complex bottom = Choose(tall, OverI(b), b);
  const Value ratio = bottom.im / bottom.re;
  const Value scale = bottom.re + bottom.im * ratio;
  const Complex quotient = {(top.re + top.im * ratio) / scale, (top.im - top.re * ratio) / scale};

  const auto is_infinite = [](Complex z) { return IsInfinite(z.re) | IsInfinite(z.im); };
  const auto is_finite = [](Complex z) { return IsFinite(z.re) & IsFinite(z.im); };
  const auto unit = [](Value x) { return CopySign(Cast(IsInfinite(x), x.type()), x); };
  const auto times = [](Complex z, Value factor) { return Complex{z.re * factor, z.im * factor}; };
  const Value infinity = a.re.Real(INFINITY);
  Complex edge = quotient;
  edge = Choose(is_finite(a) & is_infinite(b),
                times(a * Conjugate({unit(b.re), unit(b.im)}), a.re.Real(0)), edge);
  edge = Choose(is_infinite(a) & is_finite(b),
                times(Complex{unit(a.re), unit(a.im)} * Conjugate(b), infinity), edge);
  edge = Choose(IsZero(b), times(a, CopySign(infinity, b.re)), edge);
  return Choose(IsNan(quotient.re) & IsNan(quotient.im), edge, quotient);
}

// Scaling by e^(x/2) twice reaches results whose e^x alone would overflow.
Complex Exp(Complex z) {
  const Value whole = Libdevice("exp", z.re);
  const Value half = Libdevice("exp", z.re * 0.5);
  const auto scaled = [&](Value factor) {
    return Select(IsInfinite(whole), half * factor * half, whole * factor);
  };
  return {scaled(Libdevice("cos", z.im)),
          Select(Equal(z.im, 0.0), z.im, scaled(Libdevice("sin", z.im)))};
}

// Re(e^(x+iy)) - 1 = expm1(x) cos y - 2 sin^2(y/2), which does not cancel near zero.
Complex Expm1(Complex z) {
  const Complex far = Plus(Exp(z), -1);
  const Value half_sine = Libdevice("sin", z.im * 0.5);
  const Value near =
      Libdevice("expm1", z.re) * Libdevice("cos", z.im) - half_sine * half_sine * 2.0;
  return {Select(Abs(z.re) < 1.0, near, far.re), far.im};
}

// log|z| = log(large) + log1p((small/large)^2) / 2, which does not overflow.
Complex Log(Complex z) {
  const Value large = Max(Abs(z.re), Abs(z.im));
  const Value small = Min(Abs(z.re), Abs(z.im));
  const Value ratio = Select(Equal(small, large), large.Real(1), small / large);
  return {Libdevice("log", large) + Libdevice("log1p", ratio * ratio) * 0.5,
          Libdevice("atan2", z.im, z.re)};
}

// |1+z|^2 = 1 + (2x + x^2 + y^2), and log1p takes the bracket without adding the 1.
Complex Log1p(Complex z) {
  const Complex far = Log(Plus(z, 1));
  const Value near = Libdevice("log1p", z.re * (z.re + 2.0) + z.im * z.im) * 0.5;
  return {Select(Max(Abs(z.re), Abs(z.im)) < 0.5, near, far.re), far.im};
}

// The root whose imaginary part has the sign of z's, even if that is -0. Scaling by an even power
// of two keeps |x| + |z| from overflowing or losing bits.
Complex SignedSqrt(Complex z) {
  const Value is_large = Max(Abs(z.re), Abs(z.im)) > 1.0;
  const Value scale = Select(is_large, z.re.Real(0x1p-2), z.re.Real(0x1p54));
  const Value sum = Abs(z.re) * scale + Libdevice("hypot", z.re * scale, z.im * scale);
  const Value root = Sqrt(sum * 0.5) * Select(is_large, z.re.Real(2), z.re.Real(0x1p-27));
  const Value other =
      Select(IsInfinite(z.im) | Equal(z.im, 0.0), Abs(z.im), Abs(z.im) / (root * 2.0));
  const Value is_right = z.re >= 0.0;
  return {Select(is_right, root, other), CopySign(Select(is_right, other, root), z.im)};
}

// Adding 0 turns -0 into +0: in XLA, the root on the negative axis is +i whatever the zero's sign.
Complex Sqrt(Complex z) { return NanWhere(HasNan(z), SignedSqrt({z.re, z.im + 0.0})); }

Complex Cos(Complex z) {
  return {Libdevice("cos", z.re) * Libdevice("cosh", z.im),
          -(Libdevice("sin", z.re) * Libdevice("sinh", z.im))};
}

Complex Sin(Complex z) {
  return {Libdevice("sin", z.re) * Libdevice("cosh", z.im),
          Libdevice("cos", z.re) * Libdevice("sinh", z.im)};
}

// tanh(x+iy) = (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y). Far out, where that would
// overflow, the real part is 1 to the last bit.
Complex Tanh(Complex z) {
  const Value sinh = Libdevice("sinh", z.re);
  const Value cos = Libdevice("cos", z.im);
  const Value sin_cos = Libdevice("sin", z.im) * cos;
  const Value denominator = sinh * sinh + cos * cos;
  const Complex near = {sinh * Libdevice("cosh", z.re) / denominator,
                        Select(Equal(z.im, 0.0), z.im, sin_cos / denominator)};
  const Value tail = sin_cos * 4.0 * Libdevice("exp", Abs(z.re) * -2.0);
  const Complex far = {CopySign(z.re.Real(1), z.re), Select(IsInfinite(z.re), z.re.Real(0), tail)};
  return Choose(IsInfinite(z.re) | ((Abs(z.re) > 20.0) & IsFinite(z.im)), far, near);
}

Complex Power(Complex base, Complex exponent) {
  const Complex logarithm = exponent * Log(base);
  const Value magnitude = Libdevice("exp", logarithm.re);
  Complex result = {magnitude * Libdevice("cos", logarithm.im),
                    magnitude * Libdevice("sin", logarithm.im)};
  const auto equals = [](Complex z, double number) {
    return Equal(z.re, number) & Equal(z.im, 0.0);
  };
  const Value is_positive = Equal(exponent.im, 0.0) & (exponent.re > 0.0);
  const Value is_negative = Equal(exponent.im, 0.0) & (exponent.re < 0.0);
  const Value is_infinite = equals(base, INFINITY);
  result =
      Choose((IsZero(base) & is_positive) | (is_infinite & is_negative), Real(base.re, 0), result);
  result = Choose(is_infinite & is_positive, base, result);
  return Choose(IsZero(exponent) | equals(base, 1), Real(base.re, 1), result);
}

// The inverse functions are Kahan's, from "Branch Cuts for Complex Elementary Functions".
Complex Asin(Complex z) {
  const Complex below = SignedSqrt(Plus(-z, 1));
  const Complex above = SignedSqrt(Plus(z, 1));
  return {Libdevice("atan2", z.re, (below * above).re),
          Libdevice("asinh", (Conjugate(below) * above).im)};
}

Complex Acos(Complex z) {
  const Complex below = SignedSqrt(Plus(-z, 1));
  const Complex above = SignedSqrt(Plus(z, 1));
  return {Libdevice("atan2", below.re, above.re) * 2.0,
          Libdevice("asinh", (Conjugate(above) * below).im)};
}

Complex Acosh(Complex z) {
  const Complex below = SignedSqrt(Plus(z, -1));
  const Complex above = SignedSqrt(Plus(z, 1));
  return {Libdevice("asinh", (Conjugate(below) * above).re),
          Libdevice("atan2", below.im, above.re) * 2.0};
}

Complex Atanh(Complex z) {
  const Complex above = Log1p(z);
  const Complex twice = above - Log1p(-z);
  return {twice.re * 0.5, twice.im * 0.5};
}

// atan2(y, x) = -i log((x + iy) / sqrt(x^2 + y^2))
Complex Atan2(Complex y, Complex x) {
  const Complex radius = Sqrt(x * x + y * y);
  return OverI(Log(Divide(x + TimesI(y), radius)));
}

Complex Sign(Complex z) {
  const Value modulus = Modulus(z);
  return Choose(IsZero(z), Real(z.re, 0), {z.re / modulus, z.im / modulus});
}

Complex Evaluate(Op op, Complex a, Complex b) {
  const Complex one = Real(a.re, 1);
  switch (op) {
    case Op::kAcos:
      return Acos(a);
    case Op::kAcosh:
      return Acosh(a);
    case Op::kAdd:
      return a + b;
    case Op::kAsin:
      return Asin(a);
    case Op::kAsinh:
      return OverI(Asin(TimesI(a)));
    case Op::kAtan2:
      return Atan2(a, b);
    case Op::kAtanh:
      return Atanh(a);
    case Op::kCbrt:
      return Power(a, Real(a.re, 1.0 / 3));
    case Op::kCosh:
      return Cos(TimesI(a));
    case Op::kCosine:
      return Cos(a);
    case Op::kDivide:
      return Divide(a, b);
    case Op::kExp2:
      return Exp(Times(a, std::numbers::ln2));
    case Op::kExponential:
      return Exp(a);
    case Op::kExponentialMinusOne:
      return Expm1(a);
    case Op::kLog:
      return Log(a);
    case Op::kLog2:
      return Times(Log(a), std::numbers::log2e);
    case Op::kLogPlusOne:
      return Log1p(a);
    case Op::kLogistic:
      return Divide(one, Plus(Exp(-a), 1));
    case Op::kMaximum:
      return Choose(a.re >= b.re, a, b);
    case Op::kMinimum:
      return Choose(a.re <= b.re, a, b);
    case Op::kMultiply:
      return a * b;
    case Op::kNegate:
      return -a;
    case Op::kPower:
      return Power(a, b);
    case Op::kRsqrt:
      return Divide(one, SignedSqrt(a));
    case Op::kSign:
      return Sign(a);
    case Op::kSine:
      return Sin(a);
    case Op::kSinh:
      return OverI(Sin(TimesI(a)));
    case Op::kSqrt:
      return Sqrt(a);
    case Op::kSubtract:
      return a - b;
    case Op::kTan:
      return OverI(Tanh(TimesI(a)));
    case Op::kTanh:
      return Tanh(a);
    default:
      return {};
  }
}

}  // namespace

Value ComplexOp(Op op, Value a, Value b) {
  if (op == Op::kReal) return RealPart(a);
  if (op == Op::kImag) return ImaginaryPart(a);
  const Complex first = Split(a);
  if (op == Op::kAbs) return Modulus(first);
  const Complex result = Evaluate(op, first, b.is_null() ? Complex() : Split(b));
  return result.re.is_null() ? Value() : MakeComplex(result.re, result.im);
}

}  // namespace hlokit
