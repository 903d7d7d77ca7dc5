#ifndef HLOKIT_XLA_PASSES_REMAT_HOISTING_H_
#define HLOKIT_XLA_PASSES_REMAT_HOISTING_H_

#include <cstdint>
#include <span>
#include <vector>

#include "hlo/ir/module.h"

namespace hlokit {

// A weight's cast or the like, which each trip of a loop prepares anew for a contraction.
// It is named by places, so that it stands for the same thing in a clone of the module.
struct Invariant {
  // In Module::computations(), the one with the loop; in that, the loop; in the body, the value.
  int computation = 0;
  int loop = 0;
  int value = 0;
  int64_t bytes = 0;
};

const Instruction& InstructionOf(const Invariant& invariant, const Module& module);

// Smallest first. A value counts only if all that goes into it is invariant, its scale included.
// A loop around one that has invariants is left for the next time. Cost: O(n log n).
std::vector<Invariant> FindInvariants(const Module& module);

// Computes them before their loops, which carry them as further state. All copies of one in the
// body go, marked or not. Guarantees: same results. Cost: O(n log n).
void Hoist(std::span<const Invariant> invariants, Module& module);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_REMAT_HOISTING_H_
