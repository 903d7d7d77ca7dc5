#ifndef HLOKIT_HLO_EVAL_GATHER_SCATTER_H_
#define HLOKIT_HLO_EVAL_GATHER_SCATTER_H_

#include <span>
#include <vector>

#include "hlo/eval/scalar_computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"

namespace hlokit::eval {

// Starts are clamped so that each slice lies inside the operand.
Literal Gather(const Instruction& gather, const Literal& operand, const Literal& indices);

// Applies the windows in row-major order of their indices, and drops whole any window that is
// partly outside the operands.
std::vector<Literal> Scatter(const Instruction& scatter, std::vector<Literal> operands,
                             const Literal& indices, std::span<const Literal* const> updates,
                             ScalarComputation& combine);

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_GATHER_SCATTER_H_
