#ifndef HLOKIT_XLA_PASSES_SIMPLIFY_CONTROL_FLOW_H_
#define HLOKIT_XLA_PASSES_SIMPLIFY_CONTROL_FLOW_H_

#include <cstdint>

#include "hlo/analysis/side_effects.h"
#include "hlo/ir/module.h"

namespace hlokit {

// Simplifies loops and conditionals. Many of them can share one body, so looking at a body draws on
// a budget in proportion to the module's size; once that is spent, they stay as they are.
class ControlFlowSimplifier {
 public:
  ControlFlowSimplifier(const Module& module, SideEffects& effects);

  // Replaces a conditional whose selector is constant by its branch, and a loop that is known to
  // make no trip or one by its state or its body. Returns whether it changed anything.
  bool RemoveBranches(Computation& computation);

  // Applies PruneLoopState to each loop.
  bool PruneLoops(Computation& computation);

  bool is_out_of_budget() const { return remaining_ < 0; }

 private:
  bool Afford(const Instruction& site);
  Instruction* ResolveConditional(const Instruction& conditional);
  Instruction* ResolveLoop(const Instruction& loop);

  SideEffects& effects_;
  // In instructions.
  int64_t remaining_;
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_SIMPLIFY_CONTROL_FLOW_H_
