#ifndef HLOKIT_XLA_PASSES_REMAT_FLOPS_H_
#define HLOKIT_XLA_PASSES_REMAT_FLOPS_H_

#include "absl/container/flat_hash_map.h"
#include "hlo/ir/module.h"

namespace hlokit {

// Counts arithmetic: two flops for each term of a dot or convolution, one for each term of a
// reduction, and otherwise one for each element of the result. What calls a computation costs what
// is in that, so a loop counts as one trip. Cost: linear in the module to construct.
class Flops {
 public:
  explicit Flops(const Module& module);

  double Of(const Instruction& instruction) const;

 private:
  absl::flat_hash_map<const Computation*, double> of_computation_;
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_REMAT_FLOPS_H_
