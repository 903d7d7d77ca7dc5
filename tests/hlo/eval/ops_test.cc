// What the recorded answers of XLA:CPU cannot show: layouts, accuracy, and ops that it lacks.

#include <cmath>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "catch2/catch_test_macros.hpp"
#include "hlo/eval/interpreter.h"
#include "hlo/ir/literal.h"
#include "tests/hlo/eval/run.h"

namespace hlokit::testing {
namespace {

std::string RunEntry(std::string_view body, std::string_view computations = "") {
  return Run(absl::StrCat(computations, "\nENTRY main {\n", body, "\n}"));
}

TEST_CASE("a bitcast follows the layouts of instructions") {
  CHECK(RunEntry(R"(a = s32[2,3]{1,0} constant({{1, 2, 3}, {4, 5, 6}})
                    b = s32[2,3]{0,1} copy(a)
                    c = s32[6] bitcast(b))") == "s32[6] {1, 4, 2, 5, 3, 6}");
  CHECK(RunEntry(R"(a = u8[2,2]{0,1} constant({{1, 2}, {3, 4}})
                    b = u16[2] bitcast(a))") == "u16[2] {769, 1026}");
  CHECK(RunEntry(R"(a = s4[4]{0:E(4)} constant({1, -1, -8, 2})
                    b = u8[2] bitcast(a))") == "u8[2] {241, 40}");
}

TEST_CASE("bitcast-convert puts low bits first, whatever the layout") {
  CHECK(RunEntry(R"(a = f32[2] constant({1, -2})
                    b = u16[2,2]{0,1} bitcast-convert(a))") == "u16[2,2] {{0, 16256}, {0, 49152}}");
  CHECK(RunEntry(R"(a = u8[] constant(241)
                    b = s4[2] bitcast-convert(a))") == "s4[2] {1, -1}");
  CHECK(RunEntry(R"(a = u32[2] constant({1, 1})
                    b = u64[] bitcast-convert(a))") == "u64[] 4294967297");
}

TEST_CASE("the largest u64 is a large index, not a negative one") {
  CHECK(RunEntry(R"(a = s32[4] iota(), iota_dimension=0
                    i = u64[] constant(18446744073709551615)
                    b = s32[2] dynamic-slice(a, i), dynamic_slice_sizes={2})") == "s32[2] {2, 3}");
}

TEST_CASE("fma rounds once") {
  CHECK(RunEntry(R"(a = f32[] constant(4097)
                    c = f32[] constant(-16785408)
                    d = f32[] fma(a, a, c))") == "f32[] 1");
}

TEST_CASE("the weak order has one zero, and one NaN that comes last") {
  CHECK(RunEntry(R"(a = f32[5] constant({-0.0, -nan, inf, -nan, 1})
                    b = f32[5] constant({0, nan, -nan, -inf, 2})
                    c = pred[5] compare(a, b), direction=LT, order=WEAK)") ==
        "pred[5] {false, false, true, false, true}");
}

TEST_CASE("a scan that runs backwards keeps its outputs in the order of its inputs") {
  CHECK(RunEntry(R"(a = s32[3] constant({1, 2, 3})
                    b = s32[] constant(10)
                    c = (s32[3], s32[]) scan(a, b), dimensions={0}, num_carries=1, is_reverse=true, to_apply=step)",
                 R"(step {
                    x = s32[] parameter(0)
                    carry = s32[] parameter(1)
                    ROOT both = tuple(carry, subtract(x, carry))
                    })") == "s32[3] {9, -7, 10}; s32[] -8");
}

TEST_CASE("a ragged-dot gives zeros for the rows past its last group") {
  CHECK(RunEntry(R"(a = s32[4,1] constant({{1}, {2}, {3}, {4}})
                    b = s32[3,1,1] constant({{{10}}, {{100}}, {{1000}}})
                    n = s32[3] constant({1, 0, 2})
                    c = s32[4,1] ragged-dot(a, b, n), lhs_contracting_dims={1}, rhs_contracting_dims={1},
                        lhs_ragged_dims={0}, rhs_group_dims={0})") ==
        "s32[4,1] {{10}, {2000}, {3000}, {0}}");
}

TEST_CASE("each scale of a scaled-dot covers a block of neighbours") {
  CHECK(RunEntry(R"(a = f32[1,4] constant({{1, 2, 3, 4}})
                    b = f32[4,1] constant({{1}, {1}, {1}, {1}})
                    s = f32[1,2] constant({{1, 100}})
                    t = f32[1,1] constant({{2}})
                    c = f32[1,1] scaled-dot(a, b, s, t), lhs_contracting_dims={1}, rhs_contracting_dims={0})") ==
        "f32[1,1] {{1406}}");
}

TEST_CASE("mulhi gives the high half by the operands' signedness") {
  CHECK(RunEntry(R"(a = s8[3] constant({-128, -1, 127})
                    b = s8[3] constant({-128, 1, 127})
                    c = s8[3] mulhi(a, b))") == "s8[3] {64, -1, 63}");
  CHECK(RunEntry(R"(a = u64[] constant(18446744073709551615)
                    b = u64[] mulhi(a, a))") == "u64[] 18446744073709551614");
}

TEST_CASE("stochastic-convert rounds away from zero below the fraction") {
  CHECK(RunEntry(R"(a = f16[6] constant({2.25, 2.25, -2.25, 127.5, -inf, nan})
                    r = u16[6] constant({16383, 16384, 0, 0, 0, 0})
                    b = s8[6] stochastic-convert(a, r))") == "s8[6] {3, 2, -3, 127, -128, 0}");
}

TEST_CASE("long sums lose no small terms") {
  // From left to right, a sum of ones stops at 256 in bf16.
  const auto sum_of_ones = [](std::string_view root) {
    return RunEntry(
        R"(zero = bf16[] constant(0)
                       one = bf16[] constant(1)
                       ones = bf16[4096] broadcast(one), dimensions={}
                       sum = bf16[] reduce(ones, zero), dimensions={0}, to_apply=add)",
        absl::StrCat("add { x = bf16[] parameter(0)  y = bf16[] parameter(1)\n", root, "}"));
  };
  CHECK(sum_of_ones("z = bf16[] add(x, y)") == "bf16[] 4096");
  CHECK(sum_of_ones("z = bf16[] add(x, y)  same = bf16[] copy(z)") == "bf16[] 4096");
  CHECK(RunEntry(R"(one = bf16[] constant(1)
                    ones = bf16[4096] broadcast(one), dimensions={}
                    sum = bf16[] dot(ones, ones), lhs_contracting_dims={0},
                                                  rhs_contracting_dims={0})") == "bf16[] 4096");
}

TEST_CASE("a reduction keeps the order of its elements and takes the initial value once") {
  CHECK(RunEntry(R"(a = s32[1000] iota(), iota_dimension=0
                    seven = s32[] constant(7)
                    r = (s32[], s32[]) reduce(a, a, seven, seven), dimensions={0}, to_apply=f)",
                 R"(f {
                      x0 = s32[] parameter(0)  x1 = s32[] parameter(1)
                      y0 = s32[] parameter(2)  y1 = s32[] parameter(3)
                      sum = s32[] add(x0, y0)
                      ROOT sum_and_last = (s32[], s32[]) tuple(sum, y1)
                    })") == "s32[] 499507; s32[] 999");
}

TEST_CASE("empty arrays reduce to the initial value and contract to zero") {
  CHECK(RunEntry(R"(a = f32[2,0] iota(), iota_dimension=0
                    one = f32[] constant(1)
                    r = f32[2] reduce(a, one), dimensions={1}, to_apply=add
                    d = f32[2,2] dot(a, a), lhs_contracting_dims={1}, rhs_contracting_dims={1}
                    t = (f32[2], f32[2,2]) tuple(r, d))",
                 "add { x = f32[] parameter(0)  y = f32[] parameter(1)  z = f32[] add(x, y) }") ==
        "f32[2] {1, 1}; f32[2,2] {{0, 0}, {0, 0}}");
}

TEST_CASE("a scalar computation may hold calls, or whole arrays") {
  const auto map = [](std::string_view body) {
    return RunEntry(R"(a = s32[3] constant({0, 1, 2})
                       b = s32[3] map(a), dimensions={0}, to_apply=f)",
                    absl::Substitute(R"(twice { x = s32[] parameter(0)  y = s32[] add(x, x) }
                                        f { x = s32[] parameter(0)  $0 })",
                                     body));
  };
  CHECK(map("y = s32[] call(x), to_apply=twice  z = s32[] call(y), to_apply=twice") ==
        "s32[3] {0, 4, 8}");
  CHECK(map(R"(table = s32[3] constant({7, 5, 3})
               entry = s32[1] dynamic-slice(table, x), dynamic_slice_sizes={1}
               y = s32[] reshape(entry))") == "s32[3] {7, 5, 3}");
}

TEST_CASE("an error inside a scalar computation ends the run") {
  CHECK(Run(R"(always { x = s32[] parameter(0)  yes = pred[] constant(true) }
               same { x = s32[] parameter(0) }
               f { x = s32[] parameter(0)  y = s32[] while(x), condition=always, body=same }
               ENTRY main {
                 a = s32[3] iota(), iota_dimension=0
                 b = s32[3] map(a), dimensions={0}, to_apply=f
               })",
            {.max_loop_iterations = 5})
            .starts_with("RESOURCE_EXHAUSTED: test.hlo:3:"));
}

TEST_CASE("a variadic scatter may read the array that it updates") {
  CHECK(RunEntry(R"(a = s32[3] iota(), iota_dimension=0
                    i = s32[3] constant({2, 2, 0})
                    s = (s32[3], s32[3]) scatter(a, a, i, a, a), update_window_dims={},
                        inserted_window_dims={0}, scatter_dims_to_operand_dims={0},
                        index_vector_dim=1, to_apply=f)",
                 R"(f {
                      x0 = s32[] parameter(0)  x1 = s32[] parameter(1)
                      y0 = s32[] parameter(2)  y1 = s32[] parameter(3)
                      sum = s32[] add(x0, y0)
                      ROOT sum_and_last = (s32[], s32[]) tuple(sum, y1)
                    })") == "s32[3] {2, 1, 3}; s32[3] {2, 1, 1}");
}

TEST_CASE("select-and-scatter meets a window's elements in row-major order") {
  CHECK(RunEntry(R"(a = s32[2,2] constant({{1, 3}, {3, 2}})
                    source = s32[1,1] constant({{5}})
                    zero = s32[] constant(0)
                    s = s32[2,2] select-and-scatter(a, source, zero), window={size=2x2},
                        select=keep, scatter=add)",
                 R"(keep { x = s32[] parameter(0)  y = s32[] parameter(1)
                           z = pred[] compare(x, y), direction=GE }
                    add { x = s32[] parameter(0)  y = s32[] parameter(1)  z = s32[] add(x, y) })") ==
        "s32[2,2] {{0, 5}, {0, 0}}");
}

TEST_CASE("an integer power uses every bit of its exponent") {
  // XLA:CPU reads six, and so makes 0 to the 64th 1.
  CHECK(RunEntry(R"(a = u32[3] constant({0, 2, 3})
                    b = u32[3] constant({64, 65, 64})
                    c = u32[3] power(a, b))") == "u32[3] {0, 0, 2038349057}");
}

TEST_CASE("f64 narrows with one rounding") {
  // XLA:CPU goes through f32, where this value is a tie.
  CHECK(RunEntry("a = f64[] constant(257.0000000001)  b = bf16[] convert(a)") == "bf16[] 258");
}

TEST_CASE("topk puts the first of equal values first") {
  const auto top = [](std::string_view op) {
    return RunEntry(
        absl::StrCat("a = f32[5] constant({3, 1, 3, 1, 2})  t = (f32[3], s32[3]) ", op));
  };
  CHECK(top("topk(a), k=3") == "f32[3] {3, 3, 2}; s32[3] {0, 2, 4}");
  CHECK(top("topk(a), k=3, largest=false") == "f32[3] {1, 1, 2}; s32[3] {1, 3, 4}");
  CHECK(top(R"(custom-call(a), custom_call_target="TopK")") == top("topk(a), k=3"));
}

TEST_CASE("only a matrix that is not positive definite factors to NaNs") {
  CHECK(RunEntry(R"(a = f32[2,2,2] constant({{{1, 2}, {2, 1}}, {{4, 2}, {2, 10}}})
                    l = f32[2,2,2] cholesky(a), lower=true)") ==
        "f32[2,2,2] {{{nan, nan}, {nan, nan}}, {{2, 0}, {1, 3}}}");
}

TEST_CASE("rng can be reproduced with rng-bit-generator") {
  const std::string drawn = RunEntry(R"(
      a = u64[] constant(10)
      b = u64[] constant(1000)
      first = u64[2] rng-get-and-update-state(), delta=1
      second = u64[5] rng(a, b), distribution=rng_uniform)");
  CHECK(drawn == RunEntry(R"(
      state = u64[3] constant({1, 0, 0})
      generated = (u64[3], u64[5]) rng-bit-generator(state), algorithm=rng_philox
      words = u64[5] get-tuple-element(generated), index=1
      range = u64[5] constant({990, 990, 990, 990, 990})
      low = u64[5] constant({10, 10, 10, 10, 10})
      offsets = u64[5] remainder(words, range)
      second = u64[5] add(low, offsets))"));
}

TEST_CASE("rng draws from its distributions") {
  constexpr int kCount = 10'000;
  const std::vector<Literal> draws = ValueOf(Interpret(*Parse(R"(ENTRY main {
      two = f32[] constant(2)
      three = f32[] constant(3)
      normal = f32[10000] rng(two, three), distribution=rng_normal
      low = bf16[] constant(2)
      high = bf16[] constant(3)
      uniform = bf16[10000] rng(low, high), distribution=rng_uniform
      ROOT both = (f32[10000], bf16[10000]) tuple(normal, uniform)
    })"),
                                                       {}));
  double mean = 0;
  double variance = 0;
  double uniform_mean = 0;
  int outside = 0;
  for (int64_t i = 0; i < kCount; ++i) {
    mean += draws[0].GetFloat(i) / kCount;
    variance += std::pow(draws[0].GetFloat(i) - 2, 2) / kCount;
    uniform_mean += draws[1].GetFloat(i) / kCount;
    if (!(draws[1].GetFloat(i) >= 2 && draws[1].GetFloat(i) < 3)) ++outside;
  }
  CHECK(std::fabs(mean - 2) < 0.1);
  CHECK(std::fabs(variance - 9) < 0.4);
  CHECK(std::fabs(uniform_mean - 2.5) < 0.02);
  CHECK(outside == 0);
}

}  // namespace
}  // namespace hlokit::testing
