#ifndef HLOKIT_TESTS_XLA_PASSES_KERNEL_BUILDER_PLAN_TEXT_H_
#define HLOKIT_TESTS_XLA_PASSES_KERNEL_BUILDER_PLAN_TEXT_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "xla_passes/kernel_ir/fusion_plan.h"

namespace hlokit {

// Reads a module, and makes one fusion of a computation that stands alone.
std::unique_ptr<Module> ParseFusion(std::string_view text);

// Plans the root of ParseFusion(text). The second also runs the checker.
absl::StatusOr<FusionPlan> Plan(std::string_view text, const PlanOptions& options = {});
FusionPlan PlanOrFail(std::string_view text, const PlanOptions& options = {});

// `count` copies of `step`, with $0 for the number of the one before and $1 for its own, from 1.
std::string Repeat(int count, std::string_view step);

// The subjects of the remarks with that decision.
std::vector<std::string> Subjects(const FusionPlan& plan, std::string_view decision);

}  // namespace hlokit

#endif  // HLOKIT_TESTS_XLA_PASSES_KERNEL_BUILDER_PLAN_TEXT_H_
