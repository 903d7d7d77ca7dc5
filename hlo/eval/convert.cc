#include "hlo/eval/convert.h"

#include <cmath>

#include "hlo/ir/float_format.h"

namespace hlokit::eval {
namespace {

uint64_t Saturate(double x, IntegerType type) {
  if (std::isnan(x)) return 0;
  // One more than max(), which unlike max() is exact as a double.
  const double limit =
      2 * static_cast<double>(uint64_t{1} << (type.bits - 1)) / (type.is_signed ? 2 : 1);
  if (x >= limit) return type.max();
  if (x <= (type.is_signed ? -limit : 0)) return type.min();
  return type.is_signed ? static_cast<int64_t>(x) : static_cast<uint64_t>(x);
}

template <typename Float>
Float IntegerToFloat(uint64_t value, bool is_signed) {
  return is_signed ? static_cast<Float>(static_cast<int64_t>(value)) : static_cast<Float>(value);
}

}  // namespace

Converter::Converter(ElementType from, ElementType to) : from_(from), to_(to) {}

Scalar Converter::operator()(Scalar x) const {
  if (from_ == to_) return x;
  if (IsFloat(from_)) return ConvertReal(ToReal(from_, x));
  if (!IsComplex(from_)) return ConvertInteger(IntegerType(from_).Wrap(x.low));
  const Complex z = ToComplex(from_, x);
  return IsComplex(to_) ? FromComplex(to_, z) : ConvertReal(z.real());
}

Scalar Converter::ConvertInteger(uint64_t value) const {
  if (to_ == ElementType::kPred) return {value != 0};
  if (IsInteger(to_)) return {IntegerType(to_).Wrap(value)};
  const bool is_signed = IsSignedInteger(from_);
  return ConvertReal(ComponentType(to_) == ElementType::kF64
                         ? IntegerToFloat<double>(value, is_signed)
                         : IntegerToFloat<float>(value, is_signed));
}

Scalar Converter::ConvertReal(double value) const {
  if (to_ == ElementType::kF32 || to_ == ElementType::kF64) return FromReal(to_, value);
  if (to_ == ElementType::kPred) return {value != 0};
  if (IsInteger(to_)) return {Saturate(value, IntegerType(to_))};
  if (IsComplex(to_)) return FromComplex(to_, value);
  return {EncodeFloat(to_, value)};
}

Literal Convert(const Literal& operand, ElementType type) {
  const Converter convert(operand.type(), type);
  Literal result(operand.shape().WithType(type));
  const Reader reader(operand);
  const Writer writer(result);
  for (int64_t i = 0, size = result.size(); i < size; ++i) writer.Set(i, convert(reader[i]));
  return result;
}

Scalar StochasticConvert(double x, IntegerType random_type, uint64_t random, IntegerType to) {
  double whole = 0;
  const double fraction = std::modf(std::fabs(x), &whole);
  const uint64_t threshold = Saturate(std::ldexp(fraction, random_type.bits), random_type);
  if (random_type.ZeroExtend(random) < threshold) whole += 1;
  return {Saturate(std::copysign(whole, x), to)};
}

}  // namespace hlokit::eval
