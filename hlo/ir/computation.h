#ifndef HLOKIT_HLO_IR_COMPUTATION_H_
#define HLOKIT_HLO_IR_COMPUTATION_H_

#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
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
  void set_location(Location location) { location_ = location; }

  // What we carry along without understanding it.
  struct Unmodelled {
    std::vector<VerbatimAttribute> attributes;  // After the closing brace: `execution_thread`.
    std::string proto_fields;                   // In wire format.
  };
  const Unmodelled& unmodelled() const { return unmodelled_; }
  void set_unmodelled(Unmodelled unmodelled) { unmodelled_ = std::move(unmodelled); }

  // Adding an instruction invalidates the span, but no Instruction*.
  std::span<Instruction* const> instructions() const { return instructions_; }
  int size() const { return static_cast<int>(instructions_.size()); }
  // By parameter number.
  std::span<Instruction* const> parameters() const { return parameters_; }
  // Renumbers. A parameter that is left out must be dead, and be removed before the pass returns.
  void set_parameters(std::vector<Instruction*> parameters);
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
  // For readers. Needs: no other instruction of this computation has `name`.
  Instruction* AddWithExactName(Op op, Shape shape, std::span<Instruction* const> operands,
                                std::string name);

  // Moves operands and control predecessors before their users, and otherwise keeps the order.
  void Sort();
  // Needs: `order` is a permutation of instructions() with operands before their users.
  void Reorder(std::span<Instruction* const> order);
  // Says whether an instruction must stay although nothing reads it.
  using MustStay = absl::FunctionRef<bool(const Instruction&)>;
  // By index: the parameters, the root, what must stay, and all that those read or wait for.
  // By default, what may have side effects must stay.
  std::vector<bool> LiveInstructions() const;
  std::vector<bool> LiveInstructions(MustStay must_stay) const;
  // Deletes all other instructions, and returns how many.
  int RemoveDeadInstructions();
  int RemoveDeadInstructions(MustStay must_stay);

 private:
  friend class Module;
  Computation() = default;
  // Fills this empty computation. The copies call what the originals call.
  void CopyFrom(const Computation& original, bool exact_names);
  Instruction* AddCopy(const Instruction& original, std::span<Instruction* const> operands,
                       std::string name);

  Module* parent_ = nullptr;
  std::string name_;
  Location location_;
  Unmodelled unmodelled_;
  std::vector<std::unique_ptr<Instruction>> storage_;
  std::vector<Instruction*> instructions_;
  std::vector<Instruction*> parameters_;
  Instruction* root_ = nullptr;
};

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_COMPUTATION_H_
