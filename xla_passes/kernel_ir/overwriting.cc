#include "xla_passes/kernel_ir/overwriting.h"

#include <algorithm>
#include <span>

namespace hlokit {
namespace {

bool IsLoadOf(const Node& node, int argument) {
  return node.kind == NodeKind::kLoad && node.ref == argument;
}

// Equal offsets are one node, and so in one loop: the same thread makes both accesses, in this
// order.
bool IsReplacedLater(const Body& body, size_t position, int to) {
  const Node& load = body.nodes[position];
  return std::ranges::any_of(std::span(body.nodes).subspan(position), [&](const Node& store) {
    return store.kind == NodeKind::kStore && store.ref == to &&
           store.operands[0] == load.operands[0] && store.value <= load.value &&
           load.value + load.lanes <= store.value + store.lanes;
  });
}

}  // namespace

bool CanOverwrite(const KernelPlan& kernel, int from, int to) {
  const KernelArgument& source = kernel.arguments[from];
  const KernelArgument& target = kernel.arguments[to];
  // It is unsafe if packed elements share a byte, or if threads share a point.
  const bool elements_match =
      source.type == target.type && std::min(source.storage_bits, target.storage_bits) >= 8;
  for (const Body* body : BodiesOf(kernel)) {
    for (size_t i = 0; i < body->nodes.size(); ++i) {
      if (!IsLoadOf(body->nodes[i], from)) continue;
      if (!elements_match || body->leader_region >= 0 || !IsReplacedLater(*body, i, to)) {
        return false;
      }
    }
  }
  return true;
}

void Overwrite(KernelPlan& kernel, int from, int to) {
  kernel.arguments[to].use = KernelArgument::Use::kUpdate;
  for (Body* body : BodiesOf(kernel)) {
    for (Node& node : body->nodes) {
      if (IsLoadOf(node, from)) node.ref = to;
    }
  }
}

}  // namespace hlokit
