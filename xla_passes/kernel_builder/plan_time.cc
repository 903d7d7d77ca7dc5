#include "xla_passes/kernel_builder/plan_time.h"

#include <algorithm>
#include <vector>

#include "support/arithmetic.h"
#include "xla_passes/common/prices.h"
#include "xla_passes/kernel_builder/tiled_product.h"

namespace hlokit {
namespace {

// What one thread does.
struct Path {
  double operations = 0;
  double round_trips = 0;

  void Add(Path other, double times = 1) {
    operations += other.operations * times;
    round_trips += other.round_trips * times;
  }
};

class PathMeter {
 public:
  PathMeter(const Body& body, const std::vector<Path>& functions, Folding folding = {})
      : body_(body), functions_(functions), folding_(folding) {}

  Path OfBody() const {
    Path path = OfRegion(0);
    if (body_.leader_region >= 0) path.Add(OfRegion(body_.leader_region));
    return path;
  }

 private:
  // The loads of a region are under way together.
  Path OfRegion(int region, int copies = 1) const {
    Path path;
    bool loads = false;
    for (const NodeId id : body_.regions[region].nodes) {
      loads |= body_.nodes[id].kind == NodeKind::kLoad;
      path.Add(OfNode(body_.nodes[id]));
    }
    if (loads) path.round_trips += 1.0 / copies;
    return path;
  }

  Path OfNode(const Node& node) const {
    switch (node.kind) {
      case NodeKind::kElementwise:
        return {ExpandedPrice(*node.instruction)};
      case NodeKind::kCall:
        return functions_[node.ref];
      case NodeKind::kLoop:
        return OfLoop(body_.loops[node.ref]);
      case NodeKind::kSwitch:
        return OfRegion(body_.switches[node.ref].first_region);
      case NodeKind::kConstant:
      case NodeKind::kIndex:
      case NodeKind::kLane:
      case NodeKind::kMove:
      case NodeKind::kProduct:
        return {};
      default:
        return {1};
    }
  }

  Path OfLoop(const Loop& loop) const {
    Path trip = OfRegion(loop.region, loop.copies);
    Path path;
    for (const Reduction& reduction : loop.reductions) {
      const double price = PriceOf(*reduction.combiner);
      trip.operations += price * static_cast<double>(reduction.terms.size());
      if (loop.cooperative) path.operations += (price + kShufflePrice) * folding_.merges;
    }
    path.Add(trip, static_cast<double>(
                       CeilDiv(loop.iterations, loop.cooperative ? folding_.threads : 1)));
    return path;
  }

  const Body& body_;
  const std::vector<Path>& functions_;
  const Folding folding_;
};

void AddKernel(const FusionPlan& plan, const KernelPlan& kernel, const GpuTarget& target,
               PlanTime& time) {
  std::vector<Path> functions(kernel.functions.size());
  for (size_t i = functions.size(); i-- > 0;)
    functions[i] = PathMeter(kernel.functions[i].body, functions).OfBody();

  double for_bytes = 0;
  for (const KernelArgument& argument : kernel.arguments)
    for_bytes += static_cast<double>(plan.buffers[argument.buffer].array->shape().byte_size()) /
                 target.bytes_per_second;
  double for_operations = 0;
  std::vector<double> longest(kernel.parts.size());
  for (size_t i = 0; i < longest.size(); ++i) {
    const Cost cost = CostOf(kernel.parts[i], [&](const Body& body, Folding folding) {
      const Path path = PathMeter(body, functions, folding).OfBody();
      longest[i] = std::max(longest[i], path.operations * target.operation_seconds +
                                            path.round_trips * target.load_seconds);
      return Cost{.work = path.operations * folding.threads};
    });
    for_operations += cost.work / target.operations_per_second;
  }

  const double throughput = std::max(for_bytes, for_operations);
  time.seconds += target.launch_seconds + std::max(throughput, std::ranges::max(longest));
  time.seconds_for_operations += throughput - for_bytes;
  for (size_t i = 0; i < longest.size(); ++i) {
    const bool leaves_gpu_idle = longest[i] > 1.5 * (throughput + target.launch_seconds);
    for (const Loop& loop : kernel.parts[i].body.loops) {
      for (const Reduction& reduction : loop.reductions) {
        const Instruction& fold = *reduction.instruction;
        const bool lacks_tiles = for_operations > target.launch_seconds && IsContraction(fold) &&
                                 TiledProduct(fold).IsWorthTiles();
        if (leaves_gpu_idle || lacks_tiles) time.stragglers.insert(fold.name());
      }
    }
  }
}

}  // namespace

PlanTime TimeOf(const FusionPlan& plan, const GpuTarget& target) {
  PlanTime time;
  for (const KernelPlan& kernel : plan.kernels) AddKernel(plan, kernel, target, time);
  return time;
}

}  // namespace hlokit
