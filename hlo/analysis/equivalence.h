#ifndef HLOKIT_HLO_ANALYSIS_EQUIVALENCE_H_
#define HLOKIT_HLO_ANALYSIS_EQUIVALENCE_H_

#include <cstddef>

#include "absl/container/flat_hash_map.h"
#include "hlo/analysis/side_effects.h"
#include "hlo/ir/module.h"

namespace hlokit {

// Tells which instructions compute the same function of their operands.
//
// Op, shape, layout, constant bits and every attribute count, sharding and backend config too, but
// not names or metadata. Callees count by what is in them, since JAX writes a new combiner for each
// reduce. Cost: linear in the module to construct, and then in the instructions asked about.
class Equivalence {
 public:
  explicit Equivalence(const Module& module);

  // Both leave the operands to the caller. An opaque instruction equals nothing.
  bool SameOperation(const Instruction& a, const Instruction& b) const;
  size_t HashOperation(const Instruction& instruction) const;

 private:
  bool SameComputation(const Computation& a, const Computation& b) const;
  size_t HashComputation(const Computation& computation) const;

  // Equal computations have one number.
  absl::flat_hash_map<const Computation*, int> number_of_;
};

// Whether one result may stand for several runs of `instruction`. Not so for parameters, side
// effects, tokens and `opt-barrier`, nor for a custom call without operands, which may allocate.
bool IsMergeable(const Instruction& instruction, SideEffects& effects);

// Whether swapping the two operands changes no bit. For floats it could change a NaN's payload.
bool IsCommutative(const Instruction& instruction);

}  // namespace hlokit

#endif  // HLOKIT_HLO_ANALYSIS_EQUIVALENCE_H_
