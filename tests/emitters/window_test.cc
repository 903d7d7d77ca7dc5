// Cumulative windows, and windows that are larger than their operands.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

#include "absl/strings/substitute.h"
#include "tests/emitters/kernel_check.h"

namespace hlokit {
namespace {

using absl::Substitute;

constexpr std::string_view kCombiners = R"(
  sum { a = s32[] parameter(0) b = s32[] parameter(1) c = add(a, b) }
  last_odd { a = s32[] parameter(0) b = s32[] parameter(1) one = s32[] constant(1)
             odd = compare(and(b, one), one), direction=EQ c = select(odd, b, a) }
  with_most { a = s32[] parameter(0) b = s32[] parameter(1) c = s32[] parameter(2) d = s32[] parameter(3)
              e = tuple(add(a, c), maximum(b, d)) }
)";

double WorkOf(const Compilation& compilation) {
  double work = 0;
  for (const FusionPlan& plan : compilation.program.plans) work += plan.cost.work;
  return work;
}

// The interpreter folds a window of up to 1,024 elements on its own, and a longer one from its
// neighbour's result. So the kernels meet both.
TEST_CASE(
    "A cumulative window takes linear work, and folds its init once and its elements in order") {
  const auto [lines, length] =
      GENERATE(table<int, int>({{2, 1000}, {1, 1024}, {3, 1025}, {1, 70001}, {9, 60000}}));
  const bool is_reverse = GENERATE(false, true);
  const char* combiner = GENERATE("sum", "last_odd");
  const Compilation compilation = CheckKernels(
      Substitute(
          "$0 ENTRY main { x = s32[$1,$2] parameter(0) init = s32[] constant(6) "
          "y = s32[$1,$2] reduce-window(x, init), window={size=$1x1 pad=$3_$4x0_0}, to_apply=$5 }",
          kCombiners, length, lines, is_reverse ? 0 : length - 1, is_reverse ? length - 1 : 0,
          combiner),
      {.assemble = false});
  CHECK(WorkOf(compilation) < 300.0 * lines * length);
}

TEST_CASE("So does one over several arrays, or over narrow floats") {
  CheckKernels(
      Substitute("$0 ENTRY main { x = s32[2000] parameter(0) init = s32[] constant(1) "
                 "y = (s32[2000], s32[2000]) reduce-window(x, x, init, init), window={size=2000 "
                 "pad=1999_0}, to_apply=with_most }",
                 kCombiners));
  CheckKernels(
      "sum { a = bf16[] parameter(0) b = bf16[] parameter(1) c = add(a, b) } ENTRY main { x = "
      "bf16[4,3000] parameter(0) init = bf16[] constant(0) "
      "y = bf16[4,3000] reduce-window(x, init), window={size=1x3000 pad=0_0x2999_0}, to_apply=sum "
      "}",
      {.tolerance = {1e-3, 1e-2}});
}

TEST_CASE("A window visits only the elements that exist") {
  const char* window =
      GENERATE("size=1099511627776 pad=549755813888_549755813888", "size=7 pad=6_6",
               "size=9 pad=12_9 stride=2 rhs_dilate=2", "size=8 pad=5_7 lhs_dilate=3",
               "size=6 pad=-1_14 lhs_dilate=2 rhs_dilate=3");
  const Compilation compilation =
      CheckKernels(Substitute("$0 ENTRY main { x = s32[3] parameter(0) init = s32[] constant(6) y "
                              "= reduce-window(x, init), window={$1}, to_apply=last_odd }",
                              kCombiners, window));
  CHECK(WorkOf(compilation) < 500);
}

}  // namespace
}  // namespace hlokit
