#ifndef HLOKIT_XLA_PASSES_SPLITTING_FENCE_FUSIONS_H_
#define HLOKIT_XLA_PASSES_SPLITTING_FENCE_FUSIONS_H_

#include <vector>

#include "hlo/ir/module.h"
#include "xla_passes/common/remark.h"
#include "xla_passes/xla_cost/copy_counter.h"

namespace hlokit {

// A value that XLA must not fuse into its users, and what they would need of it if it did.
struct Fence {
  const Instruction* value;
  Need need;
};

struct FusionHazards {
  // Instructions, operands first, of which XLA is likely to make a fusion that blows up. What
  // depends on no parameter is left out.
  std::vector<std::vector<const Instruction*>> chains;
  // What cures them all, users first.
  std::vector<Fence> fences;
};

// Looks at a computation that XLA has not fused yet.
//
// XLA's fusion pass stops where work would be repeated, but it sees neither the size of an index
// nor the code in the seldom taken branches of small updates. So this takes XLA to fuse all that it
// can, short of repeating work, and looks for those two. Only chains with a hazard get fences.
//
// Cost: linear in the computation's size.
FusionHazards FindFusionHazards(const Computation& computation);

// The `fence-fusions` pass: puts an opt-barrier between each fence and its users, with a `fence`
// remark. Calls are inlined first, as XLA would, but only in a module that gets a barrier.
//
// Guarantees: same results. A module without hazards, or one that is scheduled, is not touched.
bool FenceFusions(Module& module, std::vector<Remark>& remarks);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_SPLITTING_FENCE_FUSIONS_H_
