#ifndef HLOKIT_XLA_PASSES_SIMPLIFY_LOOP_STATE_H_
#define HLOKIT_XLA_PASSES_SIMPLIFY_LOOP_STATE_H_

#include <vector>

#include "hlo/analysis/side_effects.h"
#include "hlo/ir/computation.h"

namespace hlokit {

// By instruction index, for each loop: which elements of its result something reads.
using ElementsRead = std::vector<std::vector<bool>>;
ElementsRead FindElementsRead(const Computation& computation);

// Adds a loop with leaner state, and returns a tuple that has the old loop's value wherever
// `is_read` says so. Null if there is nothing to gain. The old body and condition are left alone.
//
//   - An element that nothing needs goes.
//   - One that the body only hands on is read from before the loop by whatever follows it. If it is
//     a scalar constant it moves into the body, and if it is a broadcast, the broadcasting does.
//   - Each gets one layout throughout. JAX gives the loop and its body different ones, which would
//     take a copy in every trip.
//
// Cost: linear in the two.
Instruction* PruneLoopState(const Instruction& loop, const std::vector<bool>& is_read,
                            SideEffects& effects);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_SIMPLIFY_LOOP_STATE_H_
