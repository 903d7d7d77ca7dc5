#ifndef HLOKIT_HLO_EVAL_REDUCTION_H_
#define HLOKIT_HLO_EVAL_REDUCTION_H_

#include <span>
#include <vector>

#include "hlo/eval/scalar_computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"

// The ops that apply a scalar computation across arrays.
namespace hlokit::eval {

// `operands` are the inputs, then the initial values, which enter once, on the left. Elements keep
// their row-major order, and rounding errors do not pile up: a plain sum of narrower floats is
// taken in f64 and rounded once, and any other reducer combines short runs pairwise, as a sum of
// f32 does under `sums_in_f32`.
std::vector<Literal> Reduce(const Instruction& reduce, std::span<const Literal* const> operands,
                            ScalarComputation& reducer, bool sums_in_f32);

// Reduces each window in the same way. Padding and the holes of base dilation are skipped.
std::vector<Literal> ReduceWindow(const Instruction& reduce,
                                  std::span<const Literal* const> operands,
                                  ScalarComputation& reducer, bool sums_in_f32);

// `operands` are the operand, the source and the initial value. Padding is never selected.
Literal SelectAndScatter(const Instruction& instruction, std::span<const Literal* const> operands,
                         ScalarComputation& select, ScalarComputation& scatter);

Literal Map(const Instruction& map, std::span<const Literal* const> operands,
            ScalarComputation& function);

// Whether `reducer` adds floats that f64 is wider than.
bool IsFloatSum(const Computation& reducer);

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_REDUCTION_H_
