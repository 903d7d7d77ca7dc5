#include "tools/run/sensitivity.h"

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "hlo/data/random_arguments.h"
#include "tests/support/inputs.h"
#include "tests/support/value_of.h"

namespace hlokit {
namespace {

constexpr std::string_view kInputs = R"(
  x = f32[64] parameter(0)
  splat = f32[64] broadcast(f32[] constant(1e9)), dimensions={}
)";

// The verdict on the interpreter's own result, with `planted` in the place of its first element.
MismatchCause CauseWith(std::string_view body, double (*planted)(double)) {
  const auto module = ParseOrFail(absl::StrCat("ENTRY main {", kInputs, body, "}"));
  const std::vector<Literal> arguments = ValueOf(RandomArguments(*module, 1));
  const std::vector<Literal> expected = ValueOf(Interpret(*module, arguments));
  std::vector<Literal> actual = expected;
  if (IsFloat(actual[0].type())) {
    actual[0].SetFloat(0, planted(actual[0].GetFloat(0)));
  } else {
    actual[0].SetBits(0,
                      static_cast<int64_t>(planted(static_cast<double>(actual[0].GetInteger(0)))));
  }
  REQUIRE(DescribeMismatch(expected, actual));
  return Sensitivity(*module, arguments, expected, {}).CauseOf(expected, actual, {});
}

TEST_CASE("An integer may move as far as the float that it comes from, and no further") {
  constexpr std::string_view kQuantize = "y = s32[64] convert(multiply(tanh(x), splat))";
  CHECK(CauseWith(kQuantize, [](double y) { return y + 8; }) == MismatchCause::kRounding);
  CHECK(CauseWith(kQuantize, [](double) { return 7.0; }) == MismatchCause::kFault);
}

TEST_CASE("An overflow, an underflow and an exact power excuse nothing") {
  const auto five = [](double) { return 5.0; };
  CHECK(CauseWith("y = exponential(splat)", five) == MismatchCause::kFault);
  CHECK(CauseWith("y = log(exponential(negate(splat)))", five) == MismatchCause::kFault);
  CHECK(CauseWith(R"(ten = f32[64] broadcast(f32[] constant(10)), dimensions={}
                     y = multiply(subtract(power(ten, divide(ten, ten)), ten), splat))",
                  five) == MismatchCause::kFault);
}

TEST_CASE("A long sum that lacks one term is a fault") {
  CHECK(CauseWith("a = f32[65536] parameter(1) b = f32[65536] parameter(2) y = f32[] dot(a, b), "
                  "lhs_contracting_dims={0}, rhs_contracting_dims={0}",
                  [](double y) { return y * 1.005; }) == MismatchCause::kFault);
}

}  // namespace
}  // namespace hlokit
