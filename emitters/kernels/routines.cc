#include "emitters/kernels/routines.h"

#include "absl/strings/str_cat.h"
#include "emitters/scalar/elementwise.h"
#include "xla_passes/common/prices.h"

namespace hlokit {

Routines::Routines(Builder& builder, const std::string& kernel_name, const KernelPlan& kernel) {
  absl::flat_hash_map<Key, int64_t> uses;
  for (const Body* body : BodiesOf(kernel)) {
    for (const Node& node : body->nodes) {
      if (node.kind != NodeKind::kElementwise || !IsRoutine(*node.instruction)) continue;
      const Instruction& routine = *node.instruction;
      const Key key = KeyOf(routine);
      if (names_.contains(key) || !IsWorthCalling(routine, ++uses[key])) continue;
      const std::string name = absl::StrCat(kernel_name, "_routine", names_.size());
      builder.SetLocation(&routine);
      builder.AddFunction(
          name, std::vector(routine.operand_count(), std::get<1>(key)), routine.shape().type(),
          /*inlined=*/false,
          [&](std::span<const Value> operands) { return EmitElementwise(routine, operands); });
      names_.emplace(key, name);
    }
  }
}

Value Routines::Emit(const Instruction& elementwise, std::span<const Value> operands) const {
  const auto found = names_.find(KeyOf(elementwise));
  if (found == names_.end() || !IsRoutine(elementwise))
    return EmitElementwise(elementwise, operands);
  return operands[0].builder().Call(found->second, elementwise.shape().type(), operands);
}

Routines::Key Routines::KeyOf(const Instruction& routine) {
  return {routine.op(), routine.operand(0)->shape().type(), routine.shape().type()};
}

}  // namespace hlokit
