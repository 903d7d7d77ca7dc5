#include "xla_passes/plan/budget.h"

#include <algorithm>
#include <vector>

#include "xla_passes/plan/sort_network.h"

namespace hlokit {
namespace {

// Whether compiling the instruction alone takes index arithmetic.
bool MovesIndices(const Instruction& instruction) {
  if (!IsElementwise(instruction.op())) return true;
  return std::ranges::any_of(instruction.operands(), [&](const Instruction* operand) {
    return operand->shape().rank() > 0 &&
           operand->shape().layout().minor_to_major != instruction.shape().layout().minor_to_major;
  });
}

double Elements(const Shape& shape) { return static_cast<double>(shape.element_count()); }

}  // namespace

bool HasSteps(const Instruction& instruction) {
  const Op op = instruction.op();
  return op == Op::kReduce || op == Op::kReduceWindow || op == Op::kDot || op == Op::kConvolution;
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

Cost UnfusedCost(const Instruction& instruction) {
  switch (instruction.op()) {
    case Op::kParameter:
    case Op::kConstant:
    case Op::kTuple:
    case Op::kGetTupleElement:
      return {.code = 1, .work = 0};
    default:
      break;
  }
  const Shape& shape =
      instruction.shape().is_tuple() ? instruction.shape().elements()[0] : instruction.shape();
  // The op, its store and its loads; then a multiply and an add for each dimension of each.
  Cost cost = {.code = 2.0 + instruction.operand_count(), .work = Elements(shape)};
  if (MovesIndices(instruction)) {
    cost.code += 2 * shape.rank();
    for (const Instruction* operand : instruction.operands()) {
      cost.code += 2 * operand->shape().rank();
    }
  }
  const Computation* combiner = instruction.callee(Attr::kToApply);
  const int combiner_size = combiner == nullptr ? 1 : CombinerSize(*combiner);
  if (instruction.op() == Op::kScatter) {
    cost.code += combiner_size;
    cost.work += Elements(instruction.operands().back()->shape()) * combiner_size;
  } else if (instruction.op() == Op::kSort) {
    // A pass reads and writes two elements of each operand, and compares them both ways.
    const std::vector<SortPass> passes = SortPasses(instruction);
    cost.code = 2 * (cost.code + combiner_size) * static_cast<double>(passes.size());
    int steps = 1;
    for (const SortPass& pass : passes) steps += pass.steps();
    cost.work *= steps * combiner_size;
  } else if (HasSteps(instruction)) {
    cost.code += combiner_size;
    cost.work *= static_cast<double>(std::max<int64_t>(StepCount(instruction), 1)) * combiner_size;
  }
  return cost;
}

Cost UnfusedCost(const Computation& flat) {
  Cost total;
  for (const Instruction* instruction : flat.instructions()) total += UnfusedCost(*instruction);
  return total;
}

Cost Budget(Cost unfused, const PlanOptions& options) {
  return unfused * Cost{options.max_code_growth, options.max_recompute} + kSlack;
}

}  // namespace hlokit
