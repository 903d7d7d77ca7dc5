#include "hlo/eval/scalar_computation.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "hlo/eval/value.h"
#include "hlo/ir/attribute.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/op.h"
#include "hlo/ir/shape.h"

namespace hlokit::eval {
namespace {

// Flattening copies a callee for every call, which nesting makes exponential.
constexpr int kMaxCallDepth = 16;
constexpr int kMaxFlattenedInstructions = 1 << 16;

bool HoldsOnlySingleElements(const Shape& shape) {
  return std::ranges::all_of(shape.leaves(), [](const Shape* leaf) {
    return leaf->is_array() && leaf->element_count() == 1;
  });
}

ScalarFunction StepFunctionOf(const Instruction& instruction) {
  const ElementType to = instruction.shape().type();
  // Comparators reinterpret floats as integers.
  if (instruction.op() == Op::kBitcastConvert && IsInteger(to)) {
    return [type = IntegerType(to)](Scalar x, Scalar, Scalar) { return Scalar{type.Wrap(x.low)}; };
  }
  return ScalarFunctionOf(instruction);
}

}  // namespace

ScalarComputation::ScalarComputation(const Computation& computation, Interpreter interpreter)
    : computation_(computation), interpreter_(std::move(interpreter)) {
  std::vector<Registers> parameters(computation.parameters().size());
  for (Registers& parameter : parameters) parameter = {AddRegister({})};
  results_ = Flatten(computation, parameters, 0);
}

int ScalarComputation::AddRegister(Scalar value) {
  registers_.push_back(value);
  return static_cast<int>(registers_.size()) - 1;
}

std::optional<ScalarComputation::Registers> ScalarComputation::Flatten(
    const Computation& computation, std::span<const Registers> arguments, int depth) {
  flattened_instructions_ += computation.size();
  if (depth > kMaxCallDepth || flattened_instructions_ > kMaxFlattenedInstructions) {
    return std::nullopt;
  }
  std::vector<Registers> values;
  for (const Instruction* instruction : computation.instructions()) {
    if (instruction->op() == Op::kParameter) {
      values.push_back(arguments[instruction->parameter_number()]);
      continue;
    }
    std::vector<Registers> operands;
    for (const Instruction* operand : instruction->operands()) {
      operands.push_back(values[operand->index()]);
    }
    std::optional<Registers> value = Flatten(*instruction, operands, depth);
    if (!value) return std::nullopt;
    values.push_back(*std::move(value));
  }
  return values[computation.root()->index()];
}

std::optional<ScalarComputation::Registers> ScalarComputation::Flatten(
    const Instruction& instruction, std::span<const Registers> operands, int depth) {
  if (!HoldsOnlySingleElements(instruction.shape())) return std::nullopt;
  Registers leaves;
  for (const Registers& operand : operands) {
    leaves.insert(leaves.end(), operand.begin(), operand.end());
  }
  switch (instruction.op()) {
    case Op::kConstant:
      for (const Literal& leaf : instruction.literals()) {
        leaves.push_back(AddRegister(Reader(leaf)[0]));
      }
      return leaves;
    case Op::kBroadcast:
    case Op::kCopy:
    case Op::kReshape:
    case Op::kTuple:
      return leaves;
    case Op::kGetTupleElement: {
      const std::span<const int> element = TupleElement<int>(instruction, leaves);
      return Registers(element.begin(), element.end());
    }
    case Op::kCall:
    case Op::kFusion:
      return Flatten(*instruction.callees().front(), operands, depth + 1);
    default: {
      ScalarFunction function = StepFunctionOf(instruction);
      if (!function) return std::nullopt;
      leaves.resize(3, leaves.front());
      steps_.push_back({std::move(function), leaves[0], leaves[1], leaves[2], AddRegister({})});
      return Registers{steps_.back().result};
    }
  }
}

void ScalarComputation::Call(std::span<const Scalar> arguments, std::span<Scalar> results) {
  if (!results_) return Interpret(arguments, results);
  for (size_t i = 0; i < arguments.size(); ++i) registers_[i] = arguments[i];
  for (const Step& step : steps_) {
    registers_[step.result] =
        step.function(registers_[step.a], registers_[step.b], registers_[step.c]);
  }
  for (size_t i = 0; i < results.size(); ++i) results[i] = registers_[(*results_)[i]];
}

Scalar ScalarComputation::Call(std::span<const Scalar> arguments) {
  Scalar result;
  Call(arguments, {&result, 1});
  return result;
}

void ScalarComputation::Interpret(std::span<const Scalar> arguments, std::span<Scalar> results) {
  if (!status_.ok()) return;
  std::vector<Literal> literals;
  for (size_t i = 0; i < arguments.size(); ++i) {
    Writer(literals.emplace_back(computation_.parameters()[i]->shape())).Set(0, arguments[i]);
  }
  const absl::StatusOr<std::vector<Literal>> leaves = interpreter_(literals);
  status_ = leaves.status();
  if (!leaves.ok()) return;
  for (size_t i = 0; i < results.size(); ++i) results[i] = Reader((*leaves)[i])[0];
}

}  // namespace hlokit::eval
