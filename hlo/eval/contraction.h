#ifndef HLOKIT_HLO_EVAL_CONTRACTION_H_
#define HLOKIT_HLO_EVAL_CONTRACTION_H_

#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"

// Sums of products. Operands may have any types: floats are multiplied and summed in f64, complex
// numbers in c128 and integers modulo 2^64, and each sum is converted once to the result's type.
// `sums_in_f32` takes floats up to f32 in f32 instead.
namespace hlokit::eval {

Literal Dot(const Instruction& dot, const Literal& lhs, const Literal& rhs, bool sums_in_f32);
Literal RaggedDot(const Instruction& dot, const Literal& lhs, const Literal& rhs,
                  const Literal& sizes);
Literal ScaledDot(const Instruction& dot, std::span<const Literal* const> operands);

// Padding and the holes of base dilation contribute nothing, even against an infinite weight.
Literal Convolution(const Instruction& convolution, const Literal& input, const Literal& kernel,
                    bool sums_in_f32);

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_CONTRACTION_H_
