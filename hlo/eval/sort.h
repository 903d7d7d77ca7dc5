#ifndef HLOKIT_HLO_EVAL_SORT_H_
#define HLOKIT_HLO_EVAL_SORT_H_

#include <span>
#include <vector>

#include "hlo/eval/scalar_computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"

namespace hlokit::eval {

// Always stable, and a permutation even if `less` is no strict weak order.
std::vector<Literal> Sort(const Instruction& sort, std::span<const Literal* const> operands,
                          ScalarComputation& less);

// The values and indices, as the tuple `shape`, of the extremes along the last dimension. Floats
// are in total order, and of equal values the first comes first.
std::vector<Literal> TopK(const Shape& shape, const Literal& operand, bool largest);

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_SORT_H_
