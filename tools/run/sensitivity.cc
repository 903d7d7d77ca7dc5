#include "tools/run/sensitivity.h"

#include <algorithm>
#include <cmath>

#include "driver/device.h"

namespace hlokit {
namespace {

// No error should be much larger than the largest spread in its array. A single element may move
// little by chance, so its own spread bounds it more loosely.
constexpr double kArrayFactor = 3;
constexpr double kElementFactor = 32;
// A few trials show how errors grow. They may well miss a decision that rounding can flip, as
// when an iteration stops or which of two values is larger. A flip moves few elements.
constexpr int kLeastTrials = 3;
constexpr int kMostTrials = 24;
constexpr int64_t kFewElements = 16;
constexpr double kSmallShare = 1.0 / 16;
// An error above this share of its array's largest element is more than rounding alone.
constexpr double kIllConditioned = 1.0 / 32;

int PartsOf(const Literal& array) { return IsComplex(array.type()) ? 2 : 1; }

// The array as real numbers, of which a complex element has two.
double PartAt(const Literal& array, int64_t i) {
  if (IsComplex(array.type()))
    return i % 2 == 0 ? array.GetComplex(i / 2).real() : array.GetComplex(i / 2).imag();
  return IsFloat(array.type()) ? array.GetFloat(i) : static_cast<double>(array.GetInteger(i));
}

int BitFor(double not_finite) { return std::isnan(not_finite) ? 1 : not_finite > 0 ? 2 : 4; }

}  // namespace

void Sensitivity::Outcomes::Add(double x) {
  if (!std::isfinite(x)) {
    others |= BitFor(x);
    return;
  }
  low = std::min(low, x);
  high = std::max(high, x);
}

bool Sensitivity::Outcomes::Explain(double expected, double actual, double allowance) const {
  // Large integers that differ may be equal as doubles, so an equal pair proves nothing.
  if (std::isfinite(expected) && std::isfinite(actual))
    return allowance > 0 && std::abs(expected - actual) <= allowance;
  const auto is_possible = [&](double x) {
    return std::isfinite(x) ? x >= low - allowance && x <= high + allowance
                            : (others & BitFor(x)) != 0;
  };
  return is_possible(expected) && is_possible(actual);
}

Sensitivity::Sensitivity(const Module& module, std::span<const Literal> arguments,
                         std::span<const Literal> reference, const InterpretOptions& options)
    : module_(module), arguments_(arguments), options_(options) {
  for (const Literal& result : reference) outcomes_.emplace_back(result.size() * PartsOf(result));
  Record(reference);
}

void Sensitivity::Record(std::span<const Literal> results) {
  for (size_t r = 0; r < results.size(); ++r) {
    for (int64_t i = 0; i < std::ssize(outcomes_[r]); ++i)
      outcomes_[r][i].Add(PartAt(results[r], i));
  }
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
  if (results.ok()) Record(*results);
}

Sensitivity::Comparison Sensitivity::Compare(std::span<const Literal> expected,
                                             std::span<const Literal> actual,
                                             const Tolerance& tolerance) const {
  Comparison comparison;
  for (size_t r = 0; r < expected.size(); ++r) {
    const std::vector<int64_t> outside = ElementsOutside(expected[r], actual[r], tolerance);
    if (outside.empty()) continue;
    double most = 0;
    double largest = 0;
    for (const Outcomes& own : outcomes_[r]) {
      most = std::max(most, own.spread());
      largest = std::max({largest, own.high, -own.low});
    }
    const int parts = PartsOf(expected[r]);
    for (const int64_t element : outside) {
      const std::span own = std::span(outcomes_[r]).subspan(element * parts, parts);
      const double spread = std::max(own.front().spread(), own.back().spread());
      const double allowance = std::min(kElementFactor * spread, kArrayFactor * most);
      for (int part = 0; part < parts; ++part) {
        const double wanted = PartAt(expected[r], element * parts + part);
        const double found = PartAt(actual[r], element * parts + part);
        if (!own[part].Explain(wanted, found, allowance)) ++comparison.unexplained;
        comparison.is_ill_conditioned |= !(std::abs(wanted - found) <= kIllConditioned * largest);
      }
    }
  }
  return comparison;
}

}  // namespace hlokit
