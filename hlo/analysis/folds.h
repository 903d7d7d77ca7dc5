#ifndef HLOKIT_HLO_ANALYSIS_FOLDS_H_
#define HLOKIT_HLO_ANALYSIS_FOLDS_H_

// Each element of a reduce, reduce-window, dot or convolution folds many terms, one in each step.

#include <cstdint>

#include "hlo/ir/computation.h"

namespace hlokit {

bool HasSteps(const Instruction& instruction);
bool IsContraction(const Instruction& instruction);

// It is 1 for an op without steps.
int64_t StepCount(const Instruction& instruction);

// The instructions of a scalar computation that compute something, and at least 1.
int CombinerSize(const Computation& combiner);

}  // namespace hlokit

#endif  // HLOKIT_HLO_ANALYSIS_FOLDS_H_
