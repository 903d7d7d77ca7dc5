#include "xla_passes/inliner/inliner.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "xla_passes/common/sort_network.h"
#include "xla_passes/inliner/demands.h"
#include "xla_passes/inliner/forced_splits.h"

namespace hlokit {
namespace {

using enum InlineAction;

// The subgraph of one instruction.
Subgraph Alone(const Instruction& producer) {
  return {.root = &producer,
          .reason =
              IsWholeArrayOp(producer) ? Subgraph::Reason::kStored : Subgraph::Reason::kSeveralMaps,
          .size = 1,
          .unfused = UnfusedCost(producer),
          .work_per_element = WorkPerElement(producer)};
}

class Inliner {
 public:
  Inliner(const FusionGraph& graph, const Partition& partition, const PlanOptions& options,
          InlineStrategy strategy)
      : graph_(graph),
        partition_(partition),
        best_traversals_(strategy.best_traversals),
        advisor_(graph, options, strategy),
        tracker_(graph),
        splits_(graph),
        highest_reader_(graph.body().size(), -1),
        covered_copies_(partition.subgraphs.size()) {
    decisions_.of.resize(graph.body().size());
  }

  std::optional<InlineDecisions> Run() && {
    for (const Instruction* producer : std::views::reverse(graph_.producers())) {
      if (advisor_.is_bounded() && splits_.SplitsAfter(*producer))
        lowest_computing_level_ = decisions_.level_count;
      if (IsWholeArrayOp(*producer)) {
        VisitWholeArrayOp(*producer);
      } else {
        Visit(*producer);
      }
      if (advisor_.has_run_out()) return std::nullopt;
    }
    return std::move(decisions_);
  }

 private:
  void Visit(const Instruction& producer) {
    const int number = partition_.subgraph_of[producer.index()];
    if (number < 0) return;
    const Subgraph& subgraph = partition_.subgraphs[number];
    const bool is_root = subgraph.root == &producer;
    const bool is_result = graph_.HasResult(producer);
    InlineDecision& decision = decisions_.of[producer.index()];

    Demands demands = tracker_.Take(producer);
    const bool has_users = !demands.empty();
    const Demands demands_of_users = is_result ? demands : Demands();
    if (is_result) demands = StoreResult(producer, std::move(demands));

    // The advice on a subgraph's root covers its other instructions too. The exception is one that
    // needs more copies than the root, because the simplifier could not prove two indices equal.
    const bool is_decided_with_root = !is_root && demands.size() <= covered_copies_[number];
    const Subgraph subject = is_root ? subgraph : Alone(producer);
    const InlineAdvice advice =
        has_users ? advisor_.Advise({subject, demands, highest_reader_[producer.index()],
                                     lowest_computing_level_, is_decided_with_root})
                  : InlineAdvice{kInline, InlineAdvice::Reason::kResult};
    const bool is_new_decision = !is_decided_with_root || advice.action != kInline;
    if (has_users ? is_new_decision : is_result) {
      decisions_.remarks.push_back(Explain(subject, demands.size(), advice));
    }

    if (advice.action == kCut) {
      decision = {.action = kCut,
                  .stored_at = std::max(advice.last_loading_level + 1, lowest_computing_level_)};
      demands = WithStores(producer, is_result ? demands_of_users : demands);
    } else if (advice.action == kCall && decision.action != kCut) {
      decision.action = kCall;
      demands = {tracker_.FunctionOf(producer, demands)};
    }
    if (is_new_decision) covered_copies_[number] = demands.size();
    if (is_result || decision.action == kCut) splits_.Store(producer, decision.stored_at);
    ChargeAndPropagate(producer, demands);
  }

  // The earliest kernel that needs a result also stores it. Later kernels load it.
  Demands StoreResult(const Instruction& producer, Demands demands) {
    InlineDecision& decision = decisions_.of[producer.index()];
    decision.stored_at = demands.empty() ? lowest_computing_level_ : demands.back().level;
    if (!demands.empty() && demands.front().level < decision.stored_at) decision.action = kCut;
    return WithStores(producer, std::move(demands));
  }

