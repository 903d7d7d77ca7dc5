// Forms of ops that XLA takes, and that VerifyInput has made opaque.

#include "hlo/builder/tuples.h"
#include "hlo/ir/op_table.h"
#include "xla_passes/legalize/rules.h"

namespace hlokit::legalize {
namespace {

// The last operand holds one start index for each dimension.
Instruction* SplitStarts(const Instruction& opaque, Op op) {
  Values operands = ValuesOf(opaque.operands());
  const Value starts = operands.back();
  if (starts.rank() != 1 || starts.dim(0) != operands[0].rank()) return nullptr;
  operands.pop_back();
  for (int64_t d = 0; d < starts.dim(0); ++d) operands.push_back(At(starts, 0, d));
  return Remake(opaque, op, opaque.shape(), InstructionsOf(operands));
}

// The same op, with a reducer that returns the one element of its tuple.
Instruction* UnboxResult(const Instruction& opaque, Op op, const Computation& reducer) {
  Computation& computation = *opaque.parent();
  Computation* unboxed = computation.parent()->AddClone(reducer);
  unboxed->set_root(AddTupleElement(unboxed->root(), 0));
  Instruction* draft = computation.AddClone(opaque, opaque.operands());
  draft->Set(Attr::kToApply, unboxed);
  Instruction* result = Remake(*draft, op, *opaque.shape().leaves()[0], opaque.operands());
  draft->Become(Op::kTuple, {}).set_shape({});
  return result == nullptr || opaque.shape().is_array() ? result
                                                        : AddTuple(computation, {&result, 1});
}

// Computes in one type of floats: that of the reducer, or else one that holds all that meet there.
Instruction* UnmixTypes(const Instruction& opaque, Op op, const Computation* reducer) {
  const Shape& shape = opaque.shape();
  Values operands = ValuesOf(opaque.operands());
  ElementType type = shape.type();
  for (const Value operand : operands) {
    if (!IsFloat(operand.type()) || operand.type() == type) continue;
    const bool has_f64 = operand.type() == ElementType::kF64 || type == ElementType::kF64;
    type = !IsFloat(type) ? operand.type() : has_f64 ? ElementType::kF64 : ElementType::kF32;
  }
  if (reducer != nullptr) type = reducer->root()->shape().type();
  // The elements that no update reaches would be rounded too.
  if (op == Op::kScatter && shape.is_array() && BitWidth(type) <= BitWidth(shape.type()) &&
      type != shape.type())
    return nullptr;
  if (!shape.is_array() || !IsFloat(type)) return nullptr;
  for (Value& operand : operands) {
    if (IsFloat(operand.type())) operand = Convert(operand, type);
  }
  Instruction* result = Remake(opaque, op, IsFloat(shape.type()) ? shape.WithType(type) : shape,
                               InstructionsOf(operands));
  return result != nullptr ? Convert(Value(result), shape.type()).instruction() : nullptr;
}

}  // namespace

Instruction* ToUsualForm(const Instruction& opaque) {
  const std::optional<Op> op = OpNamed(opaque.op_name());
  if (!op || !HasTrait(*op, Trait::kIgnoresLayouts) || !opaque.verbatim_attributes().empty() ||
      opaque.shape().is_dynamic() || opaque.shape().leaf_count() != 1) {
    return nullptr;
  }
  if (op == Op::kDynamicSlice || op == Op::kDynamicUpdateSlice) {
    if (Instruction* split = SplitStarts(opaque, *op)) return split;
  }
  const Computation* reducer = opaque.callee(Attr::kToApply);
  const bool is_boxed = reducer != nullptr && reducer->root()->shape().elements().size() == 1;
  return is_boxed ? UnboxResult(opaque, *op, *reducer) : UnmixTypes(opaque, *op, reducer);
}

}  // namespace hlokit::legalize
