#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "tests/xla_passes/expand/expansion_check.h"

namespace hlokit {
namespace {

// Composes maps x -> a x + b, which is associative but not commutative.
constexpr std::string_view kCompose = R"(step {
  a = s32[3] parameter(0)
  b = s32[3] parameter(1)
  carried_a = s32[3] parameter(2)
  carried_b = s32[3] parameter(3)
  next_a = s32[3] multiply(a, carried_a)
  next_b = s32[3] add(multiply(a, carried_b), b)
  ROOT all = tuple(next_a, next_b, next_a, next_b)
})";

std::string Recurrence(int length, bool is_reverse, bool is_associative) {
  const std::string input = absl::StrCat("s32[3,", length, "]");
  return ModuleOf(
      absl::Substitute("($0, $0, s32[3], s32[3])", input), "scan",
      {input, input, "s32[3]", "s32[3]"},
      absl::Substitute(
          "dimensions={1}, num_carries=2, is_reverse=$0, is_associative=$1, to_apply=step",
          is_reverse, is_associative),
      kCompose);
}

TEST_CASE("A scan keeps the order of its operands, in blocks and in a loop") {
  const int length = GENERATE(0, 1, 2, 5, 16, 17, 32, 33, 257, 300);
  const bool is_reverse = GENERATE(false, true);
  CheckExpansion(Recurrence(length, is_reverse, GENERATE(false, true)));
}

TEST_CASE("An associative scan needs no loop, and its size is logarithmic") {
  const auto small = Expanded(Recurrence(1 << 8, false, true));
  const auto large = Expanded(Recurrence(1 << 16, false, true));
  CHECK(CountOf(*large, Op::kWhile) == 0);
  const int64_t middle = SizeOf(*Expanded(Recurrence(1 << 12, false, true)));
  CHECK(SizeOf(*large) - middle <= middle - SizeOf(*small));
}

TEST_CASE("A scan whose step mixes the elements of a slice is a loop") {
  CheckExpansion(ModuleOf("(s32[7,4], s32[4])", "scan", {"s32[7,4]", "s32[4]"},
                          "dimensions={0}, num_carries=1, is_associative=true, to_apply=step",
                          R"(step {
    x = s32[4] parameter(0)
    carried = s32[4] parameter(1)
    turned = s32[4] reverse(carried), dimensions={0}
    next = s32[4] add(x, turned)
    ROOT both = tuple(next, next)
  })"));
}

}  // namespace
}  // namespace hlokit
