#include "xla_passes/fusion/fuse.h"

#include <utility>

#include "hlo/analysis/side_effects.h"
#include "xla_passes/common/sweep.h"
#include "xla_passes/fusion/fusibility.h"
#include "xla_passes/fusion/grouping.h"
#include "xla_passes/fusion/horizontal.h"
#include "xla_passes/fusion/layouts.h"
#include "xla_passes/fusion/outline.h"

namespace hlokit {

bool Fuse(Module& module, std::vector<Remark>& remarks) {
  SideEffects effects(module);
  bool changed = false;
  const std::vector<Computation*> computations = SequencedComputations(module);
  const MatchedSums matched(computations);
  for (Computation* computation : computations) {
    changed |= RemoveDeadCode(*computation, effects);
    changed |= ChooseLayouts(*computation);
    const std::vector<Fusibility> facts = FindFusibility(*computation, effects, matched);
    std::vector<Group> groups = GroupProducers(*computation, facts, remarks);
    groups = MergeSmallGroups(*computation, facts, std::move(groups));
    if (OutlineGroups(*computation, std::move(groups)) == 0) continue;
    // The results of a variadic op in a fusion with other results come back as a tuple.
    Sweep(*computation, effects, ForwardTupleElement);
    changed = true;
  }
  return changed;
}

}  // namespace hlokit
