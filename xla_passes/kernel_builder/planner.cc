#include "xla_passes/kernel_builder/planner.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <span>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "support/status_macros.h"
#include "xla_passes/common/prices.h"
#include "xla_passes/inliner/inliner.h"
#include "xla_passes/kernel_builder/kernel_assembler.h"
#include "xla_passes/kernel_builder/kernel_builder.h"
#include "xla_passes/kernel_builder/parts.h"
#include "xla_passes/kernel_builder/reduction_rewrites.h"
#include "xla_passes/kernel_builder/summation_order.h"
#include "xla_passes/kernel_builder/wide_concatenates.h"
#include "xla_passes/memory/orders.h"
#include "xla_passes/partitioner/flatten.h"
#include "xla_passes/partitioner/fusion_graph.h"
#include "xla_passes/partitioner/partitioner.h"

namespace hlokit {
namespace {

// The inliner only estimates, so each outcome is measured, and the first that fits is taken. The
// last is the unfused graph, which is what the budgets are multiples of.
constexpr InlineStrategy kAttempts[] = {
    {.mode = BudgetMode::kWhole},
    {.mode = BudgetMode::kWhole, .best_traversals = false},
    {.mode = BudgetMode::kIncremental},
    {.mode = BudgetMode::kIncremental, .fraction = 0.5, .best_traversals = false},
    {.mode = BudgetMode::kIncremental, .fraction = 0.25, .best_traversals = false},
    {.mode = BudgetMode::kNone, .best_traversals = false},
};

// Past this, InlinePolicy::kAlways has made its point.
constexpr double kMaxExpandedCode = 1 << 22;

absl::Status CheckLimits(const Instruction& fusion, const FusionPlan& plan,
                         const GpuTarget& target) {
  const auto refuse = [&](const std::string& cause) {
    return fusion.Error(absl::StatusCode::kResourceExhausted, fusion.name(), ": ", cause);
  };
  for (const KernelPlan& kernel : plan.kernels) {
    if (kernel.expand_calls && plan.cost.code > kMaxExpandedCode) {
      return refuse(
          absl::StrFormat("--inline_policy=always would emit %.3g operations; the limit is %.0f",
                          plan.cost.code, kMaxExpandedCode));
    }
    if (std::ssize(kernel.arguments) > target.max_kernel_arguments) {
      return refuse(absl::StrCat("a kernel needs ", kernel.arguments.size(),
                                 " arrays, and CUDA passes at most ", target.max_kernel_arguments));
    }
    if (kernel.blocks() > INT32_MAX) return refuse("a kernel needs more than 2^31 blocks");
  }
  return absl::OkStatus();
}

// A forced split stores every value that crosses it, so a long body should have few values live.
void OrderForSplits(Computation& body) {
  if (UnfusedCost(body).code < kKernelPrice) return;
  const MemoryModel model(body);
  const BestOrder best = FindBestOrder(body, model);
  // The written order keeps the steps of an unrolled loop alike, so it goes only for a clear gain.
  if (2 * best.cost.peak_bytes < CostOf(model, body.instructions()).peak_bytes)
    body.Reorder(best.order);
}

// Gives the plan its kernels, with the values of `stored` going through memory.
absl::Status PlanKernels(const Instruction& fusion, std::span<const Instruction* const> stored,
                         const PlanOptions& options, FusionPlan& plan) {
  const FusionGraph graph(*plan.flat, stored);
  const Partition partition = PartitionByMaps(graph);
  plan.unfused = UnfusedCost(graph.body());
  const Cost budget = Budget(plan.unfused, options);

  std::vector<Remark> failures;
  for (const InlineStrategy& strategy : kAttempts) {
    std::optional<InlineDecisions> decisions = DecideInlining(graph, partition, options, strategy);
    if (!decisions) continue;
    plan.remarks = failures;
    std::ranges::move(decisions->remarks, std::back_inserter(plan.remarks));
    BuildKernels(graph, *decisions, options, strategy.best_traversals, plan);
    if (options.inline_policy != InlinePolicy::kBounded || plan.cost.FitsIn(budget)) {
      return absl::OkStatus();
    }
    failures.push_back(Remark::Of(Remark::Kind::kRetry, plan.name,
                                  "the kernels cost more than estimated",
                                  {{"code", plan.cost.code}, {"work", plan.cost.work}}));
  }
  return fusion.Error(absl::StatusCode::kResourceExhausted,
                      absl::StrFormat("%s: even unfused, it takes %.0f operations against a budget "
                                      "of %.0f; raise --max_code_growth",
                                      fusion.name(), plan.cost.code, budget.code));
}

}  // namespace

absl::StatusOr<FusionPlan> PlanFusion(const Instruction& fusion, const PlanOptions& options) {
  FusionPlan plan = {.name = fusion.name()};
  HLOKIT_ASSIGN_OR_RETURN(plan.flat, Flatten(fusion));
  WidenNarrowSums(*plan.flat);
  ApplyDotAlgorithms(*plan.flat);
  NumberSortedElements(*plan.flat);
  std::vector<const Instruction*> stored = SplitLongReductions(*plan.flat, options.target);
  std::ranges::copy(NestWideConcatenates(*plan.flat), std::back_inserter(stored));
  OrderForSplits(*plan.flat->entry());
  HLOKIT_RETURN_IF_ERROR(PlanKernels(fusion, stored, options, plan));
  const auto also_store = [&](const std::vector<const Instruction*>& sums) {
    stored.insert(stored.end(), sums.begin(), sums.end());
    return PlanKernels(fusion, stored, options, plan);
  };
  if (const auto sums = SumsInSeveralOrders(plan); !sums.empty()) {
    HLOKIT_RETURN_IF_ERROR(also_store(sums));
    // Storing one sum changes the schedules of others. Storing all leaves nothing to change.
    if (!SumsInSeveralOrders(plan).empty())
      HLOKIT_RETURN_IF_ERROR(also_store(FloatSumsIn(*plan.flat->entry())));
  }
  AllowUpdatesInPlace(plan);
  HLOKIT_RETURN_IF_ERROR(CheckLimits(fusion, plan, options.target));
  return plan;
}

}  // namespace hlokit
