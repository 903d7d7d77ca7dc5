#include "hlo/data/compare.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/data/format.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/float_format.h"
#include "hlo/ir/shape.h"

namespace hlokit {
namespace {

// 0 for equal values, and infinite for different ones that are not both finite.
double Distance(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isfinite(a) && std::isfinite(b) ? std::fabs(a - b) : HUGE_VAL;
}

double FiniteOrZero(double x) { return std::isfinite(x) ? x : 0; }

// The gap between `magnitude` and the next larger value of its type.
double StepAbove(ElementType type, double magnitude) {
  const FloatFormat& format = FormatOf(type);
  const int least_exponent = (format.has_sign ? 1 : 0) - format.bias;
  return std::ldexp(1.0, std::max(std::ilogb(magnitude), least_exponent) - format.mantissa_bits);
}

bool IsWithin(double error, double magnitude, const Tolerance& tolerance) {
  return std::isfinite(error) &&
         (error <= tolerance.absolute || error <= tolerance.relative * magnitude);
}

// How far off element `i` is, or 0 if it is close enough.
double Error(const Literal& expected, const Literal& actual, int64_t i,
             const Tolerance& tolerance) {
  const ElementType type = expected.type();
  if (IsComplex(type)) {
    const std::complex<double> e = expected.GetComplex(i);
    const std::complex<double> a = actual.GetComplex(i);
    const double error = std::hypot(Distance(e.real(), a.real()), Distance(e.imag(), a.imag()));
    const double magnitude = std::hypot(FiniteOrZero(e.real()), FiniteOrZero(e.imag()));
    return IsWithin(error, magnitude, tolerance) ? 0 : error;
  }
  if (expected.GetBits(i) == actual.GetBits(i)) return 0;
  if (!IsFloat(type)) return 1;
  const double e = expected.GetFloat(i);
  const double a = actual.GetFloat(i);
  const double error = Distance(e, a);
  if (IsWithin(error, FiniteOrZero(std::fabs(e)), tolerance)) return 0;
  const bool may_step =
      tolerance.allow_rounding_step && BitWidth(type) < 32 && std::isfinite(error);
  return may_step && error <= StepAbove(type, std::min(std::fabs(e), std::fabs(a))) ? 0 : error;
}

std::string DescribeElement(const Literal& expected, const Literal& actual, int64_t i) {
  Dims index = expected.shape().dims();
  int64_t rest = i;
  for (int d = expected.shape().rank() - 1; d >= 0; --d) {
    index[d] = rest % expected.shape().dim(d);
    rest /= expected.shape().dim(d);
  }
  return absl::StrCat("at [", absl::StrJoin(index, ","), "]: expected ", FormatElement(expected, i),
                      ", got ", FormatElement(actual, i));
}

std::optional<std::string> DescribeOutput(const Literal& expected, const Literal& actual,
                                          const Tolerance& tolerance) {
  if (!expected.shape().EqualsIgnoringLayout(actual.shape())) {
    return absl::StrCat("got the shape ", actual.shape().ToStringWithoutLayout());
  }
  const std::vector<int64_t> outside = ElementsOutside(expected, actual, tolerance);
  if (outside.empty()) return std::nullopt;
  const int64_t first = outside.front();
  const int64_t worst = std::ranges::max(
      outside, {}, [&](int64_t i) { return Error(expected, actual, i, tolerance); });
  std::string text =
      absl::StrCat(outside.size(), " of ", expected.size(), " elements differ, first ",
                   DescribeElement(expected, actual, first));
  if (worst != first) absl::StrAppend(&text, "; worst ", DescribeElement(expected, actual, worst));
  return text;
}

}  // namespace

std::vector<int64_t> ElementsOutside(const Literal& expected, const Literal& actual,
                                     const Tolerance& tolerance) {
  std::vector<int64_t> outside;
  for (int64_t i = 0, size = expected.size(); i < size; ++i) {
    if (Error(expected, actual, i, tolerance) != 0) outside.push_back(i);
  }
  return outside;
}

std::optional<std::string> DescribeMismatch(std::span<const Literal> expected,
                                            std::span<const Literal> actual,
                                            const Tolerance& tolerance) {
  if (expected.size() != actual.size()) {
    return absl::StrCat("expected ", expected.size(), " outputs, got ", actual.size());
  }
  std::vector<std::string> lines;
  for (size_t i = 0; i < expected.size(); ++i) {
    if (const std::optional<std::string> text = DescribeOutput(expected[i], actual[i], tolerance)) {
      lines.push_back(absl::StrCat("output ", i, ", ", expected[i].shape().ToStringWithoutLayout(),
                                   ": ", *text));
    }
  }
  if (lines.empty()) return std::nullopt;
  return absl::StrJoin(lines, "\n");
}

}  // namespace hlokit
