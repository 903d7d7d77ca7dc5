#include "hlo/analysis/side_effects.h"

#include <algorithm>

namespace hlokit {

// In this order no question nests more than one level deep.
SideEffects::SideEffects(const Module& module) {
  for (const Computation* computation : module.CalleesFirst()) Of(*computation);
}

bool SideEffects::Of(const Instruction& instruction) {
  const Op op = instruction.op();
  if (op != Op::kCall && op != Op::kConditional && op != Op::kFusion && op != Op::kWhile) {
    return instruction.MayHaveSideEffects();  // It calls at most a combiner.
  }
  return instruction.IsOpaque() ||
         std::ranges::any_of(instruction.callees(),
                             [this](const Computation* callee) { return Of(*callee); });
}

bool SideEffects::Of(const Computation& computation) {
  if (const auto found = known_.find(&computation); found != known_.end()) return found->second;
  const bool any = std::ranges::any_of(computation.instructions(),
                                       [this](const Instruction* member) { return Of(*member); });
  return known_[&computation] = any;
}

}  // namespace hlokit
