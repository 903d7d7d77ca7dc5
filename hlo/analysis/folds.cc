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
    for (const WindowDim& dim : instruction.window()) steps *= dim.size;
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

int CombinerSize(const Computation& combiner) {
  return std::max(1, combiner.size() - static_cast<int>(combiner.parameters().size()) - 1);
}

}  // namespace hlokit
