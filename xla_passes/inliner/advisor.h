#ifndef HLOKIT_XLA_PASSES_INLINER_ADVISOR_H_
#define HLOKIT_XLA_PASSES_INLINER_ADVISOR_H_

// The inliner's policy: whether to inline, call or cut one subgraph.

#include <cstdint>
#include <vector>

#include "xla_passes/common/remark.h"
#include "xla_passes/inliner/budget.h"
#include "xla_passes/inliner/demands.h"
#include "xla_passes/partitioner/fusion_graph.h"
#include "xla_passes/partitioner/partitioner.h"

namespace hlokit {

enum class InlineAction : uint8_t {
  kInline,  // One copy for each distinct index, which all users share.
  kCall,    // One copy, as a function of the index.
  kCut,     // One kernel stores the value, and later kernels load it.
};

// How the budget becomes available during the sweep.
enum class BudgetMode : uint8_t {
  // All at the start, and the sweep fails if the budget runs out. No cut is driven by cost, so this
  // tells whether the fusion needs such a cut at all.
  kWhole,
  // Each instruction adds its share when the sweep reaches it, so no subgraph can use up the shares
  // of the instructions that come before it in the fusion.
  kIncremental,
  // There is no budget. Everything but leaves and broadcasts is cut, which gives the unfused graph.
  kNone,
};

struct InlineStrategy {
  BudgetMode mode = BudgetMode::kIncremental;
  // The fraction of the budget to use.
  double fraction = 1;
  // Whether stored arrays get their BestTraversals rather than a WholeTraversal.
  bool best_traversals = true;
};

struct InlineAdvice {
  enum class Reason : uint8_t {
    // To inline.
    kResult,
    kBroadcast,
    kTrivial,
    kWithinBudget,
    // To call.
    kPolicy,
    // To call if possible, and otherwise to cut.
    kHugeCopies,
    kCodeOverBudget,
    // To cut.
    kWorkOverBudget,
    kNoBudget,
    kWholeArray,
    kMustBeStored,
    kComplexIndex,
    kForcedSplit,
  };

  InlineAction action = InlineAction::kInline;
  Reason reason = Reason::kWithinBudget;
  // For a cut, the highest level that loads the value.
  int last_loading_level = 0;
  // If the budget was consulted: what inlining costs, and the budget that was left for it.
  Cost cost;
  Cost available;
};

// Keeps the remaining budget of each level, and advises on subgraphs as the sweep reaches them.
class InlineAdvisor {
 public:
  InlineAdvisor(const FusionGraph& graph, const PlanOptions& options, InlineStrategy strategy);

  // Whether the budget matters. It does not for InlinePolicy::kAlways and kNever.
  bool is_bounded() const { return policy_ == InlinePolicy::kBounded; }
  // Only under BudgetMode::kWhole can the budget run out.
  bool has_run_out() const;

  // What the sweep knows when it asks about a subgraph.
  struct Query {
    const Subgraph& subgraph;
    const Demands& demands;
    // The highest level that may read the subgraph's root.
    int highest_reader = 0;
    // Lower levels run after a forced split, so they must load the value.
    int lowest_computing_level = 0;
    // Whether the advice on the enclosing subgraph's root has already counted these copies.
    bool is_decided_with_root = false;
  };
  InlineAdvice Advise(const Query& query) const;

  // Adds one instruction's share to the budgets of the levels that need the instruction, and takes
  // the cost of its copies out of them.
  void Charge(const Subgraph& single, const Demands& demands);

 private:
  InlineAdvice AdviseByBudget(const Subgraph& subgraph, const Demands& demands) const;
  bool CanCall(const Subgraph& subgraph, const Demands& demands) const;
  // The levels that need a subgraph divide its share of the budget equally.
  Cost ShareOf(const Subgraph& subgraph, size_t levels) const;
  // Under BudgetMode::kWhole, all levels have one budget.
  int BudgetIndex(int level) const { return mode_ == BudgetMode::kWhole ? 0 : level; }

  const FusionGraph& graph_;
  const InlinePolicy policy_;
  const BudgetMode mode_;
  const Cost growth_;
  // By BudgetIndex(level).
  std::vector<Cost> remaining_;
};

// The remark for advice on a subgraph that is needed at `copies` indices.
Remark Explain(const Subgraph& subgraph, size_t copies, const InlineAdvice& advice);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_INLINER_ADVISOR_H_
