#include "xla_passes/inliner/advisor.h"

#include <algorithm>
#include <ranges>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "support/check.h"
#include "xla_passes/common/prices.h"

namespace hlokit {
namespace {

using enum InlineAction;
using enum InlineAdvice::Reason;

// A value whose index grows past these limits is cut, whatever the budget says. That bounds the
// recursion over index expressions, and the cost of each. An index here runs through many
// subgraphs, so the limits are wider than those that the partitioner has for one subgraph.
constexpr int kMaxIndexDepth = 96;
constexpr size_t kMaxIndexTerms = 48;

// A call costs about as much as a subgraph of this size.
constexpr int kMinCallSize = 24;
// Each call passes a pointer to every array that the function needs.
constexpr int kMaxCallArrays = 16;
// Copies of one subgraph that add up to this much code would fill a kernel, which no split can
// help.
constexpr double kHugeCode = 2 * kKernelPrice;

// What one level needs of a subgraph.
struct LevelDemand {
  int level = 0;
  double copies = 0;
  double evaluations = 0;

  Cost CostOfInlining(const Subgraph& subgraph) const {
    return {copies * subgraph.unfused.code, evaluations * subgraph.work_per_element};
  }
};

std::vector<LevelDemand> SumByLevel(const Demands& demands) {
  std::vector<LevelDemand> levels;
  for (const Demand& demand : demands) {
    if (levels.empty() || levels.back().level != demand.level) levels.push_back({demand.level});
    ++levels.back().copies;
    levels.back().evaluations += demand.count;
  }
  return levels;
}

bool HasComplexIndex(const Demand& demand) {
  return std::ranges::any_of(demand.index, [](Expr expr) {
    return expr.dependence().depth > kMaxIndexDepth || expr.terms().size() > kMaxIndexTerms;
  });
}

std::string_view Describe(InlineAdvice::Reason reason) {
  switch (reason) {
    case kResult:
      return "result";
    case kBroadcast:
      return "a broadcast is never cut";
    case kTrivial:
      return "it only rearranges a parameter, constant or iota";
    case kWithinBudget:
      return "within budget";
    case kPolicy:
      return "by policy";
    case kHugeCopies:
      return "copies would be huge";
    case kCodeOverBudget:
      return "code over budget";
    case kWorkOverBudget:
      return "work over budget";
    case kNoBudget:
      return "only the unfused graph fits";
    case kWholeArray:
      return "it is computed as a whole";
    case kMustBeStored:
      return "it is a partial or slow reduction, or a float sum that needs one order";
    case kComplexIndex:
      return "index too complex";
    case kForcedSplit:
      return "the kernel would be too long";
  }
  FailCheck("not a reason");
}

}  // namespace

InlineAdvisor::InlineAdvisor(const FusionGraph& graph, const PlanOptions& options,
                             InlineStrategy strategy)
    : graph_(graph),
      policy_(options.inline_policy),
      mode_(strategy.mode),
      growth_(Cost{options.max_code_growth, options.max_recompute} * strategy.fraction),
      remaining_({kSlack * strategy.fraction}) {
  if (mode_ == BudgetMode::kWhole) remaining_[0] += UnfusedCost(graph.body()) * growth_;
}

bool InlineAdvisor::has_run_out() const {
  return mode_ == BudgetMode::kWhole && is_bounded() && !Cost().FitsIn(remaining_[0]);
}

InlineAdvice InlineAdvisor::Advise(const Query& query) const {
  const Instruction& root = *query.subgraph.root;
  const Demands& demands = query.demands;
  const int last_reader =
      std::max(query.highest_reader, demands.empty() ? 0 : demands.back().level);

  // These rules hold whatever the budget says.
  if (graph_.MustBeStored(root)) return {kCut, kMustBeStored, last_reader};
  if (root.op() == Op::kBroadcast) return {kInline, kBroadcast};
  if (mode_ == BudgetMode::kNone) return {kCut, kNoBudget, last_reader};
  if (graph_.IsTrivial(root)) return {kInline, kTrivial};
  if (std::ranges::any_of(demands, HasComplexIndex)) return {kCut, kComplexIndex, last_reader};
  if (demands.empty()) return {};

  // kAlways and kNever make a function of every subgraph. Under kAlways, LLVM inlines the calls.
  if (!query.is_decided_with_root && !is_bounded())
    return {root.shape().is_array() ? kCall : kInline, kPolicy};
  const InlineAdvice advice =
      query.is_decided_with_root ? InlineAdvice() : AdviseByBudget(query.subgraph, demands);

  // The levels that run after a forced split must load the value, if they need it.
  const int last_split_off = query.lowest_computing_level - 1;
  const bool is_needed_there = demands.front().level <= last_split_off;
  const bool is_loaded_there = advice.action == kCut && advice.last_loading_level >= last_split_off;
  if (is_needed_there && !is_loaded_there) return {kCut, kForcedSplit, last_split_off};
  return advice;
}

// Looks for the highest level whose budget does not cover its copies of the subgraph. That level
// and all lower ones then load the value. Higher levels still inline it.
InlineAdvice InlineAdvisor::AdviseByBudget(const Subgraph& subgraph, const Demands& demands) const {
  const std::vector<LevelDemand> levels = SumByLevel(demands);
  const bool is_incremental = mode_ == BudgetMode::kIncremental;
  const bool can_call = CanCall(subgraph, demands);
  Cost cost;
  Cost available;
  for (const LevelDemand& demand : std::views::reverse(levels)) {
    const int budget = BudgetIndex(demand.level);
    const Cost remaining = budget < std::ssize(remaining_) ? remaining_[budget] : Cost();
    cost = demand.CostOfInlining(subgraph);
    available = {std::max(remaining.code, 0.0), std::max(remaining.work, 0.0)};
    if (is_incremental) available += ShareOf(subgraph, levels.size());

    if (is_incremental && cost.work > available.work) {
      return {kCut, kWorkOverBudget, demand.level, cost, available};
    }
    if (is_incremental && cost.code > available.code) {
      return {can_call ? kCall : kCut, kCodeOverBudget, demand.level, cost, available};
    }
    if (cost.code - subgraph.unfused.code > kHugeCode) {
      return {can_call ? kCall : kCut, kHugeCopies, demand.level, cost, available};
    }
  }
  return {kInline, kWithinBudget, 0, cost, available};
}

bool InlineAdvisor::CanCall(const Subgraph& subgraph, const Demands& demands) const {
  const bool is_repeated_in_one_kernel =
      demands.size() > 1 && demands.front().level == demands.back().level;
  const bool outweighs_a_call =
      subgraph.size >= kMinCallSize && graph_.ParameterCount(*subgraph.root) <= kMaxCallArrays;
  return is_repeated_in_one_kernel && outweighs_a_call && subgraph.root->shape().is_array();
}

Cost InlineAdvisor::ShareOf(const Subgraph& subgraph, size_t levels) const {
  return subgraph.unfused * growth_ * (1.0 / static_cast<double>(levels));
}

void InlineAdvisor::Charge(const Subgraph& single, const Demands& demands) {
  const std::vector<LevelDemand> levels = SumByLevel(demands);
  for (const LevelDemand& demand : levels) {
    const int budget = BudgetIndex(demand.level);
    if (budget >= std::ssize(remaining_)) remaining_.resize(budget + 1);
    if (mode_ != BudgetMode::kWhole) remaining_[budget] += ShareOf(single, levels.size());
    remaining_[budget] -= demand.CostOfInlining(single);
  }
}

Remark Explain(const Subgraph& subgraph, size_t copies, const InlineAdvice& advice) {
  constexpr Remark::Kind kKinds[] = {Remark::Kind::kInline, Remark::Kind::kCall,
                                     Remark::Kind::kCut};
  Remark remark =
      Remark::Of(kKinds[static_cast<int>(advice.action)], subgraph.root->name(),
                 absl::StrCat(ReasonName(subgraph.reason), "; ", Describe(advice.reason)),
                 {{"instructions", subgraph.size}, {"maps", copies}});
  remark.over_budget = advice.reason == kCodeOverBudget || advice.reason == kWorkOverBudget;
  if (advice.cost.code > 0) {
    remark.numbers.insert(remark.numbers.end(), {{"code", advice.cost.code},
                                                 {"code_available", advice.available.code},
                                                 {"work", advice.cost.work},
                                                 {"work_available", advice.available.work}});
  }
  if (advice.action == kCut)
    remark.numbers.emplace_back("bytes", subgraph.root->shape().byte_size());
  return remark;
}

}  // namespace hlokit