  // Drops the demands of the levels that load `producer`, and adds those of its stores.
  Demands WithStores(const Instruction& producer, Demands demands) {
    const InlineDecision& decision = decisions_[producer];
    std::erase_if(demands, [&](const Demand& demand) { return demand.level < decision.stored_at; });
    tracker_.PutBack(producer, std::move(demands));
    for (const Instruction* array : graph_.ArraysOf(producer)) {
      if (decision.action != kCut && graph_.ResultLeaf(*array) < 0) continue;
      const std::vector<Traversal> traversals =
          best_traversals_ ? BestTraversals(graph_, *array) : std::vector{WholeTraversal(*array)};
      for (const Traversal& traversal : traversals)
        tracker_.AddStores(traversal, decision.stored_at);
    }
    return tracker_.Take(producer);
  }

  // Charges the budget for a copy of `producer` at each demand, and demands what the copies read.
  void ChargeAndPropagate(const Instruction& producer, const Demands& demands) {
    advisor_.Charge(Alone(producer), demands);
    if (advisor_.has_run_out()) return;
    splits_.Compute(producer, demands);
    for (const Demand& demand : demands) tracker_.Expand(producer, demand);
    InlineDecision& decision = decisions_.of[producer.index()];
    if (!demands.empty()) decision.computed_at = demands.back().level;
    NoteReader(producer, std::max(highest_reader_[producer.index()], decision.stored_at));
  }

  // A sort takes a level for each of its passes. A scatter takes two: one kernel fills the buffer
  // with the scatter's operand, unless that is a copy of a parameter, and the next kernel updates
  // it.
  void VisitWholeArrayOp(const Instruction& op) {
    tracker_.Take(op);
    const int level = std::max(highest_reader_[op.index()] + 1, lowest_computing_level_);
    decisions_.of[op.index()] = {.action = kCut, .stored_at = level, .computed_at = level};
    if (level > 0) {
      decisions_.remarks.push_back(
          Explain(Alone(op), 0, {kCut, InlineAdvice::Reason::kWholeArray}));
    }
    if (op.op() == Op::kSort) {
      const int first_pass = level + static_cast<int>(SortPasses(op).size()) - 1;
      for (const Instruction* operand : op.operands()) {
        tracker_.AddStores(WholeTraversal(*operand), first_pass);
      }
      NoteReader(op, first_pass);
      return;
    }
    tracker_.AddScatter(op, level);
    splits_.Store(op, level);
    splits_.Compute(op, {{.level = level}});
    for (const Instruction* array : graph_.ArraysOf(op)) {
      if (InitialParameter(*array) == nullptr)
        tracker_.AddStores(InitialTraversal(*array), level + 1);
    }
    NoteReader(op, level + 1);
  }

  // Notes that the kernels up to `level` may read the operands of `user`. A demand disappears if
  // the simplifier proves its index out of range. highest_reader_ still counts such a read, so its
  // producer runs first.
  void NoteReader(const Instruction& user, int level) {
    decisions_.level_count = std::max(decisions_.level_count, level + 1);
    for (const Instruction* operand : user.operands()) {
      int& highest = highest_reader_[ProducerOf(*operand).index()];
      highest = std::max(highest, level);
    }
  }

  const FusionGraph& graph_;
  const Partition& partition_;
  const bool best_traversals_;
  InlineAdvisor advisor_;
  DemandTracker tracker_;
  ForcedSplits splits_;
  // By instruction index, the highest level that may read the instruction.
  std::vector<int> highest_reader_;
  // By subgraph, the number of copies that the latest decision allowed for.
  std::vector<size_t> covered_copies_;
  // Lower levels run after a forced split, so they must load whatever is visited from now on.
  int lowest_computing_level_ = 0;
  InlineDecisions decisions_;
};

}  // namespace

std::optional<InlineDecisions> DecideInlining(const FusionGraph& graph, const Partition& partition,
                                              const PlanOptions& options, InlineStrategy strategy) {
  return Inliner(graph, partition, options, strategy).Run();
}

}  // namespace hlokit
