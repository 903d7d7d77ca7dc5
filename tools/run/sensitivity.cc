#include "tools/run/sensitivity.h"

#include <algorithm>
#include <cmath>

#include "driver/device.h"

namespace hlokit {
namespace {

// Rounding up and down brackets what another rounding gives, so no error should be much larger than
// the largest movement in its array. A single element may move little by chance, so its own
// movement bounds it more loosely.
constexpr double kArrayFactor = 4;
constexpr double kElementFactor = 32;
// An error above this share of its array's largest element is more than rounding alone.
constexpr double kIllConditioned = 1.0 / 32;

std::complex<double> NumberAt(const Literal& array, int64_t i) {
  if (IsComplex(array.type())) return array.GetComplex(i);
  return IsFloat(array.type()) ? array.GetFloat(i) : static_cast<double>(array.GetInteger(i));
}

// Infinite between different integers, and between different values that are not both finite.
double Distance(const Literal& a, const Literal& b, int64_t i) {
  if (!IsFloat(ComponentType(a.type()))) return a.GetBits(i) == b.GetBits(i) ? 0 : HUGE_VAL;
  const std::complex<double> x = NumberAt(a, i);
  const std::complex<double> y = NumberAt(b, i);
  const auto is_nan = [](std::complex<double> z) {
    return std::isnan(z.real()) || std::isnan(z.imag());
  };
  if (x == y || (is_nan(x) && is_nan(y))) return 0;
  const double distance = std::abs(x - y);
  return std::isfinite(distance) ? distance : HUGE_VAL;
}

}  // namespace

Sensitivity::Sensitivity(const Module& module, std::span<const Literal> arguments,
                         std::span<const Literal> reference, InterpretOptions options) {
  for (const Literal& result : reference) movement_.emplace_back(result.size());
  for (const Rounding rounding : {Rounding::kNearest, Rounding::kUp, Rounding::kDown}) {
    options.rounding = rounding;
    // A run that fails, as a loop that no longer ends does, excuses nothing.
    const auto loaded =
        Device::Open(DeviceKind::kInterpreter, {.interpreter = options}).value().Load(module);
    const auto results = loaded.ok() ? (*loaded)->Run(arguments) : loaded.status();
    for (size_t r = 0; results.ok() && r < reference.size(); ++r) {
      for (int64_t i = 0; i < reference[r].size(); ++i) {
        movement_[r][i] = std::max(movement_[r][i], Distance(reference[r], (*results)[r], i));
      }
    }
  }
}

MismatchCause Sensitivity::CauseOf(std::span<const Literal> expected,
                                   std::span<const Literal> actual,
                                   const Tolerance& tolerance) const {
  MismatchCause cause = MismatchCause::kRounding;
  for (size_t r = 0; r < expected.size(); ++r) {
    if (!DescribeMismatch(expected.subspan(r, 1), actual.subspan(r, 1), tolerance)) continue;
    if (!expected[r].shape().EqualsIgnoringLayout(actual[r].shape())) return MismatchCause::kFault;
    const double most = std::ranges::max(movement_[r]);
    const int width = ByteWidth(expected[r].type());
    Literal unexcused = actual[r];
    double largest = 0;
    double worst = 0;
    for (int64_t i = 0; i < unexcused.size(); ++i) {
      const double size = std::abs(NumberAt(expected[r], i));
      if (std::isfinite(size)) largest = std::max(largest, size);
      const double error = Distance(expected[r], actual[r], i);
      if (error > std::min(kElementFactor * movement_[r][i], kArrayFactor * most)) continue;
      worst = std::max(worst, error);
      std::copy_n(&expected[r].bytes()[i * width], width, &unexcused.bytes()[i * width]);
    }
    if (DescribeMismatch(expected.subspan(r, 1), {&unexcused, 1}, tolerance))
      return MismatchCause::kFault;
    if (worst > kIllConditioned * largest) cause = MismatchCause::kIllConditioning;
  }
  return cause;
}

}  // namespace hlokit
