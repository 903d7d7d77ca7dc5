#ifndef HLOKIT_HLO_EVAL_ROUNDING_H_
#define HLOKIT_HLO_EVAL_ROUNDING_H_

#include <optional>

#include "hlo/eval/interpreter.h"
#include "hlo/eval/value.h"

namespace hlokit::eval {

// While it lives, this thread's floating-point unit rounds as `rounding` asks for `instruction`.
class RoundingScope {
 public:
  RoundingScope(const Instruction& instruction, Rounding rounding);
  RoundingScope(const RoundingScope&) = delete;
  RoundingScope& operator=(const RoundingScope&) = delete;
  ~RoundingScope();

 private:
  // The mode to go back to, if it was changed.
  std::optional<int> previous_;
};

// A solver that works in its operands' type gives the exact result for slightly different operands.
// Unless `rounding` is kBest, this changes the last two bits of a solver's operands at random.
void PerturbOperands(const Instruction& instruction, Rounding rounding, Value& operands);

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_ROUNDING_H_
