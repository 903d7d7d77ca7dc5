#ifndef HLOKIT_HLO_DATA_DEMANDS_H_
#define HLOKIT_HLO_DATA_DEMANDS_H_

#include <cstdint>
#include <vector>

#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"

namespace hlokit {

// What the users of an array need of its values, if a run is to test anything.
struct InputDemand {
  enum Flag : uint8_t {
    kPositive = 1 << 0,     // Under a logarithm or a root.
    kAboveOne = 1 << 1,     // Under acosh.
    kNearOne = 1 << 2,      // The factors of a long product.
    kDominant = 1 << 3,     // Matrices to be factored or solved.
    kLoopControl = 1 << 4,  // Read by a loop's condition.
    kCompared = 1 << 5,     // An integer that the program tests, perhaps to return NaN.
    kRearranged = 1 << 6,   // Reaches `scatter` in another order or number.
  };

  bool has(Flag flag) const { return (flags & flag) != 0; }
  bool operator==(const InputDemand&) const = default;

  uint8_t flags = 0;
  // If not 0, the values are indices, and in range below this.
  int64_t index_limit = 0;
  // The most terms in a sum of products that the values are the weights of.
  int64_t fan_in = 0;
  // A scatter that needs the values as sorted or unique indices.
  const Instruction* scatter = nullptr;
  // The reducer's root, if the value is the initial one of a reduction and so must be neutral.
  const Instruction* reducer = nullptr;
};

// The demand on each leaf of the entry's parameters, traced back from the ops that make it through
// data movement, simple arithmetic, tuples, calls and loops. It is a guess: the call sites of one
// computation share their demands, and arithmetic does not adjust them.
// Cost: linear in the module's leaves, times the few times that a demand can tighten.
std::vector<InputDemand> ArgumentDemands(const Module& module);

}  // namespace hlokit

#endif  // HLOKIT_HLO_DATA_DEMANDS_H_
