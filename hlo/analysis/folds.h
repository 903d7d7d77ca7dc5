#ifndef HLOKIT_HLO_ANALYSIS_FOLDS_H_
#define HLOKIT_HLO_ANALYSIS_FOLDS_H_

// Each element of a reduce, reduce-window, dot or convolution folds many terms, one in each step.

#include <algorithm>
#include <cstdint>
#include <optional>

#include "hlo/ir/computation.h"

namespace hlokit {

bool HasSteps(const Instruction& instruction);
bool IsContraction(const Instruction& instruction);

// It is 1 for an op without steps.
int64_t StepCount(const Instruction& instruction);

// The steps of a reduce-window along a dimension of that size. It goes through the window's places,
// or through the elements if those are fewer.
inline int64_t StepsAlong(const WindowDim& window, int64_t size) {
  return std::min(window.size, size);
}

// A reduce-window each of whose results folds all elements up to its own, along one dimension.
struct Cumulation {
  int64_t dimension = 0;
  // Whether it folds those from its own to the end instead.
  bool is_reverse = false;
};
std::optional<Cumulation> CumulationOf(const Instruction& instruction);

// The instructions of a scalar computation that compute something, and at least 1.
int CombinerSize(const Computation& combiner);

}  // namespace hlokit

#endif  // HLOKIT_HLO_ANALYSIS_FOLDS_H_
