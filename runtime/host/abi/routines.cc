#include "runtime/host/abi/routines.h"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <cstring>
#include <limits>

#include "llvm/ADT/APFloat.h"

namespace hlokit {
namespace {

using llvm::APFloat;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

int CpuMode(uint32_t mode) {
  switch (static_cast<llvm::RoundingMode>(mode)) {
    case llvm::RoundingMode::TowardZero:
      return FE_TOWARDZERO;
    case llvm::RoundingMode::TowardPositive:
      return FE_UPWARD;
    case llvm::RoundingMode::TowardNegative:
      return FE_DOWNWARD;
    default:
      return FE_TONEAREST;
  }
}

template <typename T>
T Rounded(uint32_t op, uint32_t mode, T a, T b, T c) {
#pragma STDC FENV_ACCESS ON
  std::fesetround(CpuMode(mode));
  T result = 0;
  switch (static_cast<RoundedOp>(op)) {
    case RoundedOp::kAdd:
      result = a + b;
      break;
    case RoundedOp::kSubtract:
      result = a - b;
      break;
    case RoundedOp::kMultiply:
      result = a * b;
      break;
    case RoundedOp::kDivide:
      result = a / b;
      break;
    case RoundedOp::kFma:
      result = std::fma(a, b, c);
      break;
    case RoundedOp::kSqrt:
      result = std::sqrt(a);
      break;
  }
  std::fesetround(FE_TONEAREST);
  return result;
}

float FmaToOdd(float a, float b, float c) {
  const double product = double{a} * b;  // Exact: 48 bits.
  const double sum = product + c;
  const auto nearest = static_cast<float>(sum);
  // What the two roundings took away. That of the sum is Knuth's TwoSum.
  const double c_part = sum - product;
  const double excess = sum != nearest ? sum - nearest : (product - (sum - c_part)) + (c - c_part);
  const bool is_odd = std::bit_cast<uint32_t>(nearest) % 2 == 1;
  if (is_odd || excess == 0 || std::isnan(excess)) return nearest;
  return std::nextafter(nearest, excess > 0 ? kInfinity : -kInfinity);
}

// A function's value, and how far the PTX ISA lets the instruction be from it.
struct Bounded {
  double exact;
  double error;
};

Bounded BoundsOf(Approximation function, double a, double b) {
  const auto relative = [](double exact, double error) {
    return Bounded{exact, std::abs(exact) * error};
  };
  const auto ulps = [](double exact, int count) {
    const float binade = std::bit_cast<float>(std::bit_cast<uint32_t>(static_cast<float>(exact)) &
                                              std::bit_cast<uint32_t>(kInfinity));
    return Bounded{exact, count * 0x1p-23 * std::max(binade, std::numeric_limits<float>::min())};
  };
  constexpr double kSineError = 6.743e-7;   // 2^-20.5
  constexpr double kRsqrtError = 1.278e-7;  // 2^-22.9
  switch (function) {
    case Approximation::kCos:
      return {std::cos(a), kSineError};
    case Approximation::kDiv:
      return ulps(a / b, 2);
    case Approximation::kEx2:
      return ulps(std::exp2(a), 2);
    case Approximation::kLg2:
      return a > 0.5 && a < 2 ? Bounded{std::log2(a), 0x1p-22} : relative(std::log2(a), 0x1p-22);
    case Approximation::kRcp:
      return ulps(1 / a, 1);
    case Approximation::kRsqrt:
      return relative(1 / std::sqrt(a), kRsqrtError);
    case Approximation::kSin:
      return {std::sin(a), kSineError};
    case Approximation::kSqrt:
      return relative(std::sqrt(a), 0x1p-23);
    case Approximation::kTanh:
      break;
  }
  return relative(std::tanh(a), 0x1p-11);
}

float Approximate(uint32_t function, int32_t direction, float a, float b) {
  const auto [exact, error] = BoundsOf(static_cast<Approximation>(function), a, b);
  const auto nearest = static_cast<float>(exact);
  // The ISA gives exact results for zeros and infinities.
  const auto is_special = [](float x) { return x == 0 || !std::isfinite(x); };
  if (direction == 0 || is_special(a) || is_special(nearest)) return nearest;
  const auto moved = static_cast<float>(exact + direction * error);
  return std::abs(moved - exact) <= error ? moved : std::nextafter(moved, nearest);
}

const llvm::fltSemantics& SemanticsOf(uint32_t format) {
  return APFloat::EnumToSemantics(static_cast<APFloat::Semantics>(format));
}

uint64_t Encode(uint32_t format, uint32_t mode, uint32_t saturates, double x) {
  const llvm::fltSemantics& semantics = SemanticsOf(format);
  if (std::isnan(x)) {
    return llvm::APInt::getSignedMaxValue(APFloat::getSizeInBits(semantics)).getZExtValue();
  }
  if (saturates != 0) {
    const double largest = APFloat::getLargest(semantics).convertToDouble();
    x = std::clamp(x, -largest, largest);
  }
  APFloat number(x);
  bool is_inexact = false;
  number.convert(semantics, static_cast<llvm::RoundingMode>(mode), &is_inexact);
  return number.bitcastToAPInt().getZExtValue();
}

uint64_t EncodeInteger(uint32_t format, uint32_t mode, uint32_t is_signed, uint64_t x) {
  APFloat number(SemanticsOf(format));
  number.convertFromAPInt(llvm::APInt(64, x), is_signed != 0,
                          static_cast<llvm::RoundingMode>(mode));
  return number.bitcastToAPInt().getZExtValue();
}

float Decode(uint32_t format, uint32_t bits) {
  const llvm::fltSemantics& semantics = SemanticsOf(format);
  return APFloat(semantics, llvm::APInt(APFloat::getSizeInBits(semantics), bits)).convertToFloat();
}

// The x86-64 ABI passes a half in the low bits of a vector register, as it does a float. Carrying
// it in one keeps these two from needing a recent libgcc themselves.
float NarrowToHalf(float x) {
  constexpr auto kNearest = static_cast<uint32_t>(llvm::RoundingMode::NearestTiesToEven);
  return std::bit_cast<float>(static_cast<uint32_t>(Encode(APFloat::S_IEEEhalf, kNearest, 0, x)));
}

float WidenHalf(float half) {
  return Decode(APFloat::S_IEEEhalf, std::bit_cast<uint32_t>(half) & 0xffff);
}

template <typename Signature>
Routine Define(std::string_view symbol, Signature* function) {
  return {symbol, std::bit_cast<uintptr_t>(function)};
}

}  // namespace

std::vector<Routine> ArithmeticRoutines() {
  return {
      Define(kRoundedFloatSymbol, Rounded<float>),
      Define(kRoundedDoubleSymbol, Rounded<double>),
      Define(kFmaToOddSymbol, FmaToOdd),
      Define(kApproximateSymbol, Approximate),
      Define(kEncodeSymbol, Encode),
      Define(kEncodeIntegerSymbol, EncodeInteger),
      Define(kDecodeSymbol, Decode),

      Define("__truncsfhf2", NarrowToHalf),
      Define("__extendhfsf2", WidenHalf),
#define HLOKIT_LIBM(name, ...) \
  Define(#name "f", ::name##f), Define<double(__VA_ARGS__)>(#name, ::name)
      HLOKIT_LIBM(ceil, double),
      HLOKIT_LIBM(floor, double),
      HLOKIT_LIBM(trunc, double),
      HLOKIT_LIBM(roundeven, double),
      HLOKIT_LIBM(fma, double, double, double),
#undef HLOKIT_LIBM
  };
}

}  // namespace hlokit
