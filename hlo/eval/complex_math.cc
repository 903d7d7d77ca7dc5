#include "hlo/eval/complex_math.h"

#include <cmath>
#include <complex>

#include "hlo/eval/scalar.h"
#include "hlo/ir/op.h"

namespace hlokit::eval {
namespace {

// The schoolbook product. C++'s operator would also turn some NaNs back into infinities.
Complex Multiply(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

// Re(e^(x+iy)) - 1 = expm1(x) cos y - 2 sin^2(y/2), which does not cancel near zero.
Complex ExponentialMinusOne(Complex z, Complex /*unused*/) {
  if (std::fabs(z.real()) > 1) return std::exp(z) - 1.0;
  const double half_sine = std::sin(z.imag() / 2);
  return {std::expm1(z.real()) * std::cos(z.imag()) - 2 * half_sine * half_sine,
          std::exp(z.real()) * std::sin(z.imag())};
}

// |1+z|^2 = 1 + (2x + x^2 + y^2), and log1p takes the bracket without adding the 1.
Complex LogPlusOne(Complex z, Complex /*unused*/) {
  if (!(std::abs(z) < 0.5)) return std::log(1.0 + z);
  return {std::log1p(2 * z.real() + std::norm(z)) / 2, std::atan2(z.imag(), 1 + z.real())};
}

Complex Rsqrt(Complex z, Complex /*unused*/) { return 1.0 / std::sqrt(z); }

Complex Power(Complex base, Complex exponent) {
  if (exponent == 0.0 || base == 1.0) return 1.0;
  if (exponent.imag() == 0) {
    if (base == 0.0 && exponent.real() > 0) return 0.0;
    if (base == HUGE_VAL) return std::pow(HUGE_VAL, exponent.real());
  }
  const Complex logarithm = Multiply(exponent, std::log(base));
  const double magnitude = std::exp(logarithm.real());
  return {magnitude * std::cos(logarithm.imag()), magnitude * std::sin(logarithm.imag())};
}

// atan2(y, x) = -i log((x + iy) / sqrt(x^2 + y^2))
Complex Atan2(Complex y, Complex x) {
  const Complex i(0, 1);
  const Complex radius = std::sqrt(Multiply(x, x) + Multiply(y, y));
  return Multiply(-i, std::log((x + Multiply(i, y)) / radius));
}

}  // namespace

bool LexicographicLess(Complex a, Complex b) {
  return a.real() == b.real() ? a.imag() < b.imag() : a.real() < b.real();
}

ComplexFunction ComplexFunctionOf(Op op) {
  switch (op) {
    case Op::kAbs:
      return [](Complex a, Complex) { return Complex(std::abs(a)); };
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
      return [](Complex a, Complex) { return std::cos(a); };
    case Op::kExponential:
      return [](Complex a, Complex) { return std::exp(a); };
    case Op::kExponentialMinusOne:
      return ExponentialMinusOne;
    case Op::kImag:
      return [](Complex a, Complex) { return Complex(a.imag()); };
    case Op::kLog:
      return [](Complex a, Complex) { return std::log(a); };
    case Op::kLogPlusOne:
      return LogPlusOne;
    case Op::kLogistic:
      return [](Complex a, Complex) { return 1.0 / (1.0 + std::exp(-a)); };
    case Op::kNegate:
      return [](Complex a, Complex) { return -a; };
    case Op::kReal:
      return [](Complex a, Complex) { return Complex(a.real()); };
    case Op::kRsqrt:
      return Rsqrt;
    case Op::kSign:
      return [](Complex a, Complex) { return a == 0.0 ? Complex() : a / std::abs(a); };
    case Op::kSine:
      return [](Complex a, Complex) { return std::sin(a); };
    case Op::kSinh:
      return [](Complex a, Complex) { return std::sinh(a); };
    case Op::kSqrt:
      return [](Complex a, Complex) { return std::sqrt(a); };
    case Op::kTan:
      return [](Complex a, Complex) { return std::tan(a); };
    case Op::kTanh:
      return [](Complex a, Complex) { return std::tanh(a); };
    case Op::kAdd:
      return [](Complex a, Complex b) { return a + b; };
    case Op::kAtan2:
      return Atan2;
    case Op::kDivide:
      return [](Complex a, Complex b) { return a / b; };
    case Op::kMaximum:
      return [](Complex a, Complex b) { return LexicographicLess(a, b) ? b : a; };
    case Op::kMinimum:
      return [](Complex a, Complex b) { return LexicographicLess(b, a) ? b : a; };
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
