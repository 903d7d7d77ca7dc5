// The size of a static dimension is a constant.

#include "xla_passes/expand/expansions.h"
#include "xla_passes/expand/unmodelled.h"

namespace hlokit::expand {

absl::Status CheckGetDimensionSize(const Instruction& op) {
  if (op.operand_count() != 1) return Malformed(op, "needs 1 operand");
  const std::optional<int64_t> dimension = DimensionAttribute(op, "dimensions");
  if (!dimension) return Malformed(op, "needs one dimension of its operand in dimensions");
  if (!op.shape().EqualsIgnoringLayout(Shape::Scalar(ElementType::kS32)) ||
      IndexType(op.operand(0)->shape().dim(*dimension)) != ElementType::kS32) {
    return Malformed(op, "needs an s32[] result that holds the size");
  }
  return absl::OkStatus();
}

Values ExpandGetDimensionSize(const Instruction& op, const Values& operands) {
  const int64_t size = operands[0].dim(DimensionAttribute(op, "dimensions").value_or(0));
  return {Constant(operands[0].computation(), ElementType::kS32, size)};
}

}  // namespace hlokit::expand
