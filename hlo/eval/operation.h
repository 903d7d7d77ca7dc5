#ifndef HLOKIT_HLO_EVAL_OPERATION_H_
#define HLOKIT_HLO_EVAL_OPERATION_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/eval/rounding.h"
#include "hlo/eval/scalar_computation.h"
#include "hlo/eval/value.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/op.h"

namespace hlokit::eval {

// What an op may ask of the run that it is part of.
class Context {
 public:
  virtual ~Context() = default;
  virtual ScalarComputation& Prepare(const Computation& computation) = 0;
  virtual absl::StatusOr<std::vector<Literal>> CallNested(const Computation& computation,
                                                          std::span<const Literal> arguments) = 0;
  virtual RoundingTrial& rounding() = 0;
  // Counts the stateful random ops executed.
  virtual uint64_t NextDraw() = 0;
};

// Whether `op` hands its operands to a computation and takes that one's result.
bool IsControlFlow(Op op);

// The value of one instruction. A parameter's one operand is its argument. An operand that nothing
// else refers to may be updated in place.
// Needs: a supported instruction that is not control flow.
absl::StatusOr<Value> Apply(const Instruction& instruction, std::vector<Value> operands,
                            Context& context);

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_OPERATION_H_
