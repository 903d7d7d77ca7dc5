#ifndef HLOKIT_HLO_IR_INSTRUCTION_H_
#define HLOKIT_HLO_IR_INSTRUCTION_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "hlo/ir/attribute.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/op.h"
#include "hlo/ir/shape.h"

namespace hlokit {

class Constant;

// A place in the module's file, from 1:1.
struct Location {
  int32_t line = 1;
  int32_t column = 1;
};

// One operation. It does not list its users: a pass sweeps its computation in order and keeps
// what it learns in vectors indexed by index().
class Instruction {
 public:
  Op op() const { return op_; }
  // The op as HLO text spells it, for Op::kUnknown too.
  std::string_view op_name() const;
  // Unique in its computation. Text may use one name in several computations.
  const std::string& name() const { return name_; }
  const Shape& shape() const { return shape_; }
  void set_shape(Shape shape) { shape_ = std::move(shape); }

  Computation* parent() const { return parent_; }
  // The position in parent()->instructions().
  int index() const { return index_; }
  Location location() const { return location_; }
  void set_location(Location location) { location_ = location; }
  // A status whose message is `file:line:column: message`.
  absl::Status Error(absl::StatusCode code, std::string_view message) const;
  absl::Status Error(absl::StatusCode code, const auto& first, const auto& second,
                     const auto&... rest) const {
    return Error(code, absl::StrCat(first, second, rest...));
  }

  std::span<Instruction* const> operands() const { return operands_; }
  Instruction* operand(int64_t i) const { return operands_[i]; }
  int operand_count() const { return static_cast<int>(operands_.size()); }
  void set_operand(int i, Instruction* operand) { operands_[i] = operand; }
  void set_operands(std::span<Instruction* const> operands);

  // For a parameter.
  int parameter_number() const { return parameter_number_; }
  // For a constant: its leaves, and the only one of an array constant.
  std::span<const Literal> literals() const;
  const Literal& literal() const { return literals().front(); }
  // Whether the input said `{...}`, so that literals() holds values that we made up.
  bool is_elided() const;
  const Constant& constant() const { return *constant_; }
  void set_constant(std::shared_ptr<const Constant> constant) { constant_ = std::move(constant); }

  std::span<const Attribute> attributes() const { return attributes_; }
  std::span<const VerbatimAttribute> verbatim_attributes() const { return verbatim_attributes_; }
  // Null if the attribute is absent.
  const AttrValue* Find(Attr key) const;
  Instruction& Set(Attr key, AttrValue value);
  void Erase(Attr key);
  void AddVerbatimAttribute(VerbatimAttribute attribute);

  // Typed access. An absent attribute reads as the fallback, false, empty or null.
  int64_t integer(Attr key, int64_t fallback = 0) const;
  bool flag(Attr key) const;
  const Dims& dims(Attr key) const;
  std::string_view text(Attr key) const;
  Computation* callee(Attr key) const;
  std::span<const SliceDim> slice() const;
  std::span<const PadDim> padding() const;
  std::span<const WindowDim> window() const;
  const ConvolutionDims& convolution_dims() const;

  // Every computation that an attribute names. A conditional's are in branch order.
  absl::InlinedVector<Computation*, 2> callees() const;
  void ReplaceCallees(absl::FunctionRef<Computation*(Computation*)> replacement);
  // What must come first and stay alive without being an operand: control predecessors, and
  // instructions that verbatim attributes name.
  absl::InlinedVector<Instruction*, 2> predecessors() const;

  // What we carry along without understanding it.
  struct Unmodelled {
    std::string op_name;  // For Op::kUnknown.
    // If the parentheses held more than a list of operands: the text before each, and after all.
    std::vector<std::string> text_around_operands;
    std::string proto_fields;  // In wire format.
    // For a form of a known op that we do not model: what breaks our rule, as `needs ...`.
    std::string complaint;
  };
  // Null if there is nothing.
  const Unmodelled* unmodelled() const { return unmodelled_.get(); }
  void set_unmodelled(Unmodelled unmodelled);
  // Becomes Op::kUnknown under the same spelling: for a form of an op that we do not model.
  void MakeOpaque();
  // Becomes `op` in place, keeping its name, shape, users, order and control predecessors. Of its
  // other attributes only the metadata, the sharding and the frontend attributes stay.
  Instruction& Become(Op op, std::span<Instruction* const> operands);

  // Whether it has an op, an attribute or a proto field that we do not model.
  bool IsOpaque() const { return unmodelled_ != nullptr || !verbatim_attributes_.empty(); }
  // Whether it must be neither removed nor merged. True of whatever we do not model.
  // Cost: linear in the computations that it reaches.
  bool MayHaveSideEffects() const;

 private:
  friend class Computation;
  Instruction(Op op, Shape shape) : op_(op), shape_(std::move(shape)) {}

  Op op_;
  int index_ = 0;
  int parameter_number_ = -1;
  Location location_;
  Computation* parent_ = nullptr;
  std::string name_;
  Shape shape_;
  absl::InlinedVector<Instruction*, 3> operands_;
  std::vector<Attribute> attributes_;
  std::vector<VerbatimAttribute> verbatim_attributes_;
  // Shared between clones.
  std::shared_ptr<const Constant> constant_;
  std::shared_ptr<const Unmodelled> unmodelled_;
};

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_INSTRUCTION_H_
