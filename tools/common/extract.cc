#include "tools/common/extract.h"

#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace hlokit {

std::unique_ptr<Module> ExtractInstructions(std::span<const Instruction* const> instructions) {
  const Module& source = *instructions.front()->parent()->parent();
  auto module = std::make_unique<Module>(source.name(), source.file());
  Computation* entry = module->AddComputation("reproducer");
  absl::flat_hash_map<const Instruction*, Instruction*> copies;
  absl::flat_hash_map<const Computation*, Computation*> callees;
  absl::flat_hash_set<const Instruction*> is_read;
  for (const Instruction* instruction : instructions) {
    std::vector<Instruction*> operands;
    for (const Instruction* operand : instruction->operands()) {
      Instruction*& copy = copies[operand];
      if (copy == nullptr) copy = entry->AddParameter(operand->shape(), operand->name());
      operands.push_back(copy);
      is_read.insert(operand);
    }
    copies[instruction] = entry->AddClone(*instruction, operands);
  }

  std::vector<Instruction*> results;
  std::vector<Shape> shapes;
  for (const Instruction* instruction : instructions) {
    copies[instruction]->ReplaceCallees([&](Computation* callee) {
      Computation*& copy = callees[callee];
      return copy != nullptr ? copy : copy = module->AddClone(*callee);
    });
    if (is_read.contains(instruction)) continue;
    results.push_back(copies[instruction]);
    shapes.push_back(instruction->shape());
  }
  entry->set_root(results.size() == 1
                      ? results.front()
                      : entry->Add(Op::kTuple, Shape::Tuple(std::move(shapes)), results));
  module->set_entry(entry);
  module->set_unmodelled({.stack_frames = source.unmodelled().stack_frames});
  return module;
}

}  // namespace hlokit
