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
// A few trials show how errors grow. They may well miss a decision that rounding can flip, as
// when an iteration stops or which of two values is larger. A flip moves few elements.
constexpr int kLeastTrials = 3;
constexpr int kMostTrials = 24;
constexpr int64_t kFewElements = 16;
constexpr double kSmallShare = 1.0 / 16;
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

double LargestFinite(const Literal& array) {
  double largest = 0;
  for (int64_t i = 0; i < array.size(); ++i) {
    if (const double size = std::abs(NumberAt(array, i)); std::isfinite(size))
      largest = std::max(largest, size);
  }
  return largest;
}

}  // namespace

Sensitivity::Sensitivity(const Module& module, std::span<const Literal> arguments,
                         std::span<const Literal> reference, const InterpretOptions& options)
    : module_(module), arguments_(arguments), reference_(reference), options_(options) {
  for (const Literal& result : reference) movement_.emplace_back(result.size());
}

MismatchCause Sensitivity::CauseOf(std::span<const Literal> expected,
                                   std::span<const Literal> actual, const Tolerance& tolerance) {
  if (!std::ranges::equal(expected, actual, &Shape::EqualsIgnoringLayout, &Literal::shape,
                          &Literal::shape))
    return MismatchCause::kFault;
  int64_t elements = 0;
  for (const Literal& result : expected) elements += result.size();
  const int64_t few = std::max(kFewElements, static_cast<int64_t>(kSmallShare * elements));
  while (true) {
    const auto [unexplained, is_ill_conditioned] = Compare(expected, actual, tolerance);
    if (unexplained == 0)
      return is_ill_conditioned ? MismatchCause::kIllConditioning : MismatchCause::kRounding;
    if (options_.rounding_trial >= (unexplained <= few ? kMostTrials : kLeastTrials))
      return MismatchCause::kFault;
    RunTrial();
  }
}

void Sensitivity::RunTrial() {
  ++options_.rounding_trial;
  const auto loaded =
      Device::Open(DeviceKind::kInterpreter, {.interpreter = options_}).value().Load(module_);
  const auto results = loaded.ok() ? (*loaded)->Run(arguments_) : loaded.status();
  // A run that fails, as a loop that no longer ends does, excuses nothing.
  for (size_t r = 0; results.ok() && r < reference_.size(); ++r) {
    for (int64_t i = 0; i < reference_[r].size(); ++i) {
      movement_[r][i] = std::max(movement_[r][i], Distance(reference_[r], (*results)[r], i));
    }
  }
}

Sensitivity::Comparison Sensitivity::Compare(std::span<const Literal> expected,
                                             std::span<const Literal> actual,
                                             const Tolerance& tolerance) const {
  Comparison comparison;
  for (size_t r = 0; r < expected.size(); ++r) {
    const std::vector<int64_t> outside = ElementsOutside(expected[r], actual[r], tolerance);
    if (outside.empty()) continue;
    const double most = std::ranges::max(movement_[r]);
    const double largest = LargestFinite(expected[r]);
    for (const int64_t i : outside) {
      const double error = Distance(expected[r], actual[r], i);
      if (error > std::min(kElementFactor * movement_[r][i], kArrayFactor * most))
        ++comparison.unexplained;
      comparison.is_ill_conditioned |= error > kIllConditioned * largest;
    }
  }
  return comparison;
}

}  // namespace hlokit
