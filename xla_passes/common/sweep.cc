#include "xla_passes/common/sweep.h"

#include <algorithm>
#include <ranges>

#include "absl/container/flat_hash_set.h"

namespace hlokit {

std::vector<Computation*> SequencedComputations(const Module& module) {
  std::vector<Computation*> order = module.CalleesFirst();
  absl::flat_hash_set<const Computation*> reached = {module.entry()};
  for (const Computation* computation : std::views::reverse(order)) {
    if (!reached.contains(computation)) continue;
    for (const Instruction* instruction : computation->instructions()) {
      const Op op = instruction->op();
      if (op != Op::kCall && op != Op::kWhile && op != Op::kConditional) continue;
      for (const Computation* callee : instruction->callees()) reached.insert(callee);
    }
  }
  std::erase_if(order, [&](const Computation* member) { return !reached.contains(member); });
  return order;
}

std::vector<bool> PinnedInstructions(const Computation& computation) {
  std::vector<bool> pinned(computation.size());
  for (const Instruction* instruction : computation.instructions()) {
    for (const Instruction* predecessor : instruction->predecessors()) {
      pinned[instruction->index()] = true;
      pinned[predecessor->index()] = true;
    }
  }
  return pinned;
}

bool IsPlainShape(const Shape& shape) {
  if (!shape.is_array()) return true;
  const Layout& layout = shape.layout();
  return !shape.is_dynamic() && layout.element_bits == 0 && layout.memory_space == 0 &&
         layout.other.empty();
}

bool IsPlain(const Instruction& instruction) {
  return !instruction.IsOpaque() && instruction.Find(Attr::kSharding) == nullptr &&
         instruction.Find(Attr::kControlPredecessors) == nullptr &&
         IsPlainShape(instruction.shape()) &&
         std::ranges::all_of(instruction.operands(), IsPlainShape, &Instruction::shape);
}

Instruction* InLayoutOf(const Shape& shape, Instruction* value) {
  if (value->shape() == shape) return value;
  Instruction* copy = value->parent()->Add(Op::kCopy, shape, {value});
  copy->set_location(value->location());
  return copy;
}

bool Sweep(Computation& computation, SideEffects& effects, Rewrite rewrite) {
  const std::vector<bool> pinned = PinnedInstructions(computation);
  const int size = computation.size();
  std::vector<Instruction*> standing_for(size);
  absl::flat_hash_set<const Instruction*> replaced;
  std::vector<Instruction*> order;
  order.reserve(size);
  for (int index = 0; index < size; ++index) {
    Instruction* instruction = computation.instructions()[index];
    for (int i = 0; i < instruction->operand_count(); ++i) {
      instruction->set_operand(i, standing_for[instruction->operand(i)->index()]);
    }
    const int first_new = computation.size();
    Instruction* replacement = pinned[index] ? nullptr : rewrite(*instruction);
    if (replacement != nullptr) replaced.insert(instruction);
    standing_for[index] =
        replacement != nullptr ? InLayoutOf(instruction->shape(), replacement) : instruction;
    order.push_back(instruction);
    std::ranges::copy(computation.instructions().subspan(first_new), std::back_inserter(order));
  }
  computation.set_root(standing_for[computation.root()->index()]);
  computation.Reorder(order);
  // The replacement has taken over any side effect.
  computation.RemoveDeadInstructions(
      [&](const Instruction& unread) { return !replaced.contains(&unread) && effects.Of(unread); });
  return !replaced.empty() || computation.size() != size;
}

bool Sweep(Module& module, Rewrite rewrite) {
  SideEffects effects(module);
  bool changed = false;
  for (Computation* computation : SequencedComputations(module)) {
    changed |= Sweep(*computation, effects, rewrite);
  }
  if (changed) module.RemoveDeadComputations();
  return changed;
}

bool RemoveDeadCode(Computation& computation, SideEffects& effects) {
  return computation.RemoveDeadInstructions(
             [&](const Instruction& unread) { return effects.Of(unread); }) > 0;
}

Instruction* ForwardTupleElement(const Instruction& instruction) {
  if (instruction.op() != Op::kGetTupleElement || !IsPlain(instruction)) return nullptr;
  const Instruction& tuple = *instruction.operand(0);
  if (tuple.op() != Op::kTuple || tuple.IsOpaque() || tuple.Find(Attr::kSharding) != nullptr ||
      tuple.Find(Attr::kControlPredecessors) != nullptr) {
    return nullptr;
  }
  return tuple.operand(instruction.integer(Attr::kIndex));
}

}  // namespace hlokit
