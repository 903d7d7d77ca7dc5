#include "hlo/eval/batch_norm.h"

#include <cmath>

#include "absl/functional/function_ref.h"
#include "absl/strings/numbers.h"
#include "support/arithmetic.h"
#include "support/check.h"

namespace hlokit::eval {

std::vector<Literal> BatchNorm(const Instruction& norm, std::span<const Literal* const> operands) {
  float epsilon = 0;
  HLOKIT_CHECK(absl::SimpleAtof(norm.text(Attr::kEpsilon), &epsilon));
  const Literal& x = *operands[0];
  const std::span<const int64_t> dims = x.shape().dims();
  const int64_t dimension = norm.integer(Attr::kFeatureIndex);
  const int64_t inner = Product(dims.subspan(dimension + 1));
  const int64_t samples = Product(dims.first(dimension)) * inner;

  std::vector<Literal> results;
  for (const Shape* leaf : norm.shape().leaves()) results.emplace_back(*leaf);
  for (int64_t feature = 0; feature < dims[dimension]; ++feature) {
    std::vector<int64_t> positions(samples);
    for (int64_t i = 0; i < samples; ++i) {
      positions[i] = (i / inner * dims[dimension] + feature) * inner + i % inner;
    }
    const auto sum_of = [&](absl::FunctionRef<double(int64_t position)> term) {
      double sum = 0;
      for (const int64_t i : positions) sum += term(i);
      return sum;
    };
    const auto given = [&](int operand) { return operands[operand]->GetFloat(feature); };
    const auto count = static_cast<double>(samples);
    const bool trains = norm.op() == Op::kBatchNormTraining;
    const bool is_gradient = norm.op() == Op::kBatchNormGrad;

    const double mean = trains ? sum_of([&](int64_t i) { return x.GetFloat(i); }) / count
                               : given(is_gradient ? 2 : 3);
    const auto square = [&](int64_t i) { return std::pow(x.GetFloat(i) - mean, 2); };
    const double variance = trains ? sum_of(square) / count : given(is_gradient ? 3 : 4);
    const double deviation = std::sqrt(variance + epsilon);
    const auto z = [&](int64_t i) { return (x.GetFloat(i) - mean) / deviation; };
    if (!is_gradient) {
      for (const int64_t i : positions) results[0].SetFloat(i, z(i) * given(1) + given(2));
      if (trains) results[1].SetFloat(feature, mean);
      if (trains) results[2].SetFloat(feature, variance);
      continue;
    }
    const auto dy = [&](int64_t i) { return operands[4]->GetFloat(i); };
    const double dscale = sum_of([&](int64_t i) { return dy(i) * z(i); });
    const double doffset = sum_of(dy);
    for (const int64_t i : positions) {
      results[0].SetFloat(i, (dy(i) - (doffset + z(i) * dscale) / count) * given(1) / deviation);
    }
    results[1].SetFloat(feature, dscale);
    results[2].SetFloat(feature, doffset);
  }
  return results;
}

}  // namespace hlokit::eval
