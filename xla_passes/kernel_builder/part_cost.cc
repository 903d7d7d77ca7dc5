#include "xla_passes/kernel_builder/part_cost.h"

#include <algorithm>

#include "hlo/analysis/folds.h"
#include "xla_passes/common/prices.h"

namespace hlokit {
namespace {

class Meter {
 public:
  Meter(const Body& body, const std::vector<Cost>& calls, Folding folding = {})
      : body_(body), calls_(calls), folding_(folding) {}

  // For one point, by all its threads.
  Cost OfPoint() const {
    Cost cost = OfRegion(0) * Cost{1, static_cast<double>(folding_.threads)};
    if (body_.leader_region >= 0) cost += OfRegion(body_.leader_region);
    return cost;
  }

  Cost OfIteration(const Loop& loop) const {
    Cost cost = OfRegion(loop.region);
    for (const Reduction& reduction : loop.reductions)
      cost += OfCombiner(reduction) * static_cast<double>(reduction.terms.size());
    return cost;
  }

 private:
  Cost OfRegion(int region) const {
    Cost cost;
    for (const NodeId id : body_.regions[region].nodes) cost += OfNode(body_.nodes[id]);
    return cost;
  }

  Cost OfNode(const Node& node) const {
    const auto operands = static_cast<double>(node.operands.size());
    switch (node.kind) {
      case NodeKind::kElementwise:
        return {PriceOf(*node.instruction), 1};
      case NodeKind::kMove:
      case NodeKind::kPickBits:
        return {1, 1};
      case NodeKind::kJoinBits:
        return {operands, 1};
      case NodeKind::kChoice:
        return {(operands - 1) / 2, 1};
      case NodeKind::kSwitch:
        return Cost{operands - 1, 1} + OfArms(body_.switches[node.ref]);
      case NodeKind::kLoop:
        return Cost{kLoopPrice, 0} + OfLoop(body_.loops[node.ref]);
      case NodeKind::kCall:
        return Cost{1, 0} + calls_[node.ref];
      default:
        return {1, 0};
    }
  }

  // All arms are code, and at worst the longest runs.
  Cost OfArms(const Switch& branch) const {
    Cost cost;
    for (int arm = 0; arm < std::ssize(branch.starts); ++arm) {
      const Cost own = OfRegion(branch.first_region + arm);
      cost = {cost.code + own.code, std::max(cost.work, own.work)};
    }
    return cost;
  }

  // For one thread, on average.
  Cost OfLoop(const Loop& loop) const {
    const double share = loop.cooperative ? folding_.threads : 1;
    Cost cost = OfIteration(loop) * Cost{static_cast<double>(loop.copies),
                                         static_cast<double>(loop.iterations) / share};
    if (!loop.cooperative) return cost;
    for (const Reduction& reduction : loop.reductions) {
      cost += (OfCombiner(reduction) + Cost{kShufflePrice, 0}) *
              (folding_.merges + (reduction.neutral_inits ? 0 : 1));
    }
    return cost;
  }

  static Cost OfCombiner(const Reduction& reduction) {
    return {PriceOf(*reduction.combiner), static_cast<double>(CombinerSize(*reduction.combiner))};
  }

  const Body& body_;
  const std::vector<Cost>& calls_;
  const Folding folding_;
};

}  // namespace

Cost CostOfOneRun(const Body& body, const std::vector<Cost>& calls) {
  return Meter(body, calls).OfPoint();
}

Cost CostOfIteration(const Body& body, const Loop& loop, const std::vector<Cost>& calls) {
  return Meter(body, calls).OfIteration(loop);
}

Cost CostOf(const Part& part, const std::vector<Cost>& calls) {
  return CostOf(part, [&](const Body& body, Folding folding) {
    return Meter(body, calls, folding).OfPoint();
  });
}

}  // namespace hlokit
