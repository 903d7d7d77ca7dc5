#ifndef HLOKIT_HLO_ANALYSIS_FLOPS_H_
#define HLOKIT_HLO_ANALYSIS_FLOPS_H_

#include "absl/container/flat_hash_map.h"
#include "hlo/ir/module.h"

namespace hlokit {

// Counts arithmetic: two flops for each term of a dot or convolution, one for each term of a
// reduction, and otherwise one for each element of the result. An instruction that calls a
// computation costs one run of that computation, so a loop counts as one trip.
// Cost: constructing it is linear in the module.
class Flops {
 public:
  explicit Flops(const Module& module);

  double Of(const Instruction& instruction) const;

 private:
  absl::flat_hash_map<const Computation*, double> of_computation_;
};

}  // namespace hlokit

#endif  // HLOKIT_HLO_ANALYSIS_FLOPS_H_
