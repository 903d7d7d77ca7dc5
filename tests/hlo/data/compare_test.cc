#include "hlo/data/compare.h"

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "hlo/data/format.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "tests/hlo/eval/run.h"

namespace hlokit::testing {
namespace {

Literal Constant(std::string_view shape, std::string_view value) {
  return Parse(absl::StrCat("ENTRY main { c = ", shape, " constant(", value, ") }"))
      ->entry()
      ->root()
      ->literal();
}

bool Agree(std::string_view shape, std::string_view expected, std::string_view actual,
           const Tolerance& tolerance = {}) {
  return !DescribeMismatch(std::vector{Constant(shape, expected)},
                           std::vector{Constant(shape, actual)}, tolerance);
}

TEST_CASE("a float is wrong only outside both bounds") {
  CHECK(Agree("f32[]", "1e-6", "9e-4"));
  CHECK(Agree("f32[]", "1000", "1000.9"));
  CHECK_FALSE(Agree("f32[]", "1000", "1001.1"));
  CHECK_FALSE(Agree("f32[]", "0", "0.002"));
  CHECK(Agree("c64[]", "(1000, 0)", "(1000, 0.9)"));
  CHECK_FALSE(Agree("c64[]", "(1000, 0)", "(1000, 1.1)"));
}

TEST_CASE("no bound excuses an infinity, a NaN or an integer") {
  const Tolerance loose{1e30, 1e30};
  CHECK(Agree("f32[3]", "{nan, inf, 0}", "{-nan, inf, -0.0}", Tolerance::Exact()));
  CHECK_FALSE(Agree("f32[]", "nan", "0", loose));
  CHECK_FALSE(Agree("f32[]", "0", "nan", loose));
  CHECK_FALSE(Agree("f32[]", "inf", "-inf", loose));
  CHECK_FALSE(Agree("f16[]", "65504", "inf", loose));
  CHECK_FALSE(Agree("c64[]", "(inf, 1)", "(inf, 2)"));
  CHECK_FALSE(Agree("s64[]", "9007199254740992", "9007199254740993", loose));
}

TEST_CASE("a narrow float may be off by one step, if the caller allows it") {
  CHECK(Agree("bf16[]", "256", "258"));
  CHECK(Agree("bf16[]", "256", "255"));
  CHECK_FALSE(Agree("bf16[]", "256", "254"));
  CHECK_FALSE(Agree("bf16[]", "256", "258", {.allow_rounding_step = false}));
  CHECK(Agree("f4e2m1fn[]", "0", "0.5"));
  CHECK_FALSE(Agree("f4e2m1fn[]", "0", "1"));
  CHECK_FALSE(Agree("f32[]", "1", "1.0000001", {.absolute = 0, .relative = 0}));
}

TEST_CASE("a mismatch names the output, the count, the indices and the values") {
  const Literal same = Constant("s32[]", "1");
  const std::vector expected = {same, Constant("f32[2,2]", "{{1, 2}, {3, 4}}"), same};
  const std::vector actual = {same, Constant("f32[2,2]", "{{1, 2.1}, {3, 40}}"), expected[1]};
  CHECK(DescribeMismatch(expected, actual) ==
        "output 1, f32[2,2]: 2 of 4 elements differ, first at [0,1]: expected 2, got 2.1; "
        "worst at [1,1]: expected 4, got 40\n"
        "output 2, s32[]: got the shape f32[2,2]");
  CHECK(DescribeMismatch(expected, {}) == "expected 3 outputs, got 0");
}

TEST_CASE("a literal prints with the digits that it needs, up to a limit of elements") {
  CHECK(FormatLiteral(Constant("f32[3]", "{0.1, 1.0000001, -inf}")) ==
        "f32[3] {0.1, 1.0000001, -inf}");
  CHECK(FormatLiteral(Constant("pred[2,2]", "{{1, 0}, {0, 1}}"), 3) ==
        "pred[2,2] {{true, false}, {false, ...}}");
}

}  // namespace
}  // namespace hlokit::testing
