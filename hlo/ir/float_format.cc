#include "hlo/ir/float_format.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <limits>

#include "support/check.h"

namespace hlokit {
namespace {

using enum FloatFormat::Specials;

// Indexed by ElementType, from the first float.
constexpr FloatFormat kFormats[] = {
    {2, 1, 1, kFiniteOnly},           // f4e2m1fn
    {3, 4, 3, kIeee},                 // f8e3m4
    {4, 3, 7, kIeee},                 // f8e4m3
    {4, 3, 7, kNanAllOnes},           // f8e4m3fn
    {4, 3, 8, kNanNegativeZero},      // f8e4m3fnuz
    {4, 3, 11, kNanNegativeZero},     // f8e4m3b11fnuz
    {5, 2, 15, kIeee},                // f8e5m2
    {5, 2, 16, kNanNegativeZero},     // f8e5m2fnuz
    {8, 0, 127, kNanAllOnes, false},  // f8e8m0fnu
    {5, 10, 15, kIeee},               // f16
    {8, 7, 127, kIeee},               // bf16
    {8, 23, 127, kIeee},              // f32
    {11, 52, 1023, kIeee},            // f64
};
constexpr size_t kFirstFloat = static_cast<size_t>(ElementType::kF4E2M1FN);
static_assert(kFirstFloat + std::size(kFormats) == static_cast<size_t>(ElementType::kC64));

constexpr int kDoubleMantissaBits = 52;
constexpr int kDoubleBias = 1023;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

constexpr uint64_t LowBits(int count) { return (uint64_t{1} << count) - 1; }

uint64_t SignBit(const FloatFormat& format) {
  return uint64_t{1} << (format.exponent_bits + format.mantissa_bits);
}

uint64_t TopExponent(const FloatFormat& format) {
  return LowBits(format.exponent_bits) << format.mantissa_bits;
}

uint64_t LargestFinite(const FloatFormat& format) {
  if (format.specials == kIeee) return TopExponent(format) - 1;
  return SignBit(format) - (format.specials == kNanAllOnes ? 2 : 1);
}

double PowerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + kDoubleBias)
                               << kDoubleMantissaBits);
}

double DecodeMagnitude(const FloatFormat& format, uint64_t bits) {
  const uint64_t mantissa = bits & LowBits(format.mantissa_bits);
  if (bits > LargestFinite(format)) {
    if (format.specials != kIeee) return kNan;
    return std::bit_cast<double>(std::bit_cast<uint64_t>(kInfinity) |
                                 mantissa << (kDoubleMantissaBits - format.mantissa_bits));
  }
  const int exponent = static_cast<int>(bits >> format.mantissa_bits);
  const bool subnormal = exponent == 0 && format.has_sign;
  const uint64_t significand =
      subnormal ? mantissa : mantissa + (uint64_t{1} << format.mantissa_bits);
  return static_cast<double>(significand) *
         PowerOfTwo((subnormal ? 1 : exponent) - format.bias - format.mantissa_bits);
}

// The nearest pattern if the exponent had no upper limit. A significand that rounds up to the next
// power of two carries into the exponent, which is the right answer.
uint64_t RoundMagnitude(const FloatFormat& format, double magnitude) {
  const int own_exponent =
      static_cast<int>(std::bit_cast<uint64_t>(magnitude) >> kDoubleMantissaBits) - kDoubleBias;
  const int min_exponent = 1 - format.bias;
  if (own_exponent > format.bias + 2 * format.exponent_bits) return SignBit(format);
  const int exponent = std::max(own_exponent, min_exponent);
  const double significand = roundeven(magnitude * PowerOfTwo(format.mantissa_bits - exponent));
  return (static_cast<uint64_t>(exponent - min_exponent) << format.mantissa_bits) +
         static_cast<uint64_t>(significand);
}

uint64_t EncodeNan(const FloatFormat& format, double nan, uint64_t sign) {
  switch (format.specials) {
    case kIeee: {
      // Formats of one byte have a canonical NaN; wider ones keep the top of the payload.
      const uint64_t quiet = uint64_t{1} << (format.mantissa_bits - 1);
      const uint64_t payload = (std::bit_cast<uint64_t>(nan) & LowBits(kDoubleMantissaBits)) >>
                               (kDoubleMantissaBits - format.mantissa_bits);
      return sign | TopExponent(format) | quiet | (SignBit(format) > 0x80 ? payload : 0);
    }
    case kNanAllOnes:
      return sign | (SignBit(format) - 1);
    case kNanNegativeZero:
      return SignBit(format);
    case kFiniteOnly:
      return SignBit(format);  // -0, whatever the sign of the NaN.
  }
  return 0;
}

}  // namespace

const FloatFormat& FormatOf(ElementType type) {
  HLOKIT_CHECK(IsFloat(type));
  return kFormats[static_cast<size_t>(type) - kFirstFloat];
}

double DecodeFloat(ElementType type, uint64_t bits) {
  if (type == ElementType::kF64) return std::bit_cast<double>(bits);
  if (type == ElementType::kF32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  const FloatFormat& format = FormatOf(type);
  const bool negative = format.has_sign && (bits & SignBit(format)) != 0;
  const uint64_t magnitude = bits & (SignBit(format) - 1);
  if (format.specials == kNanNegativeZero && negative && magnitude == 0) return -kNan;
  return std::copysign(DecodeMagnitude(format, magnitude), negative ? -1.0 : 1.0);
}

uint64_t EncodeFloat(ElementType type, double value) {
  if (type == ElementType::kF64) return std::bit_cast<uint64_t>(value);
  if (type == ElementType::kF32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  const FloatFormat& format = FormatOf(type);
  if (!format.has_sign && !(value > 0)) return EncodeNan(format, kNan, 0);
  const uint64_t sign = std::signbit(value) ? SignBit(format) : 0;
  if (std::isnan(value)) return EncodeNan(format, value, sign);

  const uint64_t magnitude = RoundMagnitude(format, std::abs(value));
  if (magnitude > LargestFinite(format)) {
    if (format.specials == kIeee) return sign | TopExponent(format);
    if (format.specials == kFiniteOnly) return sign | LargestFinite(format);
    return EncodeNan(format, kNan, sign);
  }
  return magnitude == 0 && format.specials == kNanNegativeZero ? 0 : sign | magnitude;
}

}  // namespace hlokit
