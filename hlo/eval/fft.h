#ifndef HLOKIT_HLO_EVAL_FFT_H_
#define HLOKIT_HLO_EVAL_FFT_H_

#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"

namespace hlokit::eval {

// Works in c128 and rounds once. Inverse transforms divide by their length.
// Cost: for each line, its length times the sum of the length's prime factors.
Literal Fft(const Instruction& fft, const Literal& operand);

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_FFT_H_
