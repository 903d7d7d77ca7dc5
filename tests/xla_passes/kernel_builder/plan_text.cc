#include "tests/xla_passes/kernel_builder/plan_text.h"

#include <catch2/catch_test_macros.hpp>

#include "absl/strings/substitute.h"
#include "tests/support/inputs.h"
#include "xla_passes/common/bare_fusion.h"
#include "xla_passes/kernel_builder/planner.h"
#include "xla_passes/kernel_ir/checker.h"

namespace hlokit {

std::unique_ptr<Module> ParseFusion(std::string_view text) {
  std::unique_ptr<Module> module = ParseOrFail(text);
  WrapBareFusionBody(*module);
  return module;
}

absl::StatusOr<FusionPlan> Plan(std::string_view text, const PlanOptions& options) {
  return PlanFusion(*ParseFusion(text)->entry()->root(), options);
}

FusionPlan PlanOrFail(std::string_view text, const PlanOptions& options) {
  absl::StatusOr<FusionPlan> plan = Plan(text, options);
  REQUIRE(plan.status() == absl::OkStatus());
  REQUIRE(CheckPlan(*plan, options).status() == absl::OkStatus());
  return *std::move(plan);
}

std::string Repeat(int count, std::string_view step) {
  std::string text;
  for (int i = 1; i <= count; ++i) text += absl::Substitute(step, i - 1, i) + "\n";
  return text;
}

std::vector<std::string> Subjects(const FusionPlan& plan, std::string_view decision) {
  std::vector<std::string> subjects;
  for (const Remark& remark : plan.remarks) {
    if (remark.decision == decision) subjects.push_back(remark.subject);
  }
  return subjects;
}

}  // namespace hlokit
