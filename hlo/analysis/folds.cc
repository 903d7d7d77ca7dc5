#include "hlo/analysis/folds.h"

#include <algorithm>

#include "hlo/ir/op_table.h"

namespace hlokit {

bool HasSteps(const Instruction& instruction) { return HasTrait(instruction.op(), Trait::kFold); }

bool IsContraction(const Instruction& instruction) {
  return HasTrait(instruction.op(), Trait::kContraction);
}

int64_t StepCount(const Instruction& instruction) {
  int64_t steps = 1;
  if (instruction.op() == Op::kReduceWindow) {
    for (int d = 0; const WindowDim& window : instruction.window())
      steps *= StepsAlong(window, instruction.operand(0)->shape().dim(d++));
  } else if (instruction.op() == Op::kConvolution) {
    const ConvolutionDims& dims = instruction.convolution_dims();
    steps = instruction.operand(1)->shape().dim(dims.kernel_input_feature);
    for (const int64_t d : dims.kernel_spatial) steps *= instruction.operand(1)->shape().dim(d);
  } else if (HasSteps(instruction)) {
    const Attr folded =
        instruction.op() == Op::kDot ? Attr::kLhsContractingDims : Attr::kDimensions;
    for (const int64_t d : instruction.dims(folded)) {
      steps *= instruction.operand(0)->shape().dim(d);
    }
  }
  return steps;
}

std::optional<Cumulation> CumulationOf(const Instruction& instruction) {
  if (instruction.op() != Op::kReduceWindow) return std::nullopt;
  std::optional<Cumulation> found;
  for (int64_t d = 0; d < std::ssize(instruction.window()); ++d) {
    const WindowDim& window = instruction.window()[d];
    const auto [least, most] = std::minmax(window.pad_low, window.pad_high);
    if (window.stride != 1 || window.base_dilation != 1 || window.window_dilation != 1 ||
        least != 0 || most != window.size - 1)
      return std::nullopt;
    if (window.size == 1) continue;
    if (found || window.size < instruction.operand(0)->shape().dim(d)) return std::nullopt;
    found = {d, window.pad_high > 0};
  }
  return found;
}

int CombinerSize(const Computation& combiner) {
  return std::max(1, combiner.size() - static_cast<int>(combiner.parameters().size()) - 1);
}

}  // namespace hlokit
