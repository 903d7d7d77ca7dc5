#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "tests/random/random_module.h"
#include "tests/support/inputs.h"
#include "tests/xla_passes/kernel_builder/plan_text.h"
#include "xla_passes/partitioner/flatten.h"
#include "xla_passes/partitioner/partitioner.h"

namespace hlokit {
namespace {

using absl::StrCat;
using Catch::Matchers::ContainsSubstring;
using Names = std::vector<std::string>;

Names SubgraphRoots(std::string_view text) {
  const std::unique_ptr<Module> flat = *Flatten(*ParseFusion(text)->entry()->root());
  Names names;
  for (const Subgraph& subgraph : PartitionByMaps(FusionGraph(*flat)).subgraphs) {
    names.push_back(subgraph.root->name());
  }
  return names;
}

TEST_CASE("The partitioner goes by maps, whatever ops they pass through") {
  constexpr std::string_view kDiamond = R"(body {
    p = f32[6,10] parameter(0)
    x = f32[6,10] tanh(p)
    a = f32[4,15] bitcast(x)
    b = f32[2,3,10] reshape(x)
    left = f32[6,10] reshape(a)
    turned = f32[2,3,10] $0
    right = f32[6,10] bitcast(turned)
    ROOT y = f32[6,10] add(left, right)
  })";
  CHECK(SubgraphRoots(absl::Substitute(kDiamond, "copy(b)")) == Names{"y"});
  CHECK(SubgraphRoots(absl::Substitute(kDiamond, "reverse(b), dimensions={0}")) == Names{"y", "x"});
}

// A long chain, of which `reads` short slices are added up.
std::string SlicedChain(int length, int reads) {
  std::string text =
      StrCat("body {\n x0 = f32[100000] parameter(0)\n",
             Repeat(length, "x$1 = f32[100000] negate(x$0)"), "sum0 = f32[8] parameter(1)\n");
  for (int i = 1; i <= reads; ++i) {
    text += absl::Substitute(
        "s$0 = f32[8] slice(x$1), slice={[$2:$3]}\n sum$0 = f32[8] add(sum$4, s$0)\n", i, length,
        100 * i, 100 * i + 8, i - 1);
  }
  return text + "}";
}

TEST_CASE("A subgraph is inlined while the code budget lasts, and then called") {
  const FusionPlan few = PlanOrFail(SlicedChain(200, 3));
  CHECK(few.kernels.at(0).functions.empty());
  CHECK(few.cost.work == 8 * 3 * 202);

  const FusionPlan many = PlanOrFail(SlicedChain(200, 40));
  CHECK(Subjects(many, "call") == Names{"x200"});
  REQUIRE(many.kernels.size() == 1);
  CHECK(many.kernels[0].functions.size() == 1);
  CHECK(many.cost.work == 8 * 40 * 202);
  CHECK(many.cost.code < 500);
}

