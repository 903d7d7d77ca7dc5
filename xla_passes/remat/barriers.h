#ifndef HLOKIT_XLA_PASSES_REMAT_BARRIERS_H_
#define HLOKIT_XLA_PASSES_REMAT_BARRIERS_H_

#include "hlo/ir/computation.h"
#include "xla_passes/remat/merge_selection.h"
#include "xla_passes/remat/recomputation.h"

namespace hlokit {

// Rewrites the computation as the decisions say. It merges the duplicates that are to be merged. It
// puts the kept duplicates behind barriers, where no CSE can find them and no scheduler can run
// them early:
//
//   (anchor', x') = opt-barrier((anchor, x))      f' = f(x')      g(anchor', f')
//
// The duplicates of a region share one barrier, which carries the stored values that they read. A
// weight stays out of the barrier unless it is shared, because XLA would otherwise join the
// contractions that read the weight across microbatches. All later users of a carried value read
// the value through the barrier.
//
// Needs:      `computation` is the one that the decisions are about, or a clone of it.
// Guarantees: same results; no new barrier for a duplicate that is behind one already. If a barrier
//             is added, the computation takes the order of `recomputation`. Dead code and equal
//             views are left for CSE.
// Cost:       linear.
bool ApplyDecisions(const Recomputation& recomputation, const MergeDecisions& decisions,
                    Computation& computation);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_REMAT_BARRIERS_H_
