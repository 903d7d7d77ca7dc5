#include "xla_passes/inliner/demands.h"

#include <algorithm>

#include "hlo/analysis/folds.h"
#include "xla_passes/indexing/index.h"

namespace hlokit {

DemandTracker::DemandTracker(const FusionGraph& graph)
    : graph_(graph), pending_(graph.body().size()) {}

Demands DemandTracker::Take(const Instruction& producer) {
  Demands all = std::exchange(pending_[producer.index()], {});
  if (all.size() <= 1) return all;
  Demands distinct;
  absl::flat_hash_map<std::pair<int, Index>, size_t> positions;
  for (Demand& demand : all) {
    const auto [found, is_new] =
        positions.try_emplace({demand.body, demand.index}, distinct.size());
    if (is_new) {
      distinct.push_back(std::move(demand));
      continue;
    }
    Demand& known = distinct[found->second];
    // Equal demands share one evaluation. Their counts add up only if they come from different arms
    // of a branch, and then never to more than the runs of the enclosing loop.
    const double most =
        std::max({known.count, demand.count, CountIn(known.body, LoopOf(known.index))});
    known.count = std::min(known.count + demand.count, most);
  }
  std::ranges::stable_sort(distinct, {}, &Demand::level);
  return distinct;
}

void DemandTracker::PutBack(const Instruction& producer, Demands demands) {
  for (Demand& demand : demands) pending_[producer.index()].push_back(std::move(demand));
}

void DemandTracker::AddStores(const Traversal& traversal, int level) {
  if (traversal.points == 0) return;
  const auto [found, is_new] = body_by_level_and_points_.try_emplace({level, traversal.points});
  if (is_new) found->second = AddBody(traversal.points, static_cast<double>(traversal.points));
  const int body = found->second;

  const bool has_steps = traversal.kind == Traversal::Kind::kRows;
  const Expr step = has_steps ? StepOf(body, KeyOfSteps(graph_, traversal)) : Expr();
  Reads starts;
  const Index index = IndexOf(indexer_, traversal, bodies_[body].point, step, starts);
  Add(traversal.value(), {level, body, index, CountIn(body, LoopOf(index))});
}

void DemandTracker::AddScatter(const Instruction& scatter, int level) {
  const int64_t updates = UpdateCount(scatter);
  const int64_t window = WindowSize(scatter);
  if (updates == 0 || window == 0) return;
  const int body = AddBody(updates, static_cast<double>(updates * window));
  const Expr element = indexer_.context().Variable(window);
  for (const Read& read : indexer_.TargetOf(scatter, bodies_[body].point, element).reads) {
    Add(*read.operand, {level, body, read.index, bodies_[body].count});
  }
}

Demand DemandTracker::FunctionOf(const Instruction& producer, const Demands& calls) {
  double count = 0;
  for (const Demand& call : calls) count += call.count;
  const int body = AddBody(producer.shape().element_count(), count);
  return {calls.back().level, body, IndexAt(bodies_[body].point, producer.shape()), count};
}

void DemandTracker::Expand(const Instruction& producer, const Demand& demand) {
  const int loop = LoopOf(demand.index);
  const bool has_steps = HasSteps(producer);
  const Expr step =
      has_steps ? StepOf(demand.body, KeyOfSteps(graph_, producer, demand.index, loop)) : Expr();
  Reads reads = indexer_.ReadsOf(producer, demand.index, step);
  const bool branches = producer.op() == Op::kConcatenate && reads.size() > kMaxChoices;
  const double count = demand.count / static_cast<double>(branches ? reads.size() : 1);
  for (Read& read : reads) {
    const int read_loop = LoopOf(read.index);
    // Loops are never placed inside branches, so an operand with a loop always runs.
    const bool inherits_count =
        read_loop == loop && !has_steps && !(branches && graph_.LoopDepth(*read.operand) > 0);
    const double read_count = inherits_count ? count : CountIn(demand.body, read_loop);
    Add(*read.operand, {demand.level, demand.body, std::move(read.index), read_count});
  }
}

int DemandTracker::AddBody(int64_t points, double count) {
  bodies_.push_back({indexer_.context().Variable(points), count});
  return static_cast<int>(bodies_.size()) - 1;
}

Expr DemandTracker::StepOf(int body, const LoopKey& key) {
  const auto [found, is_new] = steps_.try_emplace({body, key});
  if (is_new) {
    const double count = CountIn(body, key.parent) * static_cast<double>(key.steps);
    loop_counts_[indexer_.context().variable_count()] = count;
    found->second = indexer_.context().Variable(key.steps);
  }
  return found->second;
}

int DemandTracker::LoopOf(const Index& index) const {
  const int variable = DependenceOf(index).last_variable;
  return loop_counts_.contains(variable) ? variable : -1;
}

double DemandTracker::CountIn(int body, int loop) const {
  return loop < 0 ? bodies_[body].count : loop_counts_.at(loop);
}

void DemandTracker::Add(const Instruction& array, Demand demand) {
  const Instruction& producer = ProducerOf(array);
  if (IsLeaf(producer) || array.shape().element_count() == 0) return;
  pending_[producer.index()].push_back(std::move(demand));
}

}  // namespace hlokit
