#ifndef HLOKIT_XLA_PASSES_REMAT_ANCHORS_H_
#define HLOKIT_XLA_PASSES_REMAT_ANCHORS_H_

#include "hlo/ir/computation.h"
#include "xla_passes/remat/recomputation.h"

namespace hlokit {

// Sets Duplicate::anchor. From each duplicate it follows its readers, and takes the latest
// of their other operands that is there before the duplicate and depends on an earlier copy of it;
// or a smaller value that this comes from directly.
//
// Guarantees: an anchor is an array on the device, is no duplicate, and precedes its duplicate in
//             the order, so a barrier that carries it makes no cycle.
// Cost:       O(n log n).
void FindAnchors(const Computation& computation, Recomputation& recomputation);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_REMAT_ANCHORS_H_
