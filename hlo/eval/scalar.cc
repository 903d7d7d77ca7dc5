#include "hlo/eval/scalar.h"

namespace hlokit::eval {

std::vector<Reader> ReadersOf(std::span<const Literal* const> literals) {
  std::vector<Reader> readers;
  readers.reserve(literals.size());
  for (const Literal* literal : literals) readers.emplace_back(*literal);
  return readers;
}

Complex ToComplex(ElementType type, Scalar x) {
  if (type == ElementType::kC64) {
    return {ToReal(ElementType::kF32, {x.low}), ToReal(ElementType::kF32, {x.low >> 32})};
  }
  return {ToReal(ElementType::kF64, {x.low}), ToReal(ElementType::kF64, {x.high})};
}

Scalar FromComplex(ElementType type, Complex z) {
  if (type == ElementType::kC64) {
    return {FromReal(ElementType::kF32, z.real()).low | FromReal(ElementType::kF32, z.imag()).low
                                                            << 32};
  }
  return {FromReal(ElementType::kF64, z.real()).low, FromReal(ElementType::kF64, z.imag()).low};
}

int64_t TotalOrderKey(ElementType type, Scalar x) {
  const FloatFormat& format = FormatOf(type);
  const uint64_t sign_bit = uint64_t{1} << (format.exponent_bits + format.mantissa_bits);
  const auto magnitude = static_cast<int64_t>(x.low & (sign_bit - 1));
  if (!format.has_sign || (x.low & sign_bit) == 0) return magnitude;
  const bool is_lone_nan =
      format.specials == FloatFormat::Specials::kNanNegativeZero && magnitude == 0;
  return is_lone_nan ? INT64_MIN : -magnitude - 1;
}

}  // namespace hlokit::eval
