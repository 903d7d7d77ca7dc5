#include "xla_passes/simplify/rewriter.h"

#include <algorithm>
#include <utility>

#include "hlo/ir/module.h"
#include "hlo/ir/op_table.h"
#include "support/arithmetic.h"
#include "xla_passes/common/sweep.h"

namespace hlokit {
namespace {

using build::Value;

// How deep rules may set off other rules. It bounds the work for one instruction.
constexpr int kMaxRuleDepth = 8;

bool IsArrayCopy(const Instruction* instruction) {
  return Is(instruction, Op::kCopy) && instruction->shape().is_array();
}

// tuple(get-tuple-element(x, 0), ..., get-tuple-element(x, n - 1)) = x
Instruction* SimplifyTuple(const Instruction& tuple) {
  if (tuple.operand_count() == 0 || !Is(tuple.operand(0), Op::kGetTupleElement)) return nullptr;
  Instruction* whole = tuple.operand(0)->operand(0);
  for (int64_t i = 0; const Instruction* element : tuple.operands()) {
    if (!Is(element, Op::kGetTupleElement) || element->operand(0) != whole ||
        element->integer(Attr::kIndex) != i++) {
      return nullptr;
    }
  }
  return whole->shape() == tuple.shape() ? whole : nullptr;
}

// Where nothing is partitioned, a `Sharding` call would only keep its two sides from fusing.
bool IsIdleSharding(const Instruction& call) {
  if (call.op() != Op::kCustomCall || call.text(Attr::kCustomCallTarget) != "Sharding") {
    return false;
  }
  const std::string_view partitions = call.parent()->parent()->attribute("num_partitions");
  const std::string_view sharding = call.text(Attr::kSharding);
  return (partitions.empty() || partitions == "1") &&
         (sharding.empty() || sharding == "{replicated}" || sharding == "{maximal device=0}") &&
         !call.MayHaveSideEffects() && call.operand_count() == 1 &&
         call.operand(0)->shape() == call.shape();
}

}  // namespace

bool Is(const Instruction* instruction, Op op) {
  return instruction->op() == op && IsPlain(*instruction);
}

bool IsOneOp(const Computation& combiner) {
  const Instruction& root = *combiner.root();
  const auto is_parameter = [](const Instruction* x) { return x->op() == Op::kParameter; };
  if (combiner.parameters().size() != 2) return false;
  if (is_parameter(&root)) return combiner.size() == 2;
  return combiner.size() == 3 && IsElementwise(root.op()) && IsPlain(root) &&
         std::ranges::all_of(root.operands(), is_parameter);
}

Instruction* Rewriter::Rewrite(Instruction& instruction) {
  if (IsIdleSharding(instruction)) return instruction.operand(0);
  if (!IsPlain(instruction)) return nullptr;
  origin_ = &instruction;
  if (!HasTrait(instruction.op(), Trait::kIgnoresLayouts) ||
      std::ranges::none_of(instruction.operands(), IsArrayCopy)) {
    return ApplyRules(instruction);
  }
  std::vector<Instruction*> operands;
  for (Instruction* operand : instruction.operands()) {
    operands.push_back(IsArrayCopy(operand) ? operand->operand(0) : operand);
  }
  return Simplified(instruction.parent()->AddClone(instruction, operands));
}

Instruction* Rewriter::ApplyRules(Instruction& instruction) {
  const Op op = instruction.op();
  const Shape& shape = instruction.shape();
  if (op == Op::kGetTupleElement) return ForwardTupleElement(instruction);
  if (op == Op::kTuple) return SimplifyTuple(instruction);
  if (op == Op::kCopy) {
    return instruction.operand(0)->shape() == shape ? instruction.operand(0) : nullptr;
  }
  if (const Literal* literal = LiteralOf(instruction)) {
    return shape.rank() > 0 && literal->IsSplat() ? Constant(*literal) : nullptr;
  }
  // Folding index arithmetic here lets the rules for its users see constants.
  if (std::ranges::all_of(shape.leaves(), IsExact, &Shape::type)) {
    if (Instruction* folded = folder_.Fold(instruction)) return folded;
  }
  if (!shape.is_array() || !HasTrait(op, Trait::kIgnoresLayouts)) return nullptr;
  const auto callees = instruction.callees();
  if (!std::ranges::all_of(callees, [](const Computation* callee) { return IsOneOp(*callee); })) {
    return nullptr;
  }
  if (shape.element_count() == 0) return Constant(Literal(shape));
  if (IsElementwise(op)) return SimplifyElementwise(*this, instruction);
  if (op == Op::kReduce) return SimplifyReduce(*this, instruction);
  if (op == Op::kGather) return SimplifyGather(*this, instruction);
  if (op == Op::kScatter) return SimplifyScatter(*this, instruction);
  return SimplifyMovement(*this, instruction);
}

Instruction* Rewriter::Simplified(Instruction* fresh) {
  fresh->set_location(origin_->location());
  if (const AttrValue* metadata = origin_->Find(Attr::kMetadata)) {
    fresh->Set(Attr::kMetadata, *metadata);
  }
  if (depth_ == kMaxRuleDepth) return fresh;
  ++depth_;
  Instruction* simpler = ApplyRules(*fresh);
  --depth_;
  return simpler != nullptr ? simpler : fresh;
}

Instruction* Rewriter::Simplified(build::Value built, Instruction* operand) {
  return built.instruction() == operand ? operand : Simplified(built.instruction());
}

Instruction* Rewriter::Emit(Op op, ElementType type, const Dims& dims,
                            std::span<Instruction* const> operands,
                            std::span<const Attribute> attributes) {
  return Simplified(build::Emit(*origin_->parent(), op, build::ValuesOf(operands),
                                {attributes.begin(), attributes.end()}, Shape::Array(type, dims))
                        .instruction());
}

Instruction* Rewriter::Like(const Instruction& model, const Dims& dims,
                            std::span<Instruction* const> operands) {
  return Emit(model.op(), model.shape().type(), dims, operands, model.attributes());
}

Instruction* Rewriter::Constant(Literal literal) {
  return AddCompactConstant(*origin_->parent(), std::move(literal));
}

Instruction* Rewriter::Integers(ElementType type, const Dims& dims, int64_t value) {
  Literal scalar(Shape::Scalar(type));
  scalar.SetInteger(0, value);
  return Splat(Constant(std::move(scalar)), dims);
}

Instruction* Rewriter::Splat(Instruction* scalar, const Dims& dims) {
  return Broadcast(scalar, dims, {});
}

Instruction* Rewriter::Broadcast(Instruction* x, const Dims& dims, const Dims& mapping) {
  if (dims.empty()) return x;
  return Emit(Op::kBroadcast, x->shape().type(), dims, {{x}}, {{{Attr::kDimensions, mapping}}});
}

Instruction* Rewriter::Reshape(Instruction* x, const Dims& dims) {
  return x->shape().dims() == dims ? x : Emit(Op::kReshape, x->shape().type(), dims, {{x}});
}

Instruction* Rewriter::Transpose(Instruction* x, const Dims& permutation) {
  return Simplified(build::Transpose(Value(x), permutation), x);
}

Instruction* Rewriter::Slice(Instruction* x, const std::vector<SliceDim>& slice) {
  return Simplified(build::Slice(Value(x), slice), x);
}

Instruction* Rewriter::Convert(Instruction* x, ElementType type) {
  return Simplified(build::Convert(Value(x), type), x);
}

Instruction* Rewriter::Binary(Op op, Instruction* a, Instruction* b) {
  return Simplified(build::Binary(op, Value(a), Value(b)), a);
}

Instruction* Rewriter::Compare(std::string_view direction, Instruction* a, Instruction* b) {
  return Simplified(build::Compare(Value(a), direction, Value(b)), a);
}

Instruction* Rewriter::Select(Instruction* predicate, Instruction* a, Instruction* b) {
  return Simplified(build::Select(Value(predicate), Value(a), Value(b)), a);
}

Instruction* Rewriter::Combine(const Computation& combiner, Instruction* a, Instruction* b) {
  const auto argument = [&](const Instruction* x) { return x->parameter_number() == 0 ? a : b; };
  const Instruction& root = *combiner.root();
  if (root.op() == Op::kParameter) return argument(&root);
  std::vector<Instruction*> operands;
  for (const Instruction* operand : root.operands()) operands.push_back(argument(operand));
  return Like(root, a->shape().dims(), operands);
}

}  // namespace hlokit
