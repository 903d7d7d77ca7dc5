#include <utility>

#include "hlo/ir/constant.h"
#include "hlo/ir/rule_checks.h"
#include "hlo/ir/shape_rules.h"

namespace hlokit {
namespace {

absl::Status CheckArguments(const Computation& callee, std::span<Instruction* const> arguments) {
  HLOKIT_REQUIRE(arguments.size() == callee.parameters().size(), "passes ", arguments.size(),
                 " operands to ", callee.name(), ", which has ", callee.parameters().size(),
                 " parameters");
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Shape& expected = callee.parameters()[i]->shape();
    if (arguments[i]->shape().EqualsIgnoringLayout(expected)) continue;
    return CheckShape(arguments[i]->shape(), expected,
                      absl::StrCat("parameter ", i, " of ", callee.name()));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Computation*>> Branches(const Instruction& conditional) {
  Computation* on_true = conditional.callee(Attr::kTrueComputation);
  Computation* on_false = conditional.callee(Attr::kFalseComputation);
  const AttrValue* list = conditional.Find(Attr::kBranchComputations);
  const Shape& selector = OperandShape(conditional, 0);
  if (selector.type() == ElementType::kPred && selector.rank() == 0) {
    HLOKIT_REQUIRE(on_true != nullptr && on_false != nullptr && list == nullptr,
                   "needs true_computation and false_computation after a pred");
    return std::vector{on_true, on_false};
  }
  HLOKIT_RETURN_IF_ERROR(
      CheckShape(selector, Shape::Scalar(ElementType::kS32), "its branch index"));
  HLOKIT_REQUIRE(on_true == nullptr && on_false == nullptr && list != nullptr,
                 "needs branch_computations after an s32");
  return std::get<std::vector<Computation*>>(*list);
}

}  // namespace

absl::StatusOr<Shape> InferAddDependency(const Instruction& instruction) {
  return OperandShape(instruction, 0);
}

absl::StatusOr<Shape> InferAfterAll(const Instruction& /*instruction*/) { return Shape::Token(); }

absl::StatusOr<Shape> InferCall(const Instruction& instruction) {
  const Computation& callee = *instruction.callee(Attr::kToApply);
  HLOKIT_RETURN_IF_ERROR(CheckArguments(callee, instruction.operands()));
  return callee.root()->shape();
}

absl::StatusOr<Shape> InferConditional(const Instruction& instruction) {
  HLOKIT_ASSIGN_OR_RETURN(const std::vector<Computation*> branches, Branches(instruction));
  HLOKIT_RETURN_IF_ERROR(CheckCount(instruction.operand_count(), branches.size() + 1, "operands"));
  const Shape& result = branches[0]->root()->shape();
  for (size_t i = 0; i < branches.size(); ++i) {
    HLOKIT_RETURN_IF_ERROR(CheckArguments(*branches[i], instruction.operands().subspan(i + 1, 1)));
    HLOKIT_RETURN_IF_ERROR(
        CheckShape(branches[i]->root()->shape(), result, "the result of every branch"));
  }
  return result;
}

absl::StatusOr<Shape> InferConstant(const Instruction& instruction) {
  if (instruction.is_elided()) return instruction.shape();
  const std::vector<const Shape*> leaves = instruction.shape().leaves();
  HLOKIT_RETURN_IF_ERROR(CheckCount(instruction.literals().size(), leaves.size(), "literals"));
  for (size_t i = 0; i < leaves.size(); ++i) {
    HLOKIT_RETURN_IF_ERROR(
        CheckShape(instruction.literals()[i].shape(), *leaves[i], "its literal"));
  }
  return instruction.shape();
}

absl::StatusOr<Shape> InferCopyDone(const Instruction& instruction) {
  const Shape& started = OperandShape(instruction, 0);
  HLOKIT_REQUIRE(started.elements().size() == 3, "needs the result of a copy-start, found ",
                 Show(started));
  return started.elements()[0];
}

absl::StatusOr<Shape> InferCopyStart(const Instruction& instruction) {
  const Shape& shape = OperandShape(instruction, 0);
  return Shape::Tuple({shape, shape, Shape::Scalar(ElementType::kU32)});
}

absl::StatusOr<Shape> InferDeclared(const Instruction& instruction) { return instruction.shape(); }

absl::StatusOr<Shape> InferFusion(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(
      CheckWord(instruction, Attr::kKind, {"kLoop", "kInput", "kOutput", "kCustom"}));
  const Computation& callee = *instruction.callee(Attr::kCalls);
  HLOKIT_RETURN_IF_ERROR(CheckArguments(callee, instruction.operands()));
  return callee.root()->shape();
}

absl::StatusOr<Shape> InferGetTupleElement(const Instruction& instruction) {
  const Shape& tuple = OperandShape(instruction, 0);
  const int64_t index = instruction.integer(Attr::kIndex);
  HLOKIT_REQUIRE(tuple.is_tuple(), "needs a tuple, found ", Show(tuple));
  HLOKIT_REQUIRE(index >= 0 && index < std::ssize(tuple.elements()), "has index=", index,
                 ", which is out of range for a tuple of ", tuple.elements().size());
  return tuple.elements()[index];
}

absl::StatusOr<Shape> InferIdentity(const Instruction& instruction) {
  return OperandShape(instruction, 0);
}

absl::StatusOr<Shape> InferMap(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperands(instruction));
  HLOKIT_RETURN_IF_ERROR(CheckEqualDimensions(instruction.operands()));
  const Computation& callee = *instruction.callee(Attr::kToApply);
  std::vector<ElementType> parameters;
  for (const Instruction* operand : instruction.operands()) {
    parameters.push_back(operand->shape().type());
  }
  HLOKIT_RETURN_IF_ERROR(CheckScalarParameters(callee, parameters));
  const Shape& result = callee.root()->shape();
  HLOKIT_REQUIRE(result.is_array() && result.rank() == 0, "needs a scalar from ", callee.name(),
                 ", found ", Show(result));
  return OperandShape(instruction, 0).WithType(result.type());
}

absl::StatusOr<Shape> InferTuple(const Instruction& instruction) {
  std::vector<Shape> elements;
  elements.reserve(instruction.operand_count());
  for (const Instruction* operand : instruction.operands()) elements.push_back(operand->shape());
  return Shape::Tuple(std::move(elements));
}

absl::StatusOr<Shape> InferWhile(const Instruction& instruction) {
  const Computation& condition = *instruction.callee(Attr::kCondition);
  const Computation& body = *instruction.callee(Attr::kBody);
  const Shape& state = OperandShape(instruction, 0);
  HLOKIT_RETURN_IF_ERROR(CheckArguments(condition, instruction.operands()));
  HLOKIT_RETURN_IF_ERROR(CheckArguments(body, instruction.operands()));
  HLOKIT_RETURN_IF_ERROR(CheckShape(condition.root()->shape(), Shape::Scalar(ElementType::kPred),
                                    "the result of its condition"));
  HLOKIT_RETURN_IF_ERROR(CheckShape(body.root()->shape(), state, "the result of its body"));
  return state;
}

}  // namespace hlokit
