#include "hlo/ir/computation.h"

#include <cstddef>
#include <functional>

#include "hlo/ir/constant.h"
#include "hlo/ir/module.h"
#include "hlo/ir/name_table.h"
#include "support/check.h"

namespace hlokit {

void Computation::set_parameters(std::vector<Instruction*> parameters) {
  for (Instruction* parameter : parameters_) parameter->parameter_number_ = -1;
  parameters_ = std::move(parameters);
  int number = 0;
  for (Instruction* parameter : parameters_) parameter->parameter_number_ = number++;
}

Instruction* Computation::AddWithExactName(Op op, Shape shape,
                                           std::span<Instruction* const> operands,
                                           std::string name) {
  if (parent_->instruction_names_ != nullptr) parent_->instruction_names_->Reserve(name);
  Instruction* instruction = storage_.emplace_back(new Instruction(op, std::move(shape))).get();
  instruction->index_ = size();
  instruction->location_ = location_;
  instruction->parent_ = this;
  instruction->name_ = std::move(name);
  instruction->operands_.assign(operands.begin(), operands.end());
  instructions_.push_back(instruction);
  return instruction;
}

Instruction* Computation::Add(Op op, Shape shape, std::span<Instruction* const> operands,
                              std::string_view name) {
  return AddWithExactName(op, std::move(shape), operands,
                          parent_->UniqueInstructionName(name.empty() ? OpName(op) : name));
}

Instruction* Computation::Add(Op op, Shape shape, std::initializer_list<Instruction*> operands,
                              std::string_view name) {
  return Add(op, std::move(shape), std::span(operands.begin(), operands.size()), name);
}

Instruction* Computation::AddParameter(Shape shape, std::string_view name) {
  Instruction* parameter = Add(Op::kParameter, std::move(shape), {}, name);
  parameter->parameter_number_ = static_cast<int>(parameters_.size());
  parameters_.push_back(parameter);
  return parameter;
}

Instruction* Computation::AddConstant(Literal literal, std::string_view name) {
  Instruction* constant = Add(Op::kConstant, literal.shape(), {}, name);
  constant->constant_ = std::make_shared<const Constant>(std::move(literal));
  return constant;
}

Instruction* Computation::AddCopy(const Instruction& original,
                                  std::span<Instruction* const> operands, std::string name) {
  Instruction* copy = AddWithExactName(original.op_, original.shape_, operands, std::move(name));
  copy->location_ = original.location_;
  copy->attributes_ = original.attributes_;
  copy->verbatim_attributes_ = original.verbatim_attributes_;
  copy->constant_ = original.constant_;
  copy->unmodelled_ = original.unmodelled_;
  return copy;
}

Instruction* Computation::AddClone(const Instruction& original,
                                   std::span<Instruction* const> operands) {
  HLOKIT_CHECK(original.op() != Op::kParameter);
  Instruction* clone = AddCopy(original, operands, parent_->UniqueInstructionName(original.name_));
  clone->Erase(Attr::kControlPredecessors);
  if (original.parent_ != this) {
    for (VerbatimAttribute& attribute : clone->verbatim_attributes_) attribute.instructions.clear();
  }
  return clone;
}

void Computation::CopyFrom(const Computation& original, bool exact_names) {
  location_ = original.location_;
  unmodelled_ = original.unmodelled_;
  for (const Instruction* instruction : original.instructions_) {
    AddCopy(*instruction, instruction->operands(),
            exact_names ? instruction->name_ : parent_->UniqueInstructionName(instruction->name_));
  }
  const auto to_copies = [this](std::span<Instruction*> references) {
    for (Instruction*& reference : references) reference = instructions_[reference->index_];
  };
  for (Instruction* copy : instructions_) {
    to_copies(copy->operands_);
    for (Attribute& attribute : copy->attributes_) {
      if (auto* named = std::get_if<std::vector<Instruction*>>(&attribute.value)) to_copies(*named);
    }
    for (VerbatimAttribute& attribute : copy->verbatim_attributes_) {
      to_copies(attribute.instructions);
    }
  }
  std::vector<Instruction*> parameters = original.parameters_;
  to_copies(parameters);
  set_parameters(std::move(parameters));
  if (original.root_ != nullptr) root_ = instructions_[original.root_->index_];
}

void Computation::Sort() {
  struct Visit {
    Instruction* instruction;
    bool inputs_done;
  };
  std::vector<Visit> stack;
  for (int i = size() - 1; i >= 0; --i) stack.push_back({instructions_[i], false});
  const auto push_in_order = [&stack](std::span<Instruction* const> inputs) {
    for (size_t i = inputs.size(); i > 0; --i) stack.push_back({inputs[i - 1], false});
  };

  std::vector<bool> entered(size());
  std::vector<Instruction*> order;
  order.reserve(size());
  while (!stack.empty()) {
    const auto [instruction, inputs_done] = stack.back();
    stack.pop_back();
    if (inputs_done) {
      order.push_back(instruction);
    } else if (!entered[instruction->index_]) {
      entered[instruction->index_] = true;
      stack.push_back({instruction, true});
      push_in_order(instruction->predecessors());
      push_in_order(instruction->operands());
    }
  }
  Reorder(order);
}

void Computation::Reorder(std::span<Instruction* const> order) {
  HLOKIT_CHECK(order.size() == storage_.size());
  instructions_ = std::vector(order.begin(), order.end());  // `order` may be our own.
  for (int i = 0; i < size(); ++i) instructions_[i]->index_ = i;
}

std::vector<bool> Computation::LiveInstructions() const {
  return LiveInstructions(std::mem_fn(&Instruction::MayHaveSideEffects));
}

std::vector<bool> Computation::LiveInstructions(MustStay must_stay) const {
  std::vector<bool> live(size());
  std::vector<const Instruction*> pending;
  const auto keep = [&](const Instruction* needed) {
    pending.push_back(needed);
    while (!pending.empty()) {
      const Instruction* instruction = pending.back();
      pending.pop_back();
      if (live[instruction->index_]) continue;
      live[instruction->index_] = true;
      for (const Instruction* input : instruction->operands()) pending.push_back(input);
      for (const Instruction* input : instruction->predecessors()) pending.push_back(input);
    }
  };
  keep(root_);
  for (const Instruction* parameter : parameters_) keep(parameter);
  for (int i = size() - 1; i >= 0; --i) {
    if (!live[i] && must_stay(*instructions_[i])) keep(instructions_[i]);
  }
  return live;
}

int Computation::RemoveDeadInstructions() {
  return RemoveDeadInstructions(std::mem_fn(&Instruction::MayHaveSideEffects));
}

int Computation::RemoveDeadInstructions(MustStay must_stay) {
  const std::vector<bool> live = LiveInstructions(must_stay);
  const auto is_dead = [&live](const auto& instruction) { return !live[instruction->index_]; };
  const size_t removed = std::erase_if(instructions_, is_dead);
  std::erase_if(storage_, is_dead);
  Reorder(instructions_);
  return static_cast<int>(removed);
}

}  // namespace hlokit