TEST_CASE("A very long fusion goes on in another kernel, with nothing computed twice") {
  const auto chain = [](int length) {
    return StrCat("body {\n x0 = s32[8] parameter(0)\n y = s32[8] not(x0)\n",
                  Repeat(length, "x$1 = s32[8] xor(x$0, y)"), "}");
  };
  CHECK(PlanOrFail(chain(3'000)).kernels.size() == 1);
  const FusionPlan plan = PlanOrFail(chain(45'000));
  CHECK(plan.kernels.size() == 18);
  CHECK(Subjects(plan, "cut").size() == 18);
  CHECK(plan.cost.work == 8 * 45'001);
}

TEST_CASE("More results than a kernel can be passed take several") {
  constexpr int kResults = kMaxKernelArguments + 5;
  const FusionPlan plan = PlanOrFail(StrCat("body {\n x0 = s32[8] parameter(0)\n",
                                            Repeat(kResults, "x$1 = s32[8] not(x$0)"),
                                            "ROOT all = (s32[8]", Repeat(kResults, ", s32[8]"),
                                            ") tuple(x0", Repeat(kResults, ", x$1"), ") }"));
  CHECK(plan.kernels.size() == 15);
}

TEST_CASE("No forced split stores what is far larger than the operands and results") {
  const FusionPlan plan = PlanOrFail(StrCat(
      "body {\n p = s32[4096] parameter(0)\n x0 = s32[4096,4096] broadcast(p), dimensions={0}\n",
      Repeat(21'000, "x$1 = s32[4096,4096] not(x$0)"),
      "ROOT corner = s32[1,1] slice(x21000), slice={[0:1], [0:1]} }"));
  CHECK(plan.kernels.size() == 1);
}

TEST_CASE("A subgraph that needs many arrays is cut, since each call would pass them all") {
  const FusionPlan plan = PlanOrFail(StrCat(
      "body {\n x0 = f32[100000] parameter(0)\n sum0 = f32[8] parameter(101)\n",
      Repeat(100, "p$1 = f32[100000] parameter($1)  x$1 = f32[100000] add(x$0, p$1)"),
      Repeat(100, "s$1 = f32[8] slice(x100), slice={[$10:$18]}  sum$1 = f32[8] add(sum$0, s$1)"),
      "}"));
  CHECK(Subjects(plan, "cut") == Names{"x100"});
}

TEST_CASE("Reductions under a wide concatenate are cut, and what follows stays fused") {
  const FusionPlan plan = PlanOrFail(
      StrCat("add { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT r = f32[] add(a, b) }\n",
             "body {\n zero = f32[] constant(0)\n",
             Repeat(32,
                    "p$1 = f32[16,500] parameter($0)  r$1 = f32[16] reduce(p$1, zero), "
                    "dimensions={1}, to_apply=add"),
             "all = f32[512] concatenate(", Repeat(31, "r$1,"),
             "r32), dimensions={0}\n x0 = f32[512] reverse(all), dimensions={0}\n",
             Repeat(50, "x$1 = f32[512] tanh(x$0)"), "}"));
  CHECK(plan.kernels.size() == 2);
}

TEST_CASE("Work repeated under a broadcast is cut before the broadcast, and the remark says why") {
  const auto text = [](int length) {
    return StrCat("body {\n x0 = f32[1000] parameter(0)\n",
                  Repeat(length, "x$1 = f32[1000] tanh(x$0)"),
                  "ROOT y = f32[1000,1000] broadcast(x", length, "), dimensions={0}\n}");
  };
  CHECK(PlanOrFail(text(4)).kernels.size() == 1);
  const FusionPlan plan = PlanOrFail(text(20));
  CHECK(plan.kernels.size() == 2);
  CHECK(Subjects(plan, "cut") == Names{"x20"});
  CHECK_THAT(
      PrintPlan(plan, {}),
      ContainsSubstring(
          "cut x20: read repeatedly; work over budget (instructions=20, maps=1, code=260, ") &&
          ContainsSubstring("cut_bytes=4000"));
}

TEST_CASE("Nested loops count as work") {
  const auto text = [](int length) {
    return StrCat(
        "add { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT r = f32[] add(a, b) }\n",
        "body {\n x0 = f32[4096] parameter(0)\n zero = f32[] constant(0)\n",
        Repeat(length,
               "x$1 = f32[4096] reduce-window(x$0, zero), window={size=64 pad=0_63}, to_apply=add"),
        "}");
  };
  const FusionPlan plan = PlanOrFail(text(10));
  CHECK(plan.kernels.size() == 10);
  CHECK(plan.cost.work == plan.unfused.work);
  CHECK(PlanOrFail(text(10), {.inline_policy = InlinePolicy::kNever}).cost.work > 1e20);
}

TEST_CASE("Variables that depend on each other are cut together") {
  std::string step;
  for (int v = 0; v < 6; ++v) {
    step += absl::Substitute(R"(
      tail$0_$$1 = f32[8191] slice(x$1_$$0), slice={[1:8192]}
      next$0_$$1 = f32[8192] pad(tail$0_$$1, zero), padding=0_1
      x$0_$$1 = f32[8192] add(x$0_$$0, next$0_$$1))",
                             v, (v + 1) % 6);
  }
  const FusionPlan plan = PlanOrFail(StrCat(
      "body {\n zero = f32[] constant(0)\n", Repeat(6, "x$0_0 = f32[8192] parameter($0)"),
      Repeat(100, step), "ROOT all = tuple(x0_100, x1_100, x2_100, x3_100, x4_100, x5_100)\n}"));
  CHECK(plan.kernels.size() > 1);
  CHECK(plan.kernels.size() <= 15);
}

TEST_CASE("Code is linear on graphs that are 100,000 deep") {
  const auto code = [](int length, std::string_view step) {
    return PlanOrFail(StrCat("body {\n x0 = s32[6,35] parameter(0)\n start = s32[] parameter(1)\n",
                             Repeat(length, step), "}"))
        .cost.code;
  };
  for (const std::string_view step : {
           "a$1 = s32[6,35] not(x$0)  x$1 = s32[6,35] add(a$1, x$0)",
           "a$1 = s32[14,15] reshape(x$0)  b$1 = s32[15,14] transpose(a$1), dimensions={1,0}  x$1 "
           "= s32[6,35] reshape(b$1)",
           "s$1 = s32[] not(start)  a$1 = s32[6,40] pad(x$0, start), padding=0_0x0_5  "
           "b$1 = s32[6,35] dynamic-slice(a$1, start, s$1), dynamic_slice_sizes={6,35}  x$1 = "
           "s32[6,35] add(b$1, x0)",
       }) {
    CAPTURE(step);
    CHECK(code(2000, step) <= 11 * code(200, step));
  }
  // One node for each instruction; then the variable, the load and the store of each of 40 kernels.
  CHECK(code(100000, "x$1 = s32[6,35] add(x$0, x$0)") == 100000 + 40 * 3);
}

TEST_CASE("A plan exists for any fusion, however tight the budgets") {
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    CAPTURE(seed);
    const std::string text = random::RandomFusion(seed, 5 + static_cast<int>(seed % 40));
    INFO(text);
    PlanOrFail(text, {.max_code_growth = seed % 2 == 0 ? 1.0 : 8.0,
                      .max_recompute = seed % 3 == 0 ? 8.0 : 1.0});
  }
}

TEST_CASE("The target's numbers choose the schedule") {
  const auto schedule = [](std::string_view op, const GpuTarget& target) {
    const std::string text =
        absl::StrCat("body { x = f32[256,256] parameter(0) ROOT y = f32[256,256] ", op, " }");
    return Describe(PlanOrFail(text, {.target = target}).kernels.at(0).parts.at(0).schedule);
  };
  CHECK(schedule("negate(x)", {}) == "loop over 65536 points");
  CHECK(schedule("negate(x)", {.resident_threads = 4096}) == "loop over 16384 points");
  CHECK(schedule("transpose(x), dimensions={1,0}", {}).starts_with("transpose"));
  CHECK(schedule("transpose(x), dimensions={1,0}", {.max_shared_bytes = 1024}).starts_with("loop"));
}

TEST_CASE("Equal fusions have equal keys whatever their names, unless anything else differs") {
  constexpr std::string_view kText = R"(body {
    $0 = f32[$1] parameter(0)
    c = f32[] constant($2)
    b = f32[$1] broadcast(c), dimensions={}
    ROOT r = pred[$1] compare($0, b), direction=$3
  })";
  const auto key = [&](const auto&... arguments) {
    return KernelKey(PlanOrFail(absl::Substitute(kText, arguments...)).kernels.at(0));
  };
  CHECK(key("x", 1024, 1, "LT") == key("y", 1024, 1, "LT"));
  CHECK(key("x", 1024, 1, "LT") != key("x", 2048, 1, "LT"));
  CHECK(key("x", 1024, 1, "LT") != key("x", 1024, 2, "LT"));
  CHECK(key("x", 1024, 1, "LT") != key("x", 1024, 1, "LE"));
}

TEST_CASE("What cannot be compiled is listed at once, with its place") {
  const absl::Status status = Plan(R"(body {
    x = f32[4] parameter(0)
    y = f32[4] frobnicate(x)
    ROOT z = f32[4] negate(y), rounding=sideways
    c = c64[4] convert(x)
    r = c64[4] remainder(c, c)
  }
  ENTRY main { x = f32[4] parameter(0)  ROOT f = f32[4] fusion(x), kind=kLoop, calls=body })")
                                  .status();
  CHECK(status.code() == absl::StatusCode::kUnimplemented);
  CHECK_THAT(std::string(status.message()),
             ContainsSubstring(":3:5: cannot compile frobnicate") &&
                 ContainsSubstring(":4:5: cannot compile negate 'z': the attribute rounding") &&
                 ContainsSubstring("remainder 'r': it is not defined on c64"));
}

TEST_CASE("Calls that double at each level, and the control that expands them, stop at a limit") {
  const std::string doubling = StrCat(
      "f0 { x = f32[4] parameter(0)  ROOT y = f32[4] negate(x) }\n",
      Repeat(40,
             "f$1 { x = f32[4] parameter(0)  y = f32[4] call(x), to_apply=f$0  ROOT z = f32[4] "
             "call(y), to_apply=f$0 }"),
      "ENTRY main { x = f32[4] parameter(0)  ROOT f = f32[4] fusion(x), kind=kLoop, calls=f40 }");
  CHECK(Plan(doubling).status().code() == absl::StatusCode::kResourceExhausted);

  const std::string mirrors = StrCat(
      "body {\n x0 = f32[4] parameter(0)\n",
      Repeat(60, "r$1 = f32[4] reverse(x$0), dimensions={0}  x$1 = f32[4] add(x$0, r$1)"), "}");
  CHECK(Plan(mirrors).ok());
  CHECK(Plan(mirrors, {.inline_policy = InlinePolicy::kAlways}).status().code() ==
        absl::StatusCode::kResourceExhausted);
}

}  // namespace
}  // namespace hlokit
