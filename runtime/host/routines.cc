#include "runtime/host/routines.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "hlo/ir/element_type.h"
#include "hlo/ir/float_format.h"

namespace hlokit {
namespace {

using Int128 = __int128;
using Uint128 = unsigned __int128;

// What rounding took away from `sum`, which is a + b: exact unless it overflows (Knuth's TwoSum).
double SumError(double a, double b, double sum) {
  const double b_part = sum - a;
  return (a - (sum - b_part)) + (b - b_part);
}

// Directed rounding, without touching the CPU's rounding mode: round to nearest, see on which side
// the exact value lies, and step once if that went the wrong way.
struct Rounded {
  float nearest;
  double excess;  // Has the sign of (exact - nearest); zero or NaN if there is no difference.
};

Rounded FusedMultiplyAdd(float a, float b, float c) {
  const double product = double{a} * b;  // Exact: 48 bits.
  const double sum = product + c;
  const auto nearest = static_cast<float>(sum);
  return {nearest, sum != nearest ? sum - nearest : SumError(product, c, sum)};
}

template <typename T>
T TowardZero(T nearest, double excess) {
  const bool too_far = nearest > 0 ? excess < 0 : nearest < 0 && excess > 0;
  return too_far ? std::nextafter(nearest, T{0}) : nearest;
}

float FmaTowardZero(float a, float b, float c) {
  const auto [nearest, excess] = FusedMultiplyAdd(a, b, c);
  return TowardZero(nearest, excess);
}

// Rounds the negated value up, because an exact zero is -0 when rounding down.
float FmaDown(float a, float b, float c) {
  const auto [nearest, excess] = FusedMultiplyAdd(-a, b, -c);
  return -(excess > 0 ? std::nextafter(nearest, std::numeric_limits<float>::infinity()) : nearest);
}

double AddTowardZero(double a, double b) {
  const double sum = a + b;
  const bool overflowed = std::isinf(sum) && std::isfinite(a) && std::isfinite(b);
  return TowardZero(sum, overflowed ? -sum : SumError(a, b, sum));
}

template <typename T>
T FlushToZero(T x) {
  return std::abs(x) < std::numeric_limits<T>::min() ? std::copysign(T{0}, x) : x;
}

// cvt.rn.satfinite: the first operand goes to the upper byte.
template <ElementType kType, int kLargest>
uint32_t PackFp8(float upper, float lower) {
  const auto encode = [](float x) -> uint32_t {
    return std::isnan(x) ? 0x7f : EncodeFloat(kType, std::clamp<float>(x, -kLargest, kLargest));
  };
  return encode(upper) << 8 | encode(lower);
}

template <ElementType kType>
uint32_t UnpackFp8(uint32_t pair) {
  const auto widen = [](uint32_t byte) -> uint32_t {
    const double x = DecodeFloat(kType, byte);
    return std::isnan(x) ? 0x7fff : EncodeFloat(ElementType::kF16, x);
  };
  return widen(pair >> 8) << 16 | widen(pair & 0xff);
}

// The x86-64 ABI passes half and bfloat in the low bits of a vector register, as it does a float.
// Carrying them in one keeps these routines from needing a recent libgcc themselves.
float InRegister(uint32_t bits) { return std::bit_cast<float>(bits); }

float FloatToBfloat(float x) {
  const auto bits = std::bit_cast<uint32_t>(x);
  // The back end also narrows to undo a widening of its own, when it merely moves a bfloat. Even a
  // signalling NaN has to come through that unchanged.
  if ((bits & 0xffff) == 0) return InRegister(bits >> 16);
  if (std::isnan(x)) return InRegister(bits >> 16 | 0x40);
  return InRegister((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

template <ElementType kType, typename From>
float Narrow(From x) {
  return InRegister(EncodeFloat(kType, x));
}

template <typename To>
To WidenHalf(float half) {
  return DecodeFloat(ElementType::kF16, std::bit_cast<uint32_t>(half) & 0xffff);
}

template <typename To, typename From>
To Convert(From x) {
  if constexpr (std::is_floating_point_v<From>) {
    // Out of range, LLVM takes any value, but C++ leaves the cast undefined.
    constexpr bool kIsSigned = To{0} > static_cast<To>(-1);
    const bool fits = kIsSigned ? x >= -0x1p127 && x < 0x1p127 : x > -1 && x < 0x1p128;
    if (!fits) return 0;
  }
  return static_cast<To>(x);
}

template <typename Signature>
Routine Define(std::string_view symbol, Signature* function) {
  return {symbol, std::bit_cast<uintptr_t>(function)};
}

}  // namespace

std::vector<Routine> ArithmeticRoutines() {
  using enum ElementType;
  return {
      Define("ptx.fma.rm.f", FmaDown),
      Define("ptx.fma.rz.f", FmaTowardZero),
      Define(
          "ptx.add.rz.f", +[](float a, float b) { return FmaTowardZero(a, 1, b); }),
      Define(
          "ptx.mul.rz.f", +[](float a, float b) { return FmaTowardZero(a, b, -0.0F); }),
      Define("ptx.add.rz.d", AddTowardZero),
      // Through double, since libm's float versions round differently with and without FMA.
      Define(
          "ptx.ex2.approx.f", +[](float x) -> float { return std::exp2(double{x}); }),
      Define(
          "ptx.lg2.approx.f", +[](float x) -> float { return std::log2(double{x}); }),
      Define(
          "ptx.saturate.f", +[](float x) { return x > 0 ? std::min(x, 1.0F) : 0.0F; }),
      Define("ptx.ftz.f", FlushToZero<float>),
      Define("ptx.ftz.d", FlushToZero<double>),
      Define("ptx.ff.to.e4m3x2.rn", PackFp8<kF8E4M3FN, 448>),
      Define("ptx.ff.to.e5m2x2.rn", PackFp8<kF8E5M2, 57344>),
      Define("ptx.e4m3x2.to.f16x2.rn", UnpackFp8<kF8E4M3FN>),
      Define("ptx.e5m2x2.to.f16x2.rn", UnpackFp8<kF8E5M2>),

      Define("__truncsfbf2", FloatToBfloat),
      Define("__truncdfbf2", Narrow<kBF16, double>),
      Define("__truncsfhf2", Narrow<kF16, float>),
      Define("__truncdfhf2", Narrow<kF16, double>),
      Define("__extendhfsf2", WidenHalf<float>),
      Define("__extendhfdf2", WidenHalf<double>),
      Define(
          "__divti3", +[](Int128 a, Int128 b) { return a / b; }),
      Define(
          "__modti3", +[](Int128 a, Int128 b) { return a % b; }),
      Define(
          "__udivti3", +[](Uint128 a, Uint128 b) { return a / b; }),
      Define(
          "__umodti3", +[](Uint128 a, Uint128 b) { return a % b; }),
      Define("__floattihf", Narrow<kF16, Int128>),
      Define("__floatuntihf", Narrow<kF16, Uint128>),
      Define("__floattisf", Convert<float, Int128>),
      Define("__floattidf", Convert<double, Int128>),
      Define("__floatuntisf", Convert<float, Uint128>),
      Define("__floatuntidf", Convert<double, Uint128>),
      Define("__fixsfti", Convert<Int128, float>),
      Define("__fixdfti", Convert<Int128, double>),
      Define("__fixunssfti", Convert<Uint128, float>),
      Define("__fixunsdfti", Convert<Uint128, double>),

#define HLOKIT_LIBM(name, ...) \
  Define(#name "f", ::name##f), Define<double(__VA_ARGS__)>(#name, ::name)
      HLOKIT_LIBM(ceil, double),
      HLOKIT_LIBM(floor, double),
      HLOKIT_LIBM(trunc, double),
      HLOKIT_LIBM(round, double),
      HLOKIT_LIBM(roundeven, double),
      HLOKIT_LIBM(rint, double),
      HLOKIT_LIBM(nearbyint, double),
      HLOKIT_LIBM(fmin, double, double),
      HLOKIT_LIBM(fmax, double, double),
      HLOKIT_LIBM(fmod, double, double),
      HLOKIT_LIBM(fma, double, double, double),
      HLOKIT_LIBM(ldexp, double, int),
      HLOKIT_LIBM(frexp, double, int*),
#undef HLOKIT_LIBM
      Define("memcpy", std::memcpy),
      Define("memmove", std::memmove),
      Define("memset", std::memset),
  };
}

}  // namespace hlokit
