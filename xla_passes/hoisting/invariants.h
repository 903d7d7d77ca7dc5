#ifndef HLOKIT_XLA_PASSES_HOISTING_INVARIANTS_H_
#define HLOKIT_XLA_PASSES_HOISTING_INVARIANTS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "hlo/ir/module.h"

namespace hlokit {

// A value that each trip of a loop computes anew.
// It is named by positions, so it stands for the same value in a clone of the module.
struct Invariant {
  // The position of the loop's computation in the module, the index of the loop, and the index of
  // the value in the loop's body.
  int computation = 0;
  int loop = 0;
  int value = 0;
  int64_t bytes = 0;
};

enum class InvariantKind : uint8_t {
  // A reduction or a product that takes much work, and whose result is so small that it needs no
  // room.
  kSmallFold,
  // What a contraction reads and is derived from weights, such as a cast; or a contraction itself.
  kLarge,
};

const Instruction& InstructionOf(const Invariant& invariant, const Module& module);

// A quick test: whether the module has a loop with such an op, and its order is still open.
bool MayHaveInvariants(const Module& module, InvariantKind kind = InvariantKind::kLarge);

// Returns the invariants, smallest first. A value counts only if all its inputs are invariant, its
// scale included. A loop around a loop that has invariants is left for the next call.
// Cost: O(n log n).
std::vector<Invariant> FindInvariants(const Module& module,
                                      InvariantKind kind = InvariantKind::kLarge);

// Computes the invariants before their loops, which carry them as further state. All copies of an
// invariant leave the body, marked or not. Guarantees: same results. Cost: O(n log n).
void Hoist(std::span<const Invariant> invariants, Module& module);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_HOISTING_INVARIANTS_H_
