#include "xla_passes/memory/schedule.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "hlo/analysis/roles.h"
#include "xla_passes/memory/memory_model.h"
#include "xla_passes/memory/orders.h"

namespace hlokit {
namespace {

void Reorder(Computation& computation, std::vector<Remark>& remarks) {
  const MemoryModel model(computation);
  const OrderCost before = CostOf(model, computation.instructions());
  const BestOrder best = FindBestOrder(computation, model);
  if (std::ranges::equal(best.order, computation.instructions())) return;
  computation.Reorder(best.order);
  remarks.push_back(Remark::Of(Remark::Kind::kOrder, computation.name(), best.name,
                               {{"peak_before", before.peak_bytes},
                                {"peak", best.cost.peak_bytes},
                                {"copied_before", before.copied_bytes},
                                {"copied", best.cost.copied_bytes}}));
}

}  // namespace

bool ScheduleForMemory(Module& module, std::vector<Remark>& remarks) {
  if (module.is_scheduled()) return false;
  std::vector<Computation*> pending = {module.entry()};
  absl::flat_hash_set<const Computation*> seen = {module.entry()};
  for (size_t i = 0; i < pending.size(); ++i) {
    Reorder(*pending[i], remarks);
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
