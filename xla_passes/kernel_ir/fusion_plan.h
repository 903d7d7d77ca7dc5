#ifndef HLOKIT_XLA_PASSES_KERNEL_IR_FUSION_PLAN_H_
#define HLOKIT_XLA_PASSES_KERNEL_IR_FUSION_PLAN_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "hlo/ir/module.h"
#include "xla_passes/common/remark.h"
#include "xla_passes/inliner/budget.h"
#include "xla_passes/kernel_ir/kernel_plan.h"

namespace hlokit {

// An array in device memory that a fusion's kernels use.
struct PlanBuffer {
  enum class Kind : uint8_t { kOperand, kResult, kTemporary, kConstant };

  Kind kind = Kind::kOperand;
  // Which leaf, counting through all operands in order, or through the result.
  int leaf = 0;
  // The instruction of the flat body whose shape it has and whose value it holds. For kConstant,
  // that has the literal.
  const Instruction* array = nullptr;
  // If not -1: the kernels only update this buffer, so before the first of them runs it must hold
  // the same bytes as that kOperand buffer.
  int starts_as = -1;
  // Whether it may then be the operand's own memory. The caller must also know that nothing else
  // needs the old value, this fusion's other operands included.
  bool in_place = false;
};

// Everything that is decided about a fusion, before any MLIR exists.
struct FusionPlan {
  std::string name;
  // Owns the instructions that the plan points to. Its entry is the fusion's body, flattened.
  std::unique_ptr<Module> flat;
  std::vector<PlanBuffer> buffers;
  // In launch order. None for a fusion whose results are empty.
  std::vector<KernelPlan> kernels;

  Cost unfused;
  Cost cost;
  std::vector<Remark> remarks;
};

// What `hlo-opt --stage=plan` prints: budgets, remarks and kernels.
std::string PrintPlan(const FusionPlan& plan, const PlanOptions& options);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_IR_FUSION_PLAN_H_
