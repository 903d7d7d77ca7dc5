#include <limits>

#include "hlo/ir/rule_checks.h"
#include "hlo/ir/shape_rules.h"

namespace hlokit {
namespace {

using enum ElementType;

// The shape that all operands have. `accepted` says whether their type is among `types`.
absl::StatusOr<Shape> CommonShape(const Instruction& instruction, bool accepted,
                                  std::string_view types) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperands(instruction));
  HLOKIT_RETURN_IF_ERROR(CheckEqualDimensions(instruction.operands()));
  const Shape& shape = OperandShape(instruction, 0);
  HLOKIT_REQUIRE(accepted, "needs ", types, " operands, found ", Show(shape));
  for (int i = 1; i < instruction.operand_count(); ++i) {
    HLOKIT_RETURN_IF_ERROR(CheckType(OperandShape(instruction, i).type(), shape.type(),
                                     i == 1 ? "its second operand" : "its third operand"));
  }
  return shape;
}

ElementType InputType(const Instruction& instruction) {
  return OperandShape(instruction, 0).type();
}

absl::Status CheckScalarOrLike(const Shape& found, const Shape& like, std::string_view role) {
  HLOKIT_REQUIRE(found.rank() == 0 || found.dims() == like.dims(),
                 "needs a scalar or the shape of ", Show(like), " for ", role, ", found ",
                 Show(found));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Shape> InferArithmetic(const Instruction& instruction) {
  return CommonShape(instruction, true, "");
}

absl::StatusOr<Shape> InferFloat(const Instruction& instruction) {
  return CommonShape(instruction, IsFloat(InputType(instruction)), "floating-point");
}

absl::StatusOr<Shape> InferInexact(const Instruction& instruction) {
  return CommonShape(instruction, IsFloat(ComponentType(InputType(instruction))),
                     "floating-point or complex");
}

absl::StatusOr<Shape> InferInteger(const Instruction& instruction) {
  return CommonShape(instruction, IsInteger(InputType(instruction)), "integer");
}

absl::StatusOr<Shape> InferLogical(const Instruction& instruction) {
  const ElementType type = InputType(instruction);
  return CommonShape(instruction, IsInteger(type) || type == kPred, "integer or pred");
}

absl::StatusOr<Shape> InferNumeric(const Instruction& instruction) {
  return CommonShape(instruction, InputType(instruction) != kPred, "numeric");
}

absl::StatusOr<Shape> InferClamp(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperands(instruction));
  const Shape& shape = OperandShape(instruction, 1);
  for (const int i : {0, 2}) {
    HLOKIT_RETURN_IF_ERROR(CheckScalarOrLike(OperandShape(instruction, i), shape, "a bound"));
    HLOKIT_RETURN_IF_ERROR(CheckType(OperandShape(instruction, i).type(), shape.type(), "a bound"));
  }
  return shape;
}

absl::StatusOr<Shape> InferCompare(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(
      CheckWord(instruction, Attr::kDirection, {"EQ", "NE", "LT", "LE", "GT", "GE"}));
  // A later XLA may have more orders.
  const absl::Status order = CheckWord(instruction, Attr::kOrder, {"PARTIAL", "TOTAL", "WEAK"});
  if (!order.ok()) return absl::UnimplementedError(order.message());
  HLOKIT_ASSIGN_OR_RETURN(const Shape shape, InferArithmetic(instruction));
  if (IsFloat(ComponentType(shape.type()))) {
    HLOKIT_RETURN_IF_ERROR(CheckWord(instruction, Attr::kType, {"FLOAT", "TOTALORDER"}));
  } else {
    HLOKIT_RETURN_IF_ERROR(CheckWord(instruction, Attr::kType,
                                     {IsSignedInteger(shape.type()) ? "SIGNED" : "UNSIGNED"}));
  }
  return shape.WithType(kPred);
}

absl::StatusOr<Shape> InferComplex(const Instruction& instruction) {
  const ElementType type = InputType(instruction);
  HLOKIT_ASSIGN_OR_RETURN(const Shape shape,
                          CommonShape(instruction, type == kF32 || type == kF64, "f32 or f64"));
  return shape.WithType(type == kF32 ? kC64 : kC128);
}

absl::StatusOr<Shape> InferComponent(const Instruction& instruction) {
  HLOKIT_ASSIGN_OR_RETURN(const Shape shape, instruction.op() == Op::kAbs
                                                 ? InferNumeric(instruction)
                                                 : InferInexact(instruction));
  return shape.WithType(ComponentType(shape.type()));
}

absl::StatusOr<Shape> InferConvert(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperandsAndResult(instruction));
  return OperandShape(instruction, 0).WithType(instruction.shape().type());
}

absl::StatusOr<Shape> InferIsFinite(const Instruction& instruction) {
  HLOKIT_ASSIGN_OR_RETURN(const Shape shape, InferFloat(instruction));
  return shape.WithType(kPred);
}

absl::StatusOr<Shape> InferReducePrecision(const Instruction& instruction) {
  constexpr int64_t kMax = std::numeric_limits<int32_t>::max();
  const int64_t exponent = instruction.integer(Attr::kExponentBits);
  const int64_t mantissa = instruction.integer(Attr::kMantissaBits);
  HLOKIT_REQUIRE(exponent >= 1 && exponent <= kMax, "cannot keep ", exponent, " exponent bits");
  HLOKIT_REQUIRE(mantissa >= 0 && mantissa <= kMax, "cannot keep ", mantissa, " mantissa bits");
  return InferFloat(instruction);
}

absl::StatusOr<Shape> InferSelect(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperands(instruction));
  const Shape& shape = OperandShape(instruction, 1);
  HLOKIT_RETURN_IF_ERROR(CheckType(InputType(instruction), kPred, "its predicate"));
  HLOKIT_RETURN_IF_ERROR(CheckScalarOrLike(OperandShape(instruction, 0), shape, "its predicate"));
  HLOKIT_RETURN_IF_ERROR(CheckShape(OperandShape(instruction, 2), shape, "its third operand"));
  return shape;
}

absl::StatusOr<Shape> InferStochasticConvert(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckEqualDimensions(instruction.operands()));
  const ElementType type = InputType(instruction);
  const ElementType random = OperandShape(instruction, 1).type();
  HLOKIT_REQUIRE(IsFloat(type) && IsUnsignedInteger(random) && BitWidth(type) == BitWidth(random),
                 "needs floats and unsigned integers of one width, found ", ElementTypeName(type),
                 " and ", ElementTypeName(random));
  return InferConvert(instruction);
}

}  // namespace hlokit
