#ifndef HLOKIT_XLA_PASSES_REMAT_ANCHORS_H_
#define HLOKIT_XLA_PASSES_REMAT_ANCHORS_H_

#include "hlo/ir/computation.h"
#include "xla_passes/remat/recomputation.h"

namespace hlokit {

// Sets Duplicate::anchor. The search follows the users of each duplicate and looks at their other
// operands. It takes the latest operand that precedes the duplicate and depends on an earlier copy
// of the duplicate. If that operand comes directly from a smaller value, it takes the smaller
// value.
//
// Guarantees: an anchor is an array on the device, is no duplicate, and precedes its duplicate in
//             the order, so a barrier that carries the anchor makes no cycle.
// Cost:       O(n log n).
void FindAnchors(const Computation& computation, Recomputation& recomputation);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_REMAT_ANCHORS_H_
