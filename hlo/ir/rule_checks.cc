#include "hlo/ir/rule_checks.h"

#include <algorithm>
#include <bitset>
#include <utility>

#include "absl/strings/str_join.h"

namespace hlokit {
namespace {

bool DiffersOnlyInPrecision(const Shape& a, const Shape& b) {
  return (a.type() == b.type() || (IsFloat(a.type()) && IsFloat(b.type()))) &&
         a.dims() == b.dims() &&
         std::ranges::equal(a.elements(), b.elements(), DiffersOnlyInPrecision);
}

}  // namespace

std::string Show(const Shape& shape) { return shape.ToStringWithoutLayout(); }

std::string Show(std::span<const int64_t> dims) {
  return absl::StrCat("{", absl::StrJoin(dims, ","), "}");
}

Shape OneOrTuple(std::vector<Shape> shapes) {
  return shapes.size() == 1 ? std::move(shapes[0]) : Shape::Tuple(std::move(shapes));
}

absl::Status CheckArrayOperands(const Instruction& instruction) {
  for (const Instruction* operand : instruction.operands()) {
    HLOKIT_REQUIRE(operand->shape().is_array(), "needs arrays, but ", operand->name(), " is ",
                   Show(operand->shape()));
  }
  return absl::OkStatus();
}

absl::Status CheckArrayOperandsAndResult(const Instruction& instruction) {
  HLOKIT_REQUIRE(instruction.shape().is_array(), "needs an array shape written before it");
  return CheckArrayOperands(instruction);
}

absl::Status CheckEqualDimensions(std::span<Instruction* const> operands) {
  for (const Instruction* operand : operands) {
    HLOKIT_REQUIRE(operand->shape().dims() == operands[0]->shape().dims(),
                   "needs operands of the same shape, but ", operands[0]->name(), " is ",
                   Show(operands[0]->shape()), " and ", operand->name(), " is ",
                   Show(operand->shape()));
  }
  return absl::OkStatus();
}

absl::Status CheckType(ElementType found, ElementType expected, std::string_view role) {
  if (found == expected) return absl::OkStatus();
  return {IsFloat(found) && IsFloat(expected) ? absl::StatusCode::kUnimplemented
                                              : absl::StatusCode::kInvalidArgument,
          absl::StrCat("needs element type ", ElementTypeName(expected), " for ", role, ", found ",
                       ElementTypeName(found))};
}

absl::Status CheckShape(const Shape& found, const Shape& expected, std::string_view role) {
  if (found.EqualsIgnoringLayout(expected)) return absl::OkStatus();
  return {DiffersOnlyInPrecision(found, expected) ? absl::StatusCode::kUnimplemented
                                                  : absl::StatusCode::kInvalidArgument,
          absl::StrCat("needs shape ", Show(expected), " for ", role, ", found ", Show(found))};
}

absl::Status CheckCount(size_t found, size_t expected, std::string_view role) {
  HLOKIT_REQUIRE(found == expected, "needs ", expected, " ", role, ", found ", found);
  return absl::OkStatus();
}

absl::Status CheckDimensionNumbers(const Dims& numbers, int rank, std::string_view role) {
  std::bitset<kMaxRank> seen;
  for (const int64_t number : numbers) {
    HLOKIT_REQUIRE(number >= 0 && number < std::min(rank, kMaxRank), "has dimension ", number,
                   " in ", role, ", which is out of range for rank ", rank);
    HLOKIT_REQUIRE(!seen[number], "has dimension ", number, " twice in ", role);
    seen[number] = true;
  }
  return absl::OkStatus();
}

absl::Status CheckWord(const Instruction& instruction, Attr attr,
                       std::initializer_list<std::string_view> choices) {
  const std::string_view word = instruction.text(attr);
  HLOKIT_REQUIRE(
      instruction.Find(attr) == nullptr || std::ranges::find(choices, word) != choices.end(),
      "needs one of ", absl::StrJoin(choices, ", "), " for ", AttrName(attr), ", found ", word);
  return absl::OkStatus();
}

absl::Status CheckScalarParameters(const Computation& callee,
                                   std::span<const ElementType> parameters) {
  HLOKIT_REQUIRE(callee.parameters().size() == parameters.size(), "needs ", parameters.size(),
                 " parameters in ", callee.name(), ", found ", callee.parameters().size());
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Shape& found = callee.parameters()[i]->shape();
    if (found.type() == parameters[i] && found.rank() == 0) continue;
    return CheckShape(found, Shape::Scalar(parameters[i]),
                      absl::StrCat("parameter ", i, " of ", callee.name()));
  }
  return absl::OkStatus();
}

absl::Status CheckReducer(const Computation& reducer, std::span<Instruction* const> inputs) {
  std::vector<ElementType> parameters(2 * inputs.size());
  std::vector<Shape> results;
  for (size_t i = 0; i < inputs.size(); ++i) {
    parameters[i] = parameters[inputs.size() + i] = inputs[i]->shape().type();
    results.push_back(Shape::Scalar(parameters[i]));
  }
  HLOKIT_RETURN_IF_ERROR(CheckScalarParameters(reducer, parameters));
  if (inputs.size() == 1 && reducer.root()->shape().EqualsIgnoringLayout(Shape::Tuple(results))) {
    return Unimplemented("has a reducer that returns a tuple of one");
  }
  return CheckShape(reducer.root()->shape(), OneOrTuple(std::move(results)),
                    "the result of its reducer");
}

}  // namespace hlokit
