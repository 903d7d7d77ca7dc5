#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "catch2/catch_test_macros.hpp"
#include "tests/support/inputs.h"
#include "tests/xla_passes/expand/expansion_check.h"
#include "xla_passes/expand/expand.h"

namespace hlokit {
namespace {

TEST_CASE("rng-bit-generator gives the interpreter's bits and state") {
  RandomStream random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const char* type =
        OneOf(random, {"u32", "u32", "u64", "s64", "u8", "s16", "s4", "f32", "f64", "bf16"});
    const auto dims = OneOf<Dims>(
        random, {{}, {0}, {1}, {1, 1}, {7}, {8}, {3, 4, 2}, {3, 5, 5}, {1, 3}, {3, 0}, {2, 3}});
    const std::string state = OneOf(random, {"u64[2]", "u64[3]"});
    const char* algorithm = OneOf(random, {"rng_three_fry", "rng_philox", "rng_default"});
    const std::string text =
        ModuleOf(absl::StrCat("(", state, ", ", ShapeText(random, type, dims), ")"),
                 "rng-bit-generator", {state}, absl::StrCat("algorithm=", algorithm));
    std::vector<Literal> arguments = ArgumentsFor(text);
    for (int64_t i = 0; i < arguments[0].size(); ++i) {
      // Counters that are about to carry, out of 32 bits and out of 64.
      arguments[0].SetBits(i, OneOf<uint64_t>(random, {random.Next(), 0xFFFFFFFE, UINT64_MAX - 1}));
    }
    CheckExpansion(text, arguments);
    CHECK(Expanded(text)->entry()->root()->op() == Op::kFusion);
  }
}

TEST_CASE("rng gives the interpreter's values") {
  RandomStream random(2);
  const auto check = [&](const char* type, const char* distribution) {
    for (const Dims& dims : std::vector<Dims>{{}, {0}, {5, 7}, {300}}) {
      const std::string bound = absl::StrCat(type, "[]");
      const std::string text = ModuleOf(ShapeText(random, type, dims), "rng", {bound, bound},
                                        absl::StrCat("distribution=", distribution));
      for (int seed = 0; seed < 3; ++seed) CheckExpansion(text, ArgumentsFor(text, seed));
    }
  };
  for (const char* type : {"pred", "s8", "s32", "u32", "s64", "u64"}) check(type, "rng_uniform");
  for (const char* type : {"bf16", "f16", "f32", "f64"}) {
    check(type, "rng_uniform");
    check(type, "rng_normal");
  }
}

constexpr std::string_view kDraw = R"(
HloModule m
draw {
  x = s32[4] parameter(0)
  low = s32[] constant(0)
  high = s32[] constant(1000)
  unused = s32[2] rng(low, high), distribution=rng_uniform
  noise = s32[4] rng(low, high), distribution=rng_uniform
  ROOT y = s32[4] add(x, noise)
}
keep {
  ROOT x = s32[4] parameter(0)
}
is_small {
  x = s32[4] parameter(0)
  first = s32[1] slice(x), slice={[0:1]}
  scalar = s32[] reshape(first)
  limit = s32[] constant(5000)
  ROOT small = pred[] compare(scalar, limit), direction=LT
}
is_small_with_noise {
  x = s32[4] parameter(0)
  y = s32[4] call(x), to_apply=draw
  ROOT small = pred[] call(y), to_apply=is_small
}
grow {
  x = s32[4] parameter(0)
  step = s32[4] constant({500, 1, 2, 3})
  ROOT y = s32[4] add(x, step)
}
ENTRY main {
  x = s32[4] parameter(0)
  yes = pred[] constant(true)
  no = pred[] constant(false)
  two = s32[] constant(2)
  before = u64[2] rng-get-and-update-state(), delta=4
  y = s32[4] $0
  z = s32[4] call(y), to_apply=draw, control-predecessors={before}
  after = u64[2] rng-get-and-update-state(), delta=4
  ROOT all = (u64[2], s32[4], s32[4], u64[2]) tuple(before, y, z, after)
})";

TEST_CASE("draws are counted through calls, fusions, loops and conditionals") {
  for (const char* caller : {
           "call(x), to_apply=draw",
           "fusion(x), kind=kLoop, calls=draw",
           "while(x), condition=is_small, body=draw",
           "while(x), condition=is_small_with_noise, body=draw",
           "while(x), condition=is_small_with_noise, body=grow",
           "conditional(yes, x, x), true_computation=draw, false_computation=keep",
           "conditional(no, x, x), true_computation=draw, false_computation=keep",
           "conditional(two, x, x, x), branch_computations={draw, keep, draw}",
       }) {
    CheckExpansion(absl::Substitute(kDraw, caller));
  }
}

TEST_CASE("a draw for each element of a map is left alone") {
  const auto module = ParseOrFail(ModuleOf("f32[4]", "map", {"f32[4]"}, "to_apply=draw", R"(
draw {
  x = f32[] parameter(0)
  ROOT y = f32[] rng(x, x), distribution=rng_normal
})"));
  CHECK_FALSE(ExpandOps(*module));
  CHECK(CountOf(*module, Op::kRng) == 1);
}

}  // namespace
}  // namespace hlokit
