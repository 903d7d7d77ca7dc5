#include "xla_passes/simplify/simplify.h"

#include "hlo/analysis/side_effects.h"
#include "xla_passes/common/sweep.h"
#include "xla_passes/simplify/control_flow.h"
#include "xla_passes/simplify/rewriter.h"

namespace hlokit {
namespace {

// One sweep does all the algebra. Another round is needed only after control flow has changed, and
// each carries the news one level further into nested loops.
constexpr int kMaxRounds = 8;

}  // namespace

bool Simplify(Module& module, std::vector<Remark>& remarks) {
  SideEffects effects(module);
  Rewriter rewriter(module);
  ControlFlowSimplifier control_flow(module, effects);
  const auto rewrite = [&](Instruction& instruction) { return rewriter.Rewrite(instruction); };

  bool changed = false;
  bool is_settled = false;
  int rounds = 0;
  for (; !is_settled && rounds < kMaxRounds; ++rounds) {
    is_settled = true;
    for (Computation* computation : SequencedComputations(module)) {
      changed |= Sweep(*computation, effects, rewrite);
      if (control_flow.RemoveBranches(*computation) || control_flow.PruneLoops(*computation)) {
        Sweep(*computation, effects, rewrite);
        changed = true;
        is_settled = false;
      }
    }
  }
  if (!is_settled || control_flow.is_out_of_budget()) {
    remarks.push_back(Remark::Of(Remark::Kind::kStop, module.name(),
                                 "control flow reached the limit of work on it",
                                 {{"rounds", rounds}}));
  }
  if (changed) module.RemoveDeadComputations();
  return changed;
}

}  // namespace hlokit
