#include <algorithm>
#include <numeric>

#include "xla_passes/common/prices.h"
#include "xla_passes/kernel_builder/parts.h"

namespace hlokit {
namespace {

constexpr int kLanes = 4;
// A 3x3 window.
constexpr int kMaxStepsUnrolled = 9;

constexpr double kMaxUnrolledPrice = 640;
constexpr int kMaxUnrolledLoads = 64;

int PointLanes(const GpuTarget& target, std::span<const Traversal> traversals, const Body& plain) {
  const int64_t points = traversals[0].points;
  int narrowest = INT32_MAX;
  for (const Traversal& traversal : traversals) {
    narrowest = std::min(narrowest, traversal.array->shape().storage_bits());
  }
  int lanes = 1;
  if (plain.loops.empty() && IsSmall(plain, kLanes)) {
    // Without loads to wait for, more threads gain nothing, so each stores at least a word.
    const int bits = points >= target.resident_threads      ? kVectorBits
                     : CountOf(plain, NodeKind::kLoad) == 0 ? 32
                                                            : 0;
    lanes = std::clamp(bits / narrowest, 1, kLanes);
  }
  // Whole bytes can be stored without atomics.
  return static_cast<int>(std::gcd(points, std::max(lanes, 8 / narrowest)));
}

}  // namespace

int64_t CountOf(const Body& body, NodeKind kind) {
  return std::ranges::count(body.nodes, kind, &Node::kind);
}

bool IsSmall(const Body& body, int copies) {
  double price = 0;
  for (const Node& node : body.nodes) {
    if (node.kind != NodeKind::kMove)
      price += node.kind == NodeKind::kElementwise ? PriceOf(*node.instruction) : 1;
  }
  return price * copies <= kMaxUnrolledPrice &&
         CountOf(body, NodeKind::kLoad) * copies <= kMaxUnrolledLoads;
}

Body BodyOfPoints(const KernelContext& kernel, std::span<const Traversal> traversals,
                  int point_lanes, BodyOptions options, bool has_leader) {
  BodyBuilder builder(kernel, options);
  const Expr group = builder.nodes().AddVariable(traversals[0].points / point_lanes);
  for (const Traversal& traversal : traversals) {
    for (int lane = 0; lane < point_lanes; ++lane) {
      builder.Store(traversal, group * point_lanes + lane);
    }
  }
  return std::move(builder).Finish({}, has_leader);
}

Part PlainPart(const KernelContext& kernel, std::span<const Traversal> traversals) {
  return {.schedule = LoopSchedule{traversals[0].points},
          .body = BodyOfPoints(kernel, traversals, 1, {}, false),
          .hero = traversals[0].array};
}

std::optional<Part> UnrolledPart(const KernelContext& kernel, std::span<const Traversal> traversals,
                                 const Part& plain) {
  const int lanes = PointLanes(kernel.target, traversals, plain.body);
  BodyOptions options;
  if (!plain.body.loops.empty() && IsSmall(plain.body, kLanes * lanes)) {
    options.step_lanes = kLanes;
    if (IsSmall(plain.body, kMaxStepsUnrolled * lanes)) {
      options.max_steps_unrolled = kMaxStepsUnrolled;
    }
  }
  if (lanes == 1 && options.step_lanes == 1) return std::nullopt;
  return Part{.schedule = LoopSchedule{traversals[0].points / lanes},
              .body = BodyOfPoints(kernel, traversals, lanes, options, false),
              .hero = traversals[0].array};
}

}  // namespace hlokit
