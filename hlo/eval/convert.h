#ifndef HLOKIT_HLO_EVAL_CONVERT_H_
#define HLOKIT_HLO_EVAL_CONVERT_H_

#include <cstdint>
#include <vector>

#include "hlo/eval/scalar.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"

namespace hlokit::eval {

// HLO's `convert`, on one element. Integers wrap; floats round to nearest; a float becomes an
// integer by truncating and saturating, with NaN as 0; pred is "not zero"; and a complex number
// otherwise loses its imaginary part.
class Converter {
 public:
  Converter(ElementType from, ElementType to);
  Scalar operator()(Scalar x) const;

 private:
  Scalar ConvertInteger(uint64_t value) const;
  Scalar ConvertReal(double value) const;

  ElementType from_;
  ElementType to_;
};

Literal Convert(const Literal& operand, ElementType type);

// Rounds the float `x` away from zero if `random`, read as a fraction of its unsigned type's
// range, is below x's fractional part; otherwise towards zero. Saturates.
Scalar StochasticConvert(double x, IntegerType random_type, uint64_t random, IntegerType to);

// The wide types that sums of products are taken in. uint64_t wraps as every integer type does.
template <typename Wide>
inline constexpr ElementType kElementTypeOf = ElementType::kU64;
template <>
inline constexpr ElementType kElementTypeOf<float> = ElementType::kF32;
template <>
inline constexpr ElementType kElementTypeOf<double> = ElementType::kF64;
template <>
inline constexpr ElementType kElementTypeOf<Complex> = ElementType::kC128;

// The elements of `literal` as uint64_t, double or Complex, and back.
template <typename Wide>
std::vector<Wide> Widen(const Literal& literal) {
  const Converter convert(literal.type(), kElementTypeOf<Wide>);
  const Reader reader(literal);
  std::vector<Wide> values(literal.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const Scalar value = convert(reader[i]);
    CopyElement(&values[i], &value, sizeof(Wide));
  }
  return values;
}

template <typename Wide>
Literal Narrow(const std::vector<Wide>& values, const Shape& shape) {
  const Converter convert(kElementTypeOf<Wide>, shape.type());
  Literal result(shape);
  const Writer writer(result);
  for (size_t i = 0; i < values.size(); ++i) {
    Scalar value;
    CopyElement(&value, &values[i], sizeof(Wide));
    writer.Set(i, convert(value));
  }
  return result;
}

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_CONVERT_H_
