#include "xla_passes/schedule/schedule.h"

#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "xla_passes/program/roles.h"
#include "xla_passes/schedule/memory_model.h"
#include "xla_passes/schedule/orders.h"

namespace hlokit {
namespace {

int64_t Badness(OrderCost cost) { return cost.peak_bytes + cost.copied_bytes; }

void ChooseOrder(Computation& computation, std::vector<Remark>& remarks) {
  const MemoryModel model(computation);
  const Dependencies dependencies = DependenciesOf(computation);
  const std::span<Instruction* const> written = computation.instructions();
  const Order depth_first = DepthFirstOrder(computation, dependencies);
  const std::pair<std::string_view, Order> candidates[] = {
      {"as written, freeing early", EagerlyFreeingOrder(model, dependencies, written)},
      {"depth first", depth_first},
      {"depth first, freeing early", EagerlyFreeingOrder(model, dependencies, depth_first)},
      {"greedy", GreedyOrder(model, dependencies, depth_first)},
  };

  const OrderCost before = CostOf(model, written);
  OrderCost after = before;
  const std::pair<std::string_view, Order>* best = nullptr;
  for (const auto& candidate : candidates) {
    if (const OrderCost cost = CostOf(model, candidate.second); Badness(cost) < Badness(after)) {
      after = cost;
      best = &candidate;
    }
  }
  if (best == nullptr) return;
  computation.Reorder(best->second);
  remarks.push_back({.decision = "order",
                     .subject = computation.name(),
                     .reason = std::string(best->first),
                     .numbers = {{"peak_before", before.peak_bytes},
                                 {"peak", after.peak_bytes},
                                 {"copied_before", before.copied_bytes},
                                 {"copied", after.copied_bytes}}});
}

}  // namespace

bool ScheduleForMemory(Module& module, std::vector<Remark>& remarks) {
  if (module.is_scheduled()) return false;
  std::vector<Computation*> pending = {module.entry()};
  absl::flat_hash_set<const Computation*> seen = {module.entry()};
  for (size_t i = 0; i < pending.size(); ++i) {
    ChooseOrder(*pending[i], remarks);
    for (const Instruction* instruction : pending[i]->instructions()) {
      if (!RunsCallees(RoleOf(*instruction))) continue;
      for (Computation* callee : instruction->callees()) {
        if (seen.insert(callee).second) pending.push_back(callee);
      }
    }
  }
  module.set_is_scheduled(true);
  return true;
}

}  // namespace hlokit
