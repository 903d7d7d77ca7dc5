#include <utility>

#include "hlo/ir/rule_checks.h"
#include "hlo/ir/shape_rules.h"

namespace hlokit {
namespace {

// Whether the result may be a tuple of one is the instruction's choice.
Shape PackedLike(const Instruction& instruction, std::vector<Shape> results) {
  return instruction.shape().is_tuple() ? Shape::Tuple(std::move(results))
                                        : OneOrTuple(std::move(results));
}

// Each result is its operand, longer or shorter along one dimension. By how much depends on the
// number of devices, so that size is taken from the instruction's own shape.
absl::StatusOr<Shape> ResizedOperands(const Instruction& instruction, bool grows) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperands(instruction));
  const Dims& dimensions = instruction.dims(Attr::kDimensions);
  const std::vector<const Shape*> declared = instruction.shape().leaves();
  HLOKIT_RETURN_IF_ERROR(CheckCount(dimensions.size(), 1, "dimension"));
  HLOKIT_RETURN_IF_ERROR(CheckCount(declared.size(), instruction.operand_count(), "results"));
  std::vector<Shape> results;
  for (int i = 0; i < instruction.operand_count(); ++i) {
    const Shape& operand = OperandShape(instruction, i);
    HLOKIT_RETURN_IF_ERROR(CheckDimensionNumbers(dimensions, operand.rank(), "dimensions"));
    HLOKIT_RETURN_IF_ERROR(
        CheckCount(declared[i]->rank(), operand.rank(), "dimensions in its result"));
    Dims dims = operand.dims();
    const int64_t after = declared[i]->dim(dimensions[0]);
    const int64_t before = std::exchange(dims[dimensions[0]], after);
    const auto [part, whole] = grows ? std::pair(before, after) : std::pair(after, before);
    HLOKIT_REQUIRE(part == 0 ? whole == 0 : whole % part == 0, "cannot turn ", Show(operand),
                   " into ", Show(*declared[i]));
    results.push_back(Shape::Array(operand.type(), dims));
  }
  return PackedLike(instruction, std::move(results));
}

}  // namespace

absl::StatusOr<Shape> InferAllGather(const Instruction& instruction) {
  return ResizedOperands(instruction, /*grows=*/true);
}

absl::StatusOr<Shape> InferAllReduce(const Instruction& instruction) {
  const Computation& reducer = *instruction.callee(Attr::kToApply);
  HLOKIT_RETURN_IF_ERROR(CheckCount(reducer.parameters().size(), 2, "parameters in its reducer"));
  return InferExchange(instruction);
}

absl::StatusOr<Shape> InferDeviceId(const Instruction& /*instruction*/) {
  return Shape::Scalar(ElementType::kU32);
}

absl::StatusOr<Shape> InferExchange(const Instruction& instruction) {
  std::vector<Shape> results;
  for (const Instruction* operand : instruction.operands()) results.push_back(operand->shape());
  if (results.size() == 1 && results[0].is_tuple()) return results[0];
  return PackedLike(instruction, std::move(results));
}

absl::StatusOr<Shape> InferReduceScatter(const Instruction& instruction) {
  return ResizedOperands(instruction, /*grows=*/false);
}

}  // namespace hlokit
