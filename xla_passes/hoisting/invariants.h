#ifndef HLOKIT_XLA_PASSES_HOISTING_INVARIANTS_H_
#define HLOKIT_XLA_PASSES_HOISTING_INVARIANTS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "hlo/ir/module.h"

namespace hlokit {

// A weight-derived value, such as a cast, that each trip of a loop computes anew for a contraction.
// It is named by positions, so it stands for the same value in a clone of the module.
struct Invariant {
  // The position of the loop's computation in the module, the index of the loop, and the index of
  // the value in the loop's body.
  int computation = 0;
  int loop = 0;
  int value = 0;
  int64_t bytes = 0;
};

const Instruction& InstructionOf(const Invariant& invariant, const Module& module);

// A quick test: whether the module has a loop with a contraction, and its order is still open.
bool MayHaveInvariants(const Module& module);

// Returns the invariants, smallest first. A value counts only if all its inputs are invariant, its
// scale included. A loop around a loop that has invariants is left for the next call.
// Cost: O(n log n).
std::vector<Invariant> FindInvariants(const Module& module);

// Computes the invariants before their loops, which carry them as further state. All copies of an
// invariant leave the body, marked or not. Guarantees: same results. Cost: O(n log n).
void Hoist(std::span<const Invariant> invariants, Module& module);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_HOISTING_INVARIANTS_H_
