#include "emitters/ir/value.h"

#include "emitters/ir/mlir_state.h"
#include "hlo/ir/float_format.h"
#include "support/check.h"

namespace hlokit {
namespace {

namespace llvm_ops = mlir::LLVM;

template <typename Op, typename... Arguments>
Value Emit(Value model, ElementType type, Arguments&&... arguments) {
  Builder& builder = model.builder();
  return Wrap(builder, builder.mlir().Create<Op>(std::forward<Arguments>(arguments)...), type);
}

template <typename Op>
Value EmitBinary(Value a, Value b) {
  HLOKIT_CHECK(a.type() == b.type(), ElementTypeName(a.type()), " with ",
               ElementTypeName(b.type()));
  return Emit<Op>(a, a.type(), Unwrap(a), Unwrap(b));
}

template <typename ForFloat, typename ForSigned, typename ForUnsigned = ForSigned>
Value EmitByType(Value a, Value b) {
  if (IsNativeFloat(a.type())) return EmitBinary<ForFloat>(a, b);
  HLOKIT_CHECK(!IsFloat(a.type()) && !IsComplex(a.type()));
  return IsSignedInteger(a.type()) ? EmitBinary<ForSigned>(a, b) : EmitBinary<ForUnsigned>(a, b);
}

template <typename Op>
Value EmitCast(Value a, ElementType type) {
  return Emit<Op>(a, type, a.builder().mlir().TypeOf(type), Unwrap(a));
}

mlir::Value LaneNumber(Builder& builder, int lane) {
  return Unwrap(builder.Bits(ElementType::kS32, lane));
}

Value Component(Value z, int lane) {
  return Emit<llvm_ops::ExtractElementOp>(z, ComponentType(z.type()), Unwrap(z),
                                          LaneNumber(z.builder(), lane));
}

ElementType IntegerType(int bits, bool is_signed) {
  for (const ElementType type : ArrayElementTypes()) {
    if (IsInteger(type) && BitWidth(type) == bits && IsSignedInteger(type) == is_signed) {
      return type;
    }
  }
  FailCheck(absl::StrCat("no integer has ", bits, " bits"));
}

}  // namespace

Value Value::Integer(int64_t number) const {
  return IsFloat(type_) ? Real(static_cast<double>(number)) : builder_->Bits(type_, number);
}

Value Value::Real(double number) const { return builder_->Bits(type_, EncodeFloat(type_, number)); }

Value Apply(Operator op, Value a, Value b) {
  switch (op) {
    case Operator::kAdd:
      return EmitByType<llvm_ops::FAddOp, llvm_ops::AddOp>(a, b);
    case Operator::kSubtract:
      return EmitByType<llvm_ops::FSubOp, llvm_ops::SubOp>(a, b);
    case Operator::kMultiply:
      return EmitByType<llvm_ops::FMulOp, llvm_ops::MulOp>(a, b);
    case Operator::kDivide:
      return EmitByType<llvm_ops::FDivOp, llvm_ops::SDivOp, llvm_ops::UDivOp>(a, b);
    case Operator::kRemainder:
      return EmitByType<llvm_ops::FRemOp, llvm_ops::SRemOp, llvm_ops::URemOp>(a, b);
    case Operator::kAnd:
      return EmitBinary<llvm_ops::AndOp>(a, b);
    case Operator::kOr:
      return EmitBinary<llvm_ops::OrOp>(a, b);
    case Operator::kXor:
      return EmitBinary<llvm_ops::XOrOp>(a, b);
    case Operator::kShiftLeft:
      return EmitBinary<llvm_ops::ShlOp>(a, b);
    case Operator::kShiftRight:
      break;
  }
  return IsSignedInteger(a.type()) ? EmitBinary<llvm_ops::AShrOp>(a, b)
                                   : EmitBinary<llvm_ops::LShrOp>(a, b);
}

Value Compare(Comparison comparison, Value a, Value b) {
  using Float = llvm_ops::FCmpPredicate;
  using Int = llvm_ops::ICmpPredicate;
  constexpr Float kFloat[] = {Float::oeq, Float::une, Float::olt,
                              Float::ole, Float::ogt, Float::oge};
  constexpr Int kSigned[] = {Int::eq, Int::ne, Int::slt, Int::sle, Int::sgt, Int::sge};
  constexpr Int kUnsigned[] = {Int::eq, Int::ne, Int::ult, Int::ule, Int::ugt, Int::uge};
  HLOKIT_CHECK(a.type() == b.type());
  const auto i = static_cast<size_t>(comparison);
  if (IsNativeFloat(a.type())) {
    return Emit<llvm_ops::FCmpOp>(a, ElementType::kPred, kFloat[i], Unwrap(a), Unwrap(b));
  }
  const Int predicate = IsSignedInteger(a.type()) ? kSigned[i] : kUnsigned[i];
  return Emit<llvm_ops::ICmpOp>(a, ElementType::kPred, predicate, Unwrap(a), Unwrap(b));
}

Value Select(Value condition, Value if_true, Value if_false) {
  HLOKIT_CHECK(if_true.type() == if_false.type());
  return Emit<llvm_ops::SelectOp>(condition, if_true.type(), Unwrap(condition), Unwrap(if_true),
                                  Unwrap(if_false));
}

Value operator-(Value a) {
  return IsNativeFloat(a.type()) ? Emit<llvm_ops::FNegOp>(a, a.type(), Unwrap(a))
                                 : a.Integer(0) - a;
}

Value operator~(Value a) { return a ^ -1; }

Value Min(Value a, Value b) {
  return EmitByType<llvm_ops::MinimumOp, llvm_ops::SMinOp, llvm_ops::UMinOp>(a, b);
}
Value Max(Value a, Value b) {
  return EmitByType<llvm_ops::MaximumOp, llvm_ops::SMaxOp, llvm_ops::UMaxOp>(a, b);
}

Value Cast(Value a, ElementType type) {
  const auto width = [](ElementType t) { return t == ElementType::kPred ? 1 : BitWidth(t); };
  const ElementType from = a.type();
  const bool is_signed = IsSignedInteger(from);
  if (from == type) return a;
  if (IsFloat(from)) {
    HLOKIT_CHECK(IsNativeFloat(from) && IsNativeFloat(type));
    if (width(from) == width(type)) return Cast(Cast(a, ElementType::kF32), type);
    return width(from) < width(type) ? EmitCast<llvm_ops::FPExtOp>(a, type)
                                     : EmitCast<llvm_ops::FPTruncOp>(a, type);
  }
  if (IsFloat(type)) {
    return is_signed ? EmitCast<llvm_ops::SIToFPOp>(a, type)
                     : EmitCast<llvm_ops::UIToFPOp>(a, type);
  }
  if (width(from) == width(type)) return Wrap(a.builder(), Unwrap(a), type);
  if (width(from) > width(type)) return EmitCast<llvm_ops::TruncOp>(a, type);
  return is_signed ? EmitCast<llvm_ops::SExtOp>(a, type) : EmitCast<llvm_ops::ZExtOp>(a, type);
}

Value Bitcast(Value a, ElementType type) {
  // A pred is a byte to HLO, and one bit here.
  if (a.type() == type) return a;
  if (a.type() == ElementType::kPred) return Bitcast(Cast(a, ElementType::kU8), type);
  if (type == ElementType::kPred) return NotEqual(AsUnsigned(a), 0);
  HLOKIT_CHECK(BitWidth(a.type()) == BitWidth(type));
  if (Unwrap(a).getType() == a.builder().mlir().TypeOf(type)) {
    return Wrap(a.builder(), Unwrap(a), type);
  }
  return EmitCast<llvm_ops::BitcastOp>(a, type);
}

ElementType UnsignedType(int bits) { return IntegerType(bits, false); }
Value AsUnsigned(Value a) { return Bitcast(a, UnsignedType(BitWidth(a.type()))); }
Value AsSigned(Value a) { return Bitcast(a, IntegerType(BitWidth(a.type()), true)); }

Value MakeComplex(Value real, Value imaginary) {
  const ElementType type =
      real.type() == ElementType::kF32 ? ElementType::kC64 : ElementType::kC128;
  Value z = Emit<llvm_ops::PoisonOp>(real, type, real.builder().mlir().TypeOf(type));
  for (int lane = 0; const Value part : {real, imaginary}) {
    z = Emit<llvm_ops::InsertElementOp>(z, type, Unwrap(z), Unwrap(part),
                                        LaneNumber(z.builder(), lane++));
  }
  return z;
}

Value RealPart(Value z) { return Component(z, 0); }
Value ImaginaryPart(Value z) { return Component(z, 1); }

bool IsNativeFloat(ElementType type) { return IsFloat(type) && BitWidth(type) >= 16; }

}  // namespace hlokit
