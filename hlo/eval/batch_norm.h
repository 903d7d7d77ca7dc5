#ifndef HLOKIT_HLO_EVAL_BATCH_NORM_H_
#define HLOKIT_HLO_EVAL_BATCH_NORM_H_

#include <span>
#include <vector>

#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"

namespace hlokit::eval {

// The results of any of the three batch norms. It works in f64, and rounds once.
std::vector<Literal> BatchNorm(const Instruction& norm, std::span<const Literal* const> operands);

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_BATCH_NORM_H_
