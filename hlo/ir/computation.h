#ifndef HLOKIT_HLO_IR_COMPUTATION_H_
#define HLOKIT_HLO_IR_COMPUTATION_H_

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hlo/ir/instruction.h"

namespace hlokit {

class Module;

// A graph of instructions with one root.
//
// instructions() lists operands before their users. Adding appends; a pass that then points an
// earlier instruction at a later one calls Sort() before it returns.
class Computation {
 public:
  const std::string& name() const { return name_; }
  Module* parent() const { return parent_; }
  Location location() const { return location_; }

  // Adding an instruction invalidates the span, but no Instruction*.
  std::span<Instruction* const> instructions() const { return instructions_; }
  int size() const { return static_cast<int>(instructions_.size()); }
  // By parameter number.
  std::span<Instruction* const> parameters() const { return parameters_; }
  Instruction* root() const { return root_; }
  void set_root(Instruction* root) { root_ = root; }

  // `name` is a suggestion, made unique in the module; by default it is the op's.
  Instruction* Add(Op op, Shape shape, std::span<Instruction* const> operands,
                   std::string_view name = "");
  Instruction* Add(Op op, Shape shape, std::initializer_list<Instruction*> operands,
                   std::string_view name = "");
  // Takes the next parameter number.
  Instruction* AddParameter(Shape shape, std::string_view name = "");
  Instruction* AddConstant(Literal literal, std::string_view name = "");
  // A copy of `original`, which may belong to any computation and is no parameter, with other
  // operands and without control predecessors.
  Instruction* AddClone(const Instruction& original, std::span<Instruction* const> operands);

  // Moves operands and control predecessors before their users, and otherwise keeps the order.
  void Sort();
  // Needs: `order` is a permutation of instructions() with operands before their users.
  void Reorder(std::span<Instruction* const> order);
  // Deletes what neither the root nor a side effect needs, except parameters. Returns how many.
  int RemoveDeadInstructions();

 private:
  friend class Module;
  Computation() = default;

  Module* parent_ = nullptr;
  std::string name_;
  Location location_;
  std::vector<std::unique_ptr<Instruction>> storage_;
  std::vector<Instruction*> instructions_;
  std::vector<Instruction*> parameters_;
  Instruction* root_ = nullptr;
};

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_COMPUTATION_H_
