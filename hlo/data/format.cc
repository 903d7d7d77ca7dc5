#include "hlo/data/format.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/float_format.h"
#include "hlo/ir/shape.h"

namespace hlokit {
namespace {

std::string FormatFloat(ElementType type, double value) {
  // Fewer than six digits would turn the bf16 value 256 into 2.6e+02.
  for (int digits = 6;; ++digits) {
    std::string text = absl::StrFormat("%.*g", digits, value);
    double parsed = 0;
    if (!std::isfinite(value) || digits == std::numeric_limits<double>::max_digits10 ||
        (absl::SimpleAtod(text, &parsed) &&
         EncodeFloat(type, parsed) == EncodeFloat(type, value))) {
      return text;
    }
  }
}

// How many of the innermost dimensions start anew at element `i`.
int StartingDims(const Shape& shape, int64_t i) {
  int count = 0;
  for (int d = shape.rank() - 1; d >= 0 && i % shape.dim(d) == 0; --d) {
    i /= shape.dim(d);
    ++count;
  }
  return count;
}

}  // namespace

std::string FormatElement(const Literal& literal, int64_t i) {
  const ElementType type = literal.type();
  if (type == ElementType::kPred) return literal.GetBits(i) != 0 ? "true" : "false";
  if (IsSignedInteger(type)) return absl::StrCat(literal.GetInteger(i));
  if (IsUnsignedInteger(type)) return absl::StrCat(literal.GetBits(i));
  if (IsFloat(type)) return FormatFloat(type, literal.GetFloat(i));
  const std::complex<double> value = literal.GetComplex(i);
  return absl::StrCat("(", FormatFloat(ComponentType(type), value.real()), ", ",
                      FormatFloat(ComponentType(type), value.imag()), ")");
}

std::string FormatLiteral(const Literal& literal, int64_t max_elements) {
  const Shape& shape = literal.shape();
  std::string text = shape.ToStringWithoutLayout();
  if (!shape.is_array()) return text;
  if (literal.size() == 0) return text + " {}";
  text.append(" ").append(shape.rank(), '{');
  const int64_t shown = std::min(literal.size(), max_elements);
  for (int64_t i = 0; i < literal.size() && i <= shown; ++i) {
    if (i > 0) {
      const int depth = StartingDims(shape, i);
      text.append(depth, '}').append(", ").append(depth, '{');
    }
    text += i < shown ? FormatElement(literal, i) : "...";
  }
  return text.append(shape.rank(), '}');
}

}  // namespace hlokit
