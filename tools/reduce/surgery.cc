#include "tools/reduce/surgery.h"

#include <utility>

namespace hlokit {
namespace {

bool IsScalarConstant(const Instruction& instruction) {
  return instruction.op() == Op::kConstant && instruction.shape().is_array() &&
         instruction.shape().rank() == 0;
}

Instruction* AddZeros(const Shape& shape, Computation& computation) {
  if (shape.is_tuple()) {
    std::vector<Instruction*> elements;
    for (const Shape& element : shape.elements()) {
      elements.push_back(AddZeros(element, computation));
    }
    return computation.Add(Op::kTuple, shape, elements);
  }
  if (!shape.is_array()) return computation.Add(Op::kAfterAll, Shape::Token(), {});
  Instruction* zero = computation.AddConstant(Literal(Shape::Scalar(shape.type())), "zero");
  if (shape.rank() == 0) return zero;
  return &computation.Add(Op::kBroadcast, shape, {zero}, "zeros")->Set(Attr::kDimensions, Dims());
}

}  // namespace

Callers FindCallers(const Module& module) {
  Callers callers;
  for (const Computation* computation : module.computations()) {
    for (Instruction* instruction : computation->instructions()) {
      for (const Computation* callee : instruction->callees()) {
        callers[callee].push_back(instruction);
      }
    }
  }
  return callers;
}

bool IsPlainCall(const Instruction* instruction) {
  return (instruction->op() == Op::kCall || instruction->op() == Op::kFusion) &&
         instruction->callees().size() == 1;
}

std::vector<bool> FindUsed(const Computation& computation) {
  std::vector<bool> used(computation.size());
  used[computation.root()->index()] = true;
  for (const Instruction* instruction : computation.instructions()) {
    for (const Instruction* operand : instruction->operands()) used[operand->index()] = true;
  }
  return used;
}

std::vector<Instruction*> ControlPredecessors(const Instruction& instruction) {
  const AttrValue* found = instruction.Find(Attr::kControlPredecessors);
  if (found == nullptr) return {};
  return std::get<std::vector<Instruction*>>(*found);
}

void SetControlPredecessors(Instruction& instruction, std::vector<Instruction*> predecessors) {
  if (predecessors.empty()) return instruction.Erase(Attr::kControlPredecessors);
  instruction.Set(Attr::kControlPredecessors, std::move(predecessors));
}

bool IsFiller(const Instruction& instruction) {
  return instruction.op() == Op::kParameter || IsScalarConstant(instruction) ||
         (instruction.op() == Op::kBroadcast && IsScalarConstant(*instruction.operand(0))) ||
         (instruction.op() == Op::kAfterAll && instruction.operands().empty());
}

Instruction* StandIn(const Shape& shape, Computation& computation, const Callers& callers) {
  Computation& entry = *computation.parent()->entry();
  if (&computation == &entry) return entry.AddParameter(shape, "arg");
  if (const auto found = callers.find(&computation);
      found != callers.end() && found->second.size() == 1) {
    if (Instruction* call = found->second.front(); IsPlainCall(call) && call->parent() == &entry) {
      std::vector<Instruction*> operands(call->operands().begin(), call->operands().end());
      operands.push_back(entry.AddParameter(shape, "arg"));
      call->set_operands(operands);
      return computation.AddParameter(shape, "arg");
    }
  }
  for (Instruction* parameter : computation.parameters()) {
    if (parameter->shape() == shape) return parameter;
  }
  return AddZeros(shape, computation);
}

void Replace(const Replacements& replacements, Module& module) {
  Replacements resolved = replacements;
  const auto resolve = [&resolved](Instruction* value) {
    Instruction* last = value;
    while (resolved.contains(last) && resolved[last] != nullptr) last = resolved[last];
    // Or a long chain would be walked once for each link.
    while (value != last) value = std::exchange(resolved[value], last);
    return last;
  };
  const auto is_going = [&](Instruction* value) { return replacements.contains(value); };
  for (Computation* computation : module.computations()) {
    for (Instruction* instruction : computation->instructions()) {
      if (is_going(instruction) && instruction->op() != Op::kParameter) {
        instruction->Become(Op::kTuple, {}).set_shape(Shape());
      }
      for (int i = 0; i < instruction->operand_count(); ++i) {
        instruction->set_operand(i, resolve(instruction->operand(i)));
      }
      std::vector<Instruction*> predecessors = ControlPredecessors(*instruction);
      std::erase_if(predecessors, is_going);
      SetControlPredecessors(*instruction, std::move(predecessors));
    }
    computation->set_root(resolve(computation->root()));
  }
}

}  // namespace hlokit
