#include "xla_passes/simplify/sweep.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/container/flat_hash_set.h"

namespace hlokit {
namespace {

// As RemoveDeadCode, except that having side effects does not save a `replaced` instruction.
bool RemoveDead(Computation& computation, SideEffects& effects,
                const absl::flat_hash_set<const Instruction*>& replaced) {
  std::vector<bool> live(computation.size());
  live[computation.root()->index()] = true;
  for (const Instruction* parameter : computation.parameters()) live[parameter->index()] = true;
  for (Instruction* instruction : std::views::reverse(computation.instructions())) {
    if (!live[instruction->index()] &&
        (!effects.Of(*instruction) || replaced.contains(instruction))) {
      // Emptied, it has no effect to be kept for, and no callee to be searched for one.
      instruction->Become(Op::kTuple, {});
      continue;
    }
    live[instruction->index()] = true;
    for (const Instruction* input : instruction->operands()) live[input->index()] = true;
    for (const Instruction* input : instruction->predecessors()) live[input->index()] = true;
  }
  return computation.RemoveDeadInstructions() > 0;
}

}  // namespace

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
  RemoveDead(computation, effects, replaced);
  return !replaced.empty() || computation.size() != size;
}

bool RemoveDeadCode(Computation& computation, SideEffects& effects) {
  return RemoveDead(computation, effects, {});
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

Instruction* AddTuple(Computation& computation, std::span<Instruction* const> elements) {
  std::vector<Shape> shapes;
  shapes.reserve(elements.size());
  for (const Instruction* element : elements) shapes.push_back(element->shape());
  return computation.Add(Op::kTuple, Shape::Tuple(std::move(shapes)), elements);
}

Instruction* AddTupleElement(Instruction* tuple, int64_t index) {
  Instruction* element =
      tuple->parent()->Add(Op::kGetTupleElement, tuple->shape().elements()[index], {tuple});
  element->Set(Attr::kIndex, index).set_location(tuple->location());
  return element;
}

}  // namespace hlokit
