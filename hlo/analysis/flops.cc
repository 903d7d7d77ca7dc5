#include "hlo/analysis/flops.h"

#include "hlo/analysis/folds.h"
#include "hlo/analysis/roles.h"

namespace hlokit {

Flops::Flops(const Module& module) {
  for (const Computation* computation : module.CalleesFirst()) {
    double flops = 0;
    for (const Instruction* instruction : computation->instructions()) flops += Of(*instruction);
    of_computation_[computation] = flops;
  }
}

double Flops::Of(const Instruction& instruction) const {
  const Role role = RoleOf(instruction);
  double flops = 0;
  if (RunsCallees(role) || instruction.op() == Op::kFusion) {
    for (const Computation* callee : instruction.callees()) flops += of_computation_.at(callee);
    return flops;
  }
  const bool is_custom = role == Role::kRuntimeCall && instruction.op() == Op::kCustomCall;
  if (role != Role::kKernels && role != Role::kLibraryCall && role != Role::kPtxCall && !is_custom)
    return 0;
  for (const Shape* leaf : instruction.shape().leaves()) {
    if (leaf->is_array()) flops += static_cast<double>(leaf->element_count());
  }
  return flops * static_cast<double>(StepCount(instruction)) * (IsContraction(instruction) ? 2 : 1);
}

}  // namespace hlokit
