#ifndef HLOKIT_HLO_EVAL_ROUNDING_H_
#define HLOKIT_HLO_EVAL_ROUNDING_H_

#include <optional>

#include "hlo/data/random_stream.h"
#include "hlo/eval/value.h"
#include "hlo/ir/instruction.h"

namespace hlokit::eval {

// While it lives, this thread's floating-point unit rounds in a `mode` of <cfenv>, if one is given.
class RoundingScope {
 public:
  explicit RoundingScope(std::optional<int> mode);
  RoundingScope(const RoundingScope&) = delete;
  RoundingScope& operator=(const RoundingScope&) = delete;
  ~RoundingScope();

 private:
  std::optional<int> previous_;
};

// One of InterpretOptions' rounding trials. Trials 1, 2 and 3 round to nearest, up and down, and
// later ones choose among these for each op. What is exact stays exact, except in a solver.
class RoundingTrial {
 public:
  explicit RoundingTrial(int number) : number_(number), random_(number) {}

  bool sums_in_f32() const { return number_ > 0; }
  // Nothing if the instruction is to round as usual.
  std::optional<int> ModeFor(const Instruction& instruction);
  // A solver that works in its operands' type gives the exact result for slightly different
  // operands. So this changes the last two bits of a solver's operands.
  void PerturbOperands(const Instruction& instruction, Value& operands);

 private:
  int number_;
  RandomStream random_;
};

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_ROUNDING_H_
