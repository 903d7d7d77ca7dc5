#ifndef HLOKIT_HLO_EVAL_LINEAR_ALGEBRA_H_
#define HLOKIT_HLO_EVAL_LINEAR_ALGEBRA_H_

#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"

// Both ops read one triangle of each matrix, work in f64 or c128, and round once.
namespace hlokit::eval {

// The other triangle of the result is zero. A matrix that is not positive definite gives NaNs.
Literal Cholesky(const Instruction& cholesky, const Literal& operand);

Literal TriangularSolve(const Instruction& solve, const Literal& a, const Literal& b);

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_LINEAR_ALGEBRA_H_
