#include "xla_passes/simplify/cse.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/hash/hash.h"
#include "hlo/analysis/equivalence.h"
#include "hlo/analysis/side_effects.h"
#include "xla_passes/common/sweep.h"

namespace hlokit {
namespace {

absl::InlinedVector<int, 4> OperandKey(const Instruction& instruction) {
  absl::InlinedVector<int, 4> key;
  for (const Instruction* operand : instruction.operands()) key.push_back(operand->index());
  if (IsCommutative(instruction)) std::ranges::sort(key);
  return key;
}

bool MergeDuplicates(Computation& computation, const Equivalence& equivalence,
                     SideEffects& effects) {
  const auto hash = [&](const Instruction* instruction) {
    return absl::HashOf(equivalence.HashOperation(*instruction), OperandKey(*instruction));
  };
  const auto equal = [&](const Instruction* a, const Instruction* b) {
    return OperandKey(*a) == OperandKey(*b) && equivalence.SameOperation(*a, *b);
  };
  absl::flat_hash_set<Instruction*, decltype(hash), decltype(equal)> firsts(computation.size(),
                                                                            hash, equal);
  return Sweep(computation, effects, [&](Instruction& instruction) -> Instruction* {
    if (!IsMergeable(instruction, effects)) return nullptr;
    const auto [first, is_new] = firsts.insert(&instruction);
    return is_new ? nullptr : *first;
  });
}

}  // namespace

bool EliminateCommonSubexpressions(Module& module) {
  SideEffects effects(module);
  const Equivalence equivalence(module);
  bool changed = false;
  for (Computation* computation : SequencedComputations(module)) {
    changed |= MergeDuplicates(*computation, equivalence, effects);
  }
  if (changed) module.RemoveDeadComputations();
  return changed;
}

}  // namespace hlokit
