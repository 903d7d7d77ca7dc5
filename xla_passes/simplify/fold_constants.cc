#include "xla_passes/simplify/fold_constants.h"

#include "hlo/analysis/side_effects.h"
#include "xla_passes/common/sweep.h"
#include "xla_passes/simplify/constants.h"

namespace hlokit {

bool FoldConstants(Module& module) {
  SideEffects effects(module);
  ConstantFolder folder(module);
  bool changed = false;
  for (Computation* computation : SequencedComputations(module)) {
    changed |= Sweep(*computation, effects, [&](Instruction& instruction) {
      Instruction* element = ForwardTupleElement(instruction);
      return element != nullptr ? element : folder.Fold(instruction);
    });
  }
  if (changed) module.RemoveDeadComputations();
  return changed;
}

}  // namespace hlokit
