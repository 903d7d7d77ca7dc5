#include "xla_passes/kernel_ir/checker.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <functional>

#include "absl/strings/str_cat.h"
#include "tests/xla_passes/kernel_builder/plan_text.h"

namespace hlokit {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string Windows() {
  return absl::StrCat(
      "add { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT r = f32[] add(a, b) }\n",
      "body {\n x0 = f32[65536] parameter(0)\n zero = f32[] constant(0)\n",
      Repeat(2,
             "x$1 = f32[65536] reduce-window(x$0, zero), window={size=63 pad=0_62}, to_apply=add"),
      "}");
}

std::string Complaint(const std::function<void(FusionPlan&)>& damage) {
  FusionPlan plan = PlanOrFail(Windows());
  REQUIRE(plan.kernels.size() == 2);
  damage(plan);
  return std::string(CheckPlan(plan, {}).status().message());
}

Body& FirstBody(FusionPlan& plan) { return plan.kernels[0].parts[0].body; }

TEST_CASE("The checker finds each kind of damage") {
  CHECK(Complaint([](FusionPlan&) {}).empty());
  CHECK_THAT(Complaint([](FusionPlan& plan) { std::swap(plan.kernels[0], plan.kernels[1]); }),
             ContainsSubstring("read before it is written"));
  CHECK_THAT(Complaint([](FusionPlan& plan) { plan.kernels.pop_back(); }),
             ContainsSubstring("never written"));
  CHECK_THAT(Complaint([](FusionPlan& plan) { plan.cost.code -= 1; }),
             ContainsSubstring("it claims"));
  CHECK_THAT(Complaint([](FusionPlan& plan) { FirstBody(plan).loops[0].iterations *= 2; }),
             ContainsSubstring("it claims"));
  CHECK_THAT(
      Complaint([](FusionPlan& plan) { std::ranges::reverse(FirstBody(plan).regions[0].nodes); }),
      ContainsSubstring("has no value"));
  CHECK_THAT(Complaint([](FusionPlan& plan) {
               // A value of the loop, used after it.
               Body& body = FirstBody(plan);
               body.nodes.back().operands[1] = body.regions[body.loops[0].region].nodes.back();
             }),
             ContainsSubstring("has no value"));
}

TEST_CASE("The checker holds a plan to the budgets") {
  const FusionPlan recomputing = PlanOrFail(Windows(), {.inline_policy = InlinePolicy::kNever});
  CHECK_THAT(std::string(CheckPlan(recomputing, {}).status().message()),
             ContainsSubstring("work") && ContainsSubstring("over the budget"));

  const std::string mirrors = absl::StrCat(
      "body {\n x0 = f32[4] parameter(0)\n",
      Repeat(10, "r$1 = f32[4] reverse(x$0), dimensions={0}  x$1 = f32[4] add(x$0, r$1)"), "}");
  const FusionPlan expanded = PlanOrFail(mirrors, {.inline_policy = InlinePolicy::kAlways});
  CHECK_THAT(std::string(CheckPlan(expanded, {}).status().message()),
             ContainsSubstring("code") && ContainsSubstring("over the budget"));
}

}  // namespace
}  // namespace hlokit
