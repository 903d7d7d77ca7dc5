#include "xla_passes/simplify/dce.h"

#include "hlo/analysis/side_effects.h"
#include "xla_passes/common/sweep.h"

namespace hlokit {

bool EliminateDeadCode(Module& module) {
  SideEffects effects(module);
  bool changed = false;
  for (Computation* computation : module.computations()) {
    changed |= RemoveDeadCode(*computation, effects);
  }
  return module.RemoveDeadComputations() > 0 || changed;
}

}  // namespace hlokit
