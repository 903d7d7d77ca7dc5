#ifndef HLOKIT_HLO_EVAL_ROUNDING_H_
#define HLOKIT_HLO_EVAL_ROUNDING_H_

#include "hlo/data/random_stream.h"
#include "hlo/eval/value.h"
#include "hlo/ir/instruction.h"

namespace hlokit::eval {

// One of InterpretOptions' rounding trials. It makes errors as a compiler does: without a bias, and
// not in zeros, infinities or other values that are likely to be exact. Trial 0 changes nothing.
class RoundingTrial {
 public:
  explicit RoundingTrial(int number) : is_active_(number > 0), random_(number) {}

  bool sums_in_f32() const { return is_active_; }
  // Shuffles the terms of a dot or a sum. Another op that sums, such as a solver, gives the exact
  // result for slightly different operands, so it gets such operands.
  void PerturbOperands(const Instruction& instruction, Value& operands);
  // Moves the last bits of a transcendental function, and of a fold that rounds to a narrow type at
  // every step.
  void PerturbResults(const Instruction& instruction, Value& results);

 private:
  // Moves each float that has a bit of `mask` by up to `distance` units in its last place.
  void Jitter(int64_t distance, uint64_t mask, Leaf& array);

  bool is_active_;
  RandomStream random_;
};

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_ROUNDING_H_
