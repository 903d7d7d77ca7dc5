#include "hlo/eval/complex_math.h"

#include <cmath>
#include <complex>
#include <limits>
#include <numbers>

namespace hlokit::eval {
namespace {

// C++ recovers an infinity or a zero from some operands with a NaN or an infinite angle. XLA mostly
// lets the textbook formula give NaN, so the functions where that shows are spelled out here.

constexpr Complex kNan(std::numeric_limits<double>::quiet_NaN(),
                       std::numeric_limits<double>::quiet_NaN());

bool HasNan(Complex z) { return std::isnan(z.real()) || std::isnan(z.imag()); }

double Abs(Complex z) { return HasNan(z) ? kNan.real() : std::abs(z); }

Complex Multiply(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

Complex Exponential(Complex z) { return std::isfinite(z.imag()) ? std::exp(z) : kNan; }

// Re(e^(x+iy)) - 1 = expm1(x) cos y - 2 sin^2(y/2), which does not cancel near zero.
Complex ExponentialMinusOne(Complex z) {
  if (!(std::fabs(z.real()) < 1)) return Exponential(z) - 1.0;
  const double half_sine = std::sin(z.imag() / 2);
  return {std::expm1(z.real()) * std::cos(z.imag()) - 2 * half_sine * half_sine,
          std::exp(z.real()) * std::sin(z.imag())};
}

Complex Log(Complex z) { return HasNan(z) ? kNan : std::log(z); }

// |1+z|^2 = 1 + (2x + x^2 + y^2), and log1p takes the bracket without adding the 1.
Complex LogPlusOne(Complex z) {
  if (!(Abs(z) < 0.5)) return Log(1.0 + z);
  return {std::log1p(2 * z.real() + std::norm(z)) / 2, std::atan2(z.imag(), 1 + z.real())};
}

// Adding 0 turns -0 into +0: on the negative axis the root is +i whatever the zero's sign.
Complex Sqrt(Complex z) { return HasNan(z) ? kNan : std::sqrt(Complex(z.real(), z.imag() + 0.0)); }

Complex Cosine(Complex z) {
  return {std::cos(z.real()) * std::cosh(z.imag()), -std::sin(z.real()) * std::sinh(z.imag())};
}

Complex Sine(Complex z) {
  return {std::sin(z.real()) * std::cosh(z.imag()), std::cos(z.real()) * std::sinh(z.imag())};
}

Complex Tan(Complex z) { return z.imag() == 0 && !std::isfinite(z.real()) ? kNan : std::tan(z); }

Complex Tanh(Complex z) { return z.real() == 0 && !std::isfinite(z.imag()) ? kNan : std::tanh(z); }

Complex Power(Complex base, Complex exponent) {
  if (exponent == 0.0 || base == 1.0) return 1.0;
  if (exponent.imag() == 0 && !HasNan(exponent)) {
    if (base == 0.0 && exponent.real() > 0) return 0.0;
    if (base == HUGE_VAL) return std::pow(HUGE_VAL, exponent.real());
  }
  const Complex logarithm = Multiply(exponent, Log(base));
  const double magnitude = std::exp(logarithm.real());
  return {magnitude * std::cos(logarithm.imag()), magnitude * std::sin(logarithm.imag())};
}

// atan2(y, x) = -i log((x + iy) / sqrt(x^2 + y^2))
Complex Atan2(Complex y, Complex x) {
  const Complex i(0, 1);
  const Complex radius = Sqrt(Multiply(x, x) + Multiply(y, y));
  return Multiply(-i, Log((x + Multiply(i, y)) / radius));
}

}  // namespace

ComplexFunction ComplexFunctionOf(Op op) {
  switch (op) {
    case Op::kAbs:
      return [](Complex a, Complex) { return Complex(Abs(a)); };
    case Op::kAcos:
      return [](Complex a, Complex) { return std::acos(a); };
    case Op::kAcosh:
      return [](Complex a, Complex) { return std::acosh(a); };
    case Op::kAsin:
      return [](Complex a, Complex) { return std::asin(a); };
    case Op::kAsinh:
      return [](Complex a, Complex) { return std::asinh(a); };
    case Op::kAtanh:
      return [](Complex a, Complex) { return std::atanh(a); };
    case Op::kCbrt:
      return [](Complex a, Complex) { return Power(a, 1.0 / 3); };
    case Op::kCosh:
      return [](Complex a, Complex) { return std::cosh(a); };
    case Op::kCosine:
      return [](Complex a, Complex) { return Cosine(a); };
    case Op::kExp2:
      return [](Complex a, Complex) { return Exponential(a * std::numbers::ln2); };
    case Op::kExponential:
      return [](Complex a, Complex) { return Exponential(a); };
    case Op::kExponentialMinusOne:
      return [](Complex a, Complex) { return ExponentialMinusOne(a); };
    case Op::kImag:
      return [](Complex a, Complex) { return Complex(a.imag()); };
    case Op::kLog:
      return [](Complex a, Complex) { return Log(a); };
    case Op::kLog2:
      return [](Complex a, Complex) { return Log(a) * std::numbers::log2e; };
    case Op::kLogPlusOne:
      return [](Complex a, Complex) { return LogPlusOne(a); };
    case Op::kLogistic:
      return [](Complex a, Complex) { return 1.0 / (1.0 + Exponential(-a)); };
    case Op::kNegate:
      return [](Complex a, Complex) { return -a; };
    case Op::kReal:
      return [](Complex a, Complex) { return Complex(a.real()); };
    case Op::kRsqrt:
      return [](Complex a, Complex) { return 1.0 / std::sqrt(a); };
    case Op::kSign:
      return [](Complex a, Complex) { return a == 0.0 ? Complex() : a / Abs(a); };
    case Op::kSine:
      return [](Complex a, Complex) { return Sine(a); };
    case Op::kSinh:
      return [](Complex a, Complex) { return std::sinh(a); };
    case Op::kSqrt:
      return [](Complex a, Complex) { return Sqrt(a); };
    case Op::kTan:
      return [](Complex a, Complex) { return Tan(a); };
    case Op::kTanh:
      return [](Complex a, Complex) { return Tanh(a); };
    case Op::kAdd:
      return [](Complex a, Complex b) { return a + b; };
    case Op::kAtan2:
      return Atan2;
    case Op::kDivide:
      return [](Complex a, Complex b) { return a / b; };
    case Op::kMaximum:
      return [](Complex a, Complex b) { return a.real() >= b.real() ? a : b; };
    case Op::kMinimum:
      return [](Complex a, Complex b) { return a.real() <= b.real() ? a : b; };
    case Op::kMultiply:
      return Multiply;
    case Op::kPower:
      return Power;
    case Op::kSubtract:
      return [](Complex a, Complex b) { return a - b; };
    default:
      return nullptr;
  }
}

}  // namespace hlokit::eval
