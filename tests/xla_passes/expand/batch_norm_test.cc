// The definition and its slope check both the expansions and the interpreter.

#include <cmath>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "hlo/load_module.h"
#include "tests/support/inputs.h"
#include "tests/xla_passes/expand/expansion_check.h"
#include "xla_passes/expand/expand.h"

namespace hlokit {
namespace {

constexpr char kWhole[] = "f64[2,3,4]{0,2,1}";
constexpr char kFeatures[] = "f64[3]";
constexpr char kAttributes[] = "epsilon=0.125, feature_index=1";
constexpr int kSamples = 8;

int64_t FeatureOf(int64_t element) { return element / 4 % 3; }

std::string WithThreeResults(std::string_view op, const std::vector<std::string>& operands) {
  return ModuleOf(absl::StrCat("(", kWhole, ", ", kFeatures, ", ", kFeatures, ")"), op, operands,
                  kAttributes);
}

std::string Training() {
  return WithThreeResults("batch-norm-training", {kWhole, kFeatures, kFeatures});
}

// (y, mean, variance) from (x, scale, offset).
std::vector<Literal> Train(const std::vector<Literal>& in) {
  std::vector<Literal> out = {in[0], Literal(in[1].shape()), Literal(in[1].shape())};
  const auto add = [](Literal& sums, int64_t f, double term) {
    sums.SetFloat(f, sums.GetFloat(f) + term / kSamples);
  };
  const auto centred = [&](int64_t i) { return in[0].GetFloat(i) - out[1].GetFloat(FeatureOf(i)); };
  for (int64_t i = 0; i < in[0].size(); ++i) add(out[1], FeatureOf(i), in[0].GetFloat(i));
  for (int64_t i = 0; i < in[0].size(); ++i) add(out[2], FeatureOf(i), centred(i) * centred(i));
  for (int64_t i = 0; i < in[0].size(); ++i) {
    const int64_t f = FeatureOf(i);
    const double z = centred(i) / std::sqrt(out[2].GetFloat(f) + 0.125);
    out[0].SetFloat(i, z * in[1].GetFloat(f) + in[2].GetFloat(f));
  }
  return out;
}

void CheckResults(const std::string& text, const std::vector<Literal>& arguments,
                  const std::vector<Literal>& expected) {
  for (const auto& module : {Expanded(text), ParseOrFail(text)}) {
    const auto mismatch = DescribeMismatch(expected, ResultsOf(*module, arguments),
                                           {.absolute = 1e-7, .relative = 0});
    INFO(mismatch.value_or(""));
    CHECK_FALSE(mismatch.has_value());
  }
}

TEST_CASE("batch-norm-training and -inference follow the definition") {
  const std::vector<Literal> in = ArgumentsFor(Training());
  const std::vector<Literal> out = Train(in);
  CheckResults(Training(), in, out);
  CheckResults(ModuleOf(kWhole, "batch-norm-inference",
                        {kWhole, kFeatures, kFeatures, kFeatures, kFeatures}, kAttributes),
               {in[0], in[1], in[2], out[1], out[2]}, {out[0]});
}

TEST_CASE("batch-norm-grad is the slope of batch-norm-training") {
  const std::vector<Literal> in = ArgumentsFor(Training());
  const Literal dy = ArgumentsFor(Training(), /*seed=*/2)[0];
  constexpr double kStep = 1e-5;
  const auto loss = [&](size_t argument, int64_t i, double step) {
    std::vector<Literal> moved = in;
    moved[argument].SetFloat(i, in[argument].GetFloat(i) + step);
    const Literal y = Train(moved)[0];
    double sum = 0;
    for (int64_t j = 0; j < y.size(); ++j) sum += y.GetFloat(j) * dy.GetFloat(j);
    return sum;
  };
  std::vector<Literal> slopes = in;
  for (size_t argument = 0; argument < in.size(); ++argument) {
    for (int64_t i = 0; i < in[argument].size(); ++i) {
      const double rise = loss(argument, i, kStep) - loss(argument, i, -kStep);
      slopes[argument].SetFloat(i, rise / (2 * kStep));
    }
  }
  const std::vector<Literal> out = Train(in);
  CheckResults(
      WithThreeResults("batch-norm-grad", {kWhole, kFeatures, kFeatures, kFeatures, kWhole}),
      {in[0], in[1], out[1], out[2], dy}, slopes);
}

TEST_CASE("a malformed batch-norm is a located error") {
  const auto error = [](const std::string& last, std::string_view attributes) {
    const std::string text = ModuleOf(kWhole, "batch-norm-inference",
                                      {kWhole, kFeatures, kFeatures, kFeatures, last}, attributes);
    const absl::Status status = LoadModuleFromBytes(text, "bad.hlo").status();
    CHECK(absl::IsInvalidArgument(status));
    CHECK(status.message().find(":9:") != std::string::npos);
    return std::string(status.message());
  };
  CHECK(error("f64[4]", kAttributes).find("found f64[4]") != std::string::npos);
  CHECK(error(kFeatures, "epsilon=1, feature_index=3").find("feature_index") != std::string::npos);
  CHECK(error(kFeatures, "feature_index=1").find("epsilon") != std::string::npos);
}

}  // namespace
}  // namespace hlokit
