#ifndef HLOKIT_HLO_EVAL_ELEMENTWISE_H_
#define HLOKIT_HLO_EVAL_ELEMENTWISE_H_

#include <functional>
#include <span>

#include "hlo/eval/scalar.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"

namespace hlokit::eval {

// Ignores the arguments beyond its instruction's operands.
using ScalarFunction = std::function<Scalar(Scalar, Scalar, Scalar)>;

// What `instruction` does to one element of each operand, with its attributes and types already
// decoded. Empty unless it is an elementwise op on types that it is defined for.
ScalarFunction ScalarFunctionOf(const Instruction& instruction);

// Needs: ScalarFunctionOf(instruction) is not empty.
Literal Elementwise(const Instruction& instruction, std::span<const Literal* const> operands);

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_ELEMENTWISE_H_
