#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "absl/strings/substitute.h"
#include "tests/emitters/kernel_check.h"

namespace hlokit {
namespace {

using absl::Substitute;
using Catch::Generators::from_range;
using Catch::Matchers::ContainsSubstring;

std::string WithCombiners(std::string_view type, std::string_view body) {
  return Substitute(R"(
    add { a = $0[] parameter(0)  b = $0[] parameter(1)  ROOT r = $0[] add(a, b) }
    max { a = $0[] parameter(0)  b = $0[] parameter(1)  ROOT r = $0[] maximum(a, b) }
    argmax {
      a = $0[] parameter(0)  i = s32[] parameter(1)  b = $0[] parameter(2)  j = s32[] parameter(3)
      larger = pred[] compare(b, a), direction=GT  equal = pred[] compare(b, a), direction=EQ
      earlier = pred[] compare(j, i), direction=LT  tie = pred[] and(equal, earlier)  wins = pred[] or(larger, tie)
      value = $0[] select(wins, b, a)  index = s32[] select(wins, j, i)
      ROOT r = ($0[], s32[]) tuple(value, index)
    }
    body { $1 })",
                    type, body);
}

// The init is not neutral, so it must count exactly once.
std::string Sum(std::string_view type, std::string_view from, std::string_view to,
                std::string_view dims) {
  return WithCombiners(type, Substitute(R"(
    x = $0$1 parameter(0)
    init = $0[] constant($4)
    ROOT sums = $0$2 reduce(x, init), dimensions={$3}, to_apply=add)",
                                        type, from, to, dims, type[0] == 'c' ? "(1, 1)" : "1"));
}

TEST_CASE("Rows and columns of sizes around every boundary") {
  const int64_t steps = GENERATE(from_range(kBoundarySizes));
  const int64_t points = GENERATE(0, 1, 3, 33, 128);
  const std::string layout = GENERATE("{1,0}", "{0,1}");
  CHECK(LaunchCount(CheckKernels(Sum("s32", Substitute("[$0,$1]$2", points, steps, layout),
                                     Substitute("[$0]", points), "1"))) <= 1);
}

TEST_CASE("Each arrangement of threads is chosen where it fits") {
  const auto [from, to, dims, schedule] =
      GENERATE(table<std::string, std::string, std::string, std::string>({
          {"[6,4096]", "[6]", "1", ": row reduction"},
          {"[500,32]", "[500]", "1", ": multi-row reduction"},
          {"[3,40,8200]", "[3,8200]", "1", ": column reduction"},
          {"[70,256,6]", "[70,6]", "1", ": small-column reduction"},
          {"[9,7,300]", "[7]", "0,2", ": row reduction"},
          {"[17,19,127]", "[17,19]{0,1}", "2", ": row reduction"},
      }));
  CHECK_THAT(PlanText(CheckKernels(Sum("s32", from, to, dims))), ContainsSubstring(schedule));
}

TEST_CASE("Shuffles and shared memory carry every width") {
  const std::string type =
      GENERATE("pred", "s4", "u8", "s16", "s64", "f16", "bf16", "f32", "f64", "c64", "c128");
  const std::string layout = GENERATE("{1,0}", "{0,1}");
  CheckKernels(Sum(type, "[5,1000]" + layout, "[5]", "1"), {.tolerance = {}});
}

TEST_CASE("A variadic reduction breaks ties as its combiner says") {
  const auto [rows, columns, axis] =
      GENERATE(table<int, int, int>({{7, 2000, 1}, {700, 37, 0}, {2, 300001, 1}}));
  CheckKernels(WithCombiners("s32", Substitute(R"(
    x = s32[$0,$1] parameter(0)
    at = s32[$0,$1] iota(), iota_dimension=$2
    least = s32[] constant(-100)
    ROOT best = (s32[$3], s32[$3]) reduce(x, at, least, least), dimensions={$2}, to_apply=argmax)",
                                               rows, columns, axis, axis == 0 ? columns : rows)));
}

TEST_CASE("A very long reduction gets a second stage") {
  const auto [from, to, dims] = GENERATE(table<std::string, std::string, std::string>({
      {"[2,262144]", "[2]", "1"},
      {"[200003]", "[]", "0"},
      {"[9001,40]", "[40]", "0"},
      {"[3,50,61,33]{1,3,2,0}", "[50]", "0,2,3"},
  }));
  CHECK(LaunchCount(CheckKernels(Sum("s32", from, to, dims))) == 2);
}

TEST_CASE("A softmax with side outputs is one kernel that reads its row three times") {
  const int64_t columns = GENERATE(5, 64, 1000, 4100);
  const Compilation compilation = CheckKernels(WithCombiners("f32", Substitute(R"(
    x = f32[67,$0] parameter(0)
    least = f32[] constant(-inf)
    zero = f32[] constant(0)
    top = f32[67] reduce(x, least), dimensions={1}, to_apply=max
    tops = f32[67,$0] broadcast(top), dimensions={0}
    shifted = f32[67,$0] subtract(x, tops)
    weights = f32[67,$0] exponential(shifted)
    total = f32[67] reduce(weights, zero), dimensions={1}, to_apply=add
    totals = f32[67,$0] broadcast(total), dimensions={0}
    softmax = f32[67,$0] divide(weights, totals)
    log_total = f32[67] log(total)
    negated = f32[67,$0] negate(x)
    ROOT all = (f32[67,$0], f32[67], f32[67,$0]) tuple(softmax, log_total, negated))",
                                                                               columns)),
                                               {.tolerance = {.absolute = 0, .relative = 1e-5}});
  REQUIRE(LaunchCount(compilation) == 1);
  CHECK(compilation.program.plans[0].kernels[0].parts.at(0).body.loops.size() == 3);
}

TEST_CASE("Reductions of different shapes share a launch") {
  CHECK(LaunchCount(CheckKernels(WithCombiners("s32", R"(
    x = s32[300,70] parameter(0)
    y = s32[9] parameter(1)
    zero = s32[] constant(0)
    rows = s32[300] reduce(x, zero), dimensions={1}, to_apply=add
    columns = s32[70] reduce(x, zero), dimensions={0}, to_apply=max
    all = s32[] reduce(x, zero), dimensions={0,1}, to_apply=add
    other = s32[9] not(y)
    ROOT results = (s32[300], s32[70], s32[], s32[9]) tuple(rows, columns, all, other))"))) == 1);
}

TEST_CASE("A reduction may be sliced where another one says") {
  CheckKernels(WithCombiners("s32", R"(
    x = s32[100,16] parameter(0)
    y = s32[16] parameter(1)
    zero = s32[] constant(0)
    sums = s32[100] reduce(x, zero), dimensions={1}, to_apply=add
    start = s32[] reduce(y, zero), dimensions={0}, to_apply=max
    ROOT one = s32[1] dynamic-slice(sums, start), dynamic_slice_sizes={1})"));
}

}  // namespace
}  // namespace hlokit
