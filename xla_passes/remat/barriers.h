#ifndef HLOKIT_XLA_PASSES_REMAT_BARRIERS_H_
#define HLOKIT_XLA_PASSES_REMAT_BARRIERS_H_

#include "hlo/ir/computation.h"
#include "xla_passes/remat/recomputation.h"
#include "xla_passes/remat/verdicts.h"

namespace hlokit {

// Merges what the verdicts merge, and puts what they keep where no CSE can find it and no scheduler
// can run it early:
//
//   (anchor', x') = opt-barrier((anchor, x))      f' = f(x')      g(anchor', f')
//
// The duplicates of a region share a barrier, which carries the stored values that they read.
// Weights stay out of it, unless they are shared: XLA would then join the contractions that read
// one, across microbatches. All later readers of a value read it through the barrier.
//
// Needs:      `computation` is the one that was judged, or a clone of it.
// Guarantees: same results; no barrier for what is behind one already. If it adds one, it
//             takes the order of `recomputation`. It leaves dead code, and equal views.
// Cost:       linear.
bool CarryOut(const Recomputation& recomputation, const Verdicts& verdicts,
              Computation& computation);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_REMAT_BARRIERS_H_
