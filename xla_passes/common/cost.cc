#include "xla_passes/common/cost.h"

#include <algorithm>
#include <vector>

#include "hlo/analysis/arrays.h"
#include "hlo/analysis/folds.h"
#include "xla_passes/common/gpu_target.h"
#include "xla_passes/common/prices.h"
#include "xla_passes/common/sort_network.h"

namespace hlokit {
namespace {

constexpr double kUsualMerges = 8;

// Whether compiling the instruction alone takes index arithmetic.
bool MovesIndices(const Instruction& instruction) {
  if (!IsElementwise(instruction.op())) return true;
  return std::ranges::any_of(instruction.operands(), [&](const Instruction* operand) {
    return operand->shape().rank() > 0 &&
           operand->shape().layout().minor_to_major != instruction.shape().layout().minor_to_major;
  });
}

}  // namespace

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
  // The op, its store and its loads; then a multiply and an add for each dimension of each.
  Cost cost = {.code = 2.0 + instruction.operand_count(), .work = ElementCount(instruction)};
  if (IsElementwise(instruction.op())) cost.code += PriceOf(instruction) - 1;
  if (MovesIndices(instruction)) {
    cost.code += 2 * ArrayShapeOf(instruction).rank();
    for (const Instruction* operand : instruction.operands()) {
      cost.code += 2 * operand->shape().rank();
    }
  }
  const Computation* combiner = instruction.callee(Attr::kToApply);
  const int combiner_size = combiner == nullptr ? 1 : CombinerSize(*combiner);
  if (instruction.op() == Op::kScatter) {
    cost.code += combiner_size;
    cost.work += ElementCount(*instruction.operands().back()) * combiner_size;
  } else if (instruction.op() == Op::kSort) {
    // A pass reads and writes two elements of each operand, and compares them both ways.
    const std::vector<SortPass> passes = SortPasses(instruction);
    cost.code = 2 * (cost.code + combiner_size) * static_cast<double>(passes.size());
    int steps = 1;
    for (const SortPass& pass : passes) steps += pass.steps();
    cost.work *= steps * combiner_size;
  } else if (HasSteps(instruction)) {
    const double price = combiner == nullptr ? 1 : PriceOf(*combiner);
    cost.code += price;
    // The threads that share a long loop then merge their results.
    if (StepCount(instruction) >= kWarpSize)
      cost.code += kLoopPrice + kUsualMerges * (price + kShufflePrice);
    cost.work *= static_cast<double>(std::max<int64_t>(StepCount(instruction), 1)) * combiner_size;
  }
  return cost;
}

Cost UnfusedCost(const Computation& flat) {
  Cost total;
  for (const Instruction* instruction : flat.instructions()) total += UnfusedCost(*instruction);
  return total;
}

}  // namespace hlokit
