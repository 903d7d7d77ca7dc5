#include "xla_passes/planner/part_cost.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace hlokit {
namespace {

class Meter {
 public:
  Meter(const Body& body, const std::vector<Cost>& calls, ReductionSchedule threads = {})
      : body_(body), calls_(calls), threads_(threads) {}

  // For one point, by all its threads.
  Cost OfPoint() const {
    Cost cost = OfRegion(0) * Cost{1, static_cast<double>(threads_.threads_per_point)};
    if (body_.leader_region >= 0) cost += OfRegion(body_.leader_region);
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
      case NodeKind::kMove:
      case NodeKind::kElementwise:
      case NodeKind::kPickBits:
        return {1, 1};
      case NodeKind::kJoinBits:
        return {operands, 1};
      case NodeKind::kChoice:
        return {(operands - 1) / 2, 1};
      case NodeKind::kSwitch:
        return Cost{operands - 1, 1} + OfArms(body_.switches[node.ref]);
      case NodeKind::kLoop:
        return Cost{1, 0} + OfLoop(body_.loops[node.ref]);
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
    Cost iteration = OfRegion(loop.region);
    double merging = 0;
    for (const Reduction& reduction : loop.reductions) {
      const double size = CombinerSize(*reduction.combiner);
      iteration += Cost{size, size} * static_cast<double>(reduction.terms.size());
      if (loop.cooperative) {
        merging += size * (threads_.merges() + (reduction.neutral_inits ? 0 : 1));
      }
    }
    const double share = loop.cooperative ? threads_.threads_per_point : 1;
    return iteration * Cost{1, static_cast<double>(loop.iterations) / share} +
           Cost{merging, merging};
  }

  const Body& body_;
  const std::vector<Cost>& calls_;
  const ReductionSchedule threads_;
};

Cost Times(Cost once, int64_t runs) { return once * Cost{1, static_cast<double>(runs)}; }

}  // namespace

Cost CostOfOneRun(const Body& body, const std::vector<Cost>& calls) {
  return Meter(body, calls).OfPoint();
}

Cost CostOf(const Part& part, const std::vector<Cost>& calls) {
  if (const auto* reduction = std::get_if<ReductionSchedule>(&part.schedule)) {
    return Times(Meter(part.body, calls, *reduction).OfPoint(), reduction->points);
  }
  const Cost once = CostOfOneRun(part.body, calls);
  if (const auto* tiles = std::get_if<TransposeSchedule>(&part.schedule)) {
    const Cost copies = {static_cast<double>(tiles->fill_copies), 1};
    return Times(once + CostOfOneRun(tiles->fill, calls) * copies,
                 tiles->batches * tiles->rows * tiles->columns * tiles->depth / tiles->lanes);
  }
  if (const auto* scatter = std::get_if<ScatterSchedule>(&part.schedule)) {
    const double size = CombinerSize(*scatter->combiner) * scatter->lanes;
    // A sorted scatter combines in registers, when the offset changes, and at the end.
    const double copies = scatter->mode == ScatterSchedule::Mode::kSorted ? 3 : 1;
    return Times(once + Cost{size * copies, size}, scatter->updates * scatter->window);
  }
  if (const auto* product = std::get_if<MatmulSchedule>(&part.schedule)) {
    const int size = product->tile_size;
    const int64_t row_tiles = CeilDiv(product->rows, size);
    const int64_t column_tiles = CeilDiv(product->columns, size);
    const Cost one_step = Times(CostOfOneRun(product->left, calls), product->rows * column_tiles) +
                          Times(CostOfOneRun(product->right, calls), product->columns * row_tiles) +
                          Times({static_cast<double>(product->operations_per_step()), 1},
                                row_tiles * column_tiles * size * size);
    return Times(Times(one_step, product->steps) + Times(once, product->rows * product->columns),
                 product->batches);
  }
  if (const auto* sort = std::get_if<SortSchedule>(&part.schedule)) {
    // A step in global memory has a copy of the bodies for each side.
    Cost element = once + CostOfOneRun(sort->offsets, calls);
    if (sort->pass.distance > 0) element.code *= 2;
    const double size = CombinerSize(*sort->comparator);
    return Times(element + Cost{2 * size, size * sort->pass.steps()}, sort->rows * sort->length);
  }
  return Times(once, std::get<LoopSchedule>(part.schedule).points);
}

}  // namespace hlokit
