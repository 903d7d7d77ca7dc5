#include "runtime/host/translator/floats.h"

#include "runtime/host/abi/routines.h"

namespace hlokit::ptx {
namespace {

using llvm::APFloat;
using llvm::Value;

// A tf32 stands in the upper bits of its word.
constexpr int kTensorFloatShift = 13;
constexpr uint16_t kCanonicalHalfNan = 0x7fff;

APFloat::Semantics SemanticsOf(Type type) {
  switch (type.kind) {
    case Type::Kind::kBrainFloat:
      return APFloat::S_BFloat;
    case Type::Kind::kTensorFloat:
      return APFloat::S_FloatTF32;
    case Type::Kind::kE4M3:
      return APFloat::S_Float8E4M3FN;
    case Type::Kind::kE5M2:
      return APFloat::S_Float8E5M2;
    default:
      if (type.bits == 16) return APFloat::S_IEEEhalf;
      return type.bits == 32 ? APFloat::S_IEEEsingle : APFloat::S_IEEEdouble;
  }
}

Value* Widen(Site& site, Value* bits, Type lane) {
  llvm::IRBuilder<>& b = site.builder();
  if (lane.bits >= 32) return Reinterpret(b, bits, site.LlvmType(lane.bits == 32 ? kF32 : kF64));
  if (lane.kind == Type::Kind::kFloat) {
    return b.CreateFPExt(b.CreateBitCast(bits, b.getHalfTy()), b.getFloatTy());
  }
  Value* word = b.CreateZExt(bits, b.getInt32Ty());
  if (lane.kind == Type::Kind::kBrainFloat) {
    return b.CreateBitCast(b.CreateShl(word, 16), b.getFloatTy());
  }
  return site.function().Call(kDecodeSymbol, b.getFloatTy(), {FormatOf(site, lane), word});
}

// From a float to the nearest f16 or bf16.
Value* RoundToHalfWord(Site& site, Value* number, Type lane) {
  llvm::IRBuilder<>& b = site.builder();
  Value* bits = nullptr;
  if (lane.kind == Type::Kind::kFloat) {
    bits = b.CreateBitCast(b.CreateFPTrunc(number, b.getHalfTy()), b.getInt16Ty());
  } else {
    Value* word = Reinterpret(b, number, b.getInt32Ty());
    Value* half_unit = b.CreateAdd(b.CreateAnd(b.CreateLShr(word, 16), 1), b.getInt32(0x7fff));
    bits = b.CreateTrunc(b.CreateLShr(b.CreateAdd(word, half_unit), 16), b.getInt16Ty());
  }
  return b.CreateSelect(IsNan(site, number), b.getInt16(kCanonicalHalfNan), bits);
}

// The common roundings are written out, and a routine does the others.
Value* Narrow(Site& site, Value* number, Type lane, Rounding rounding) {
  llvm::IRBuilder<>& b = site.builder();
  if (rounding.mode == kNearest && !rounding.saturates) {
    if (lane == kF32 || lane == kF64) return b.CreateFPCast(number, site.LlvmType(lane));
    if (lane.bits == 16 && number->getType()->isFloatTy()) {
      return RoundToHalfWord(site, number, lane);
    }
  }
  Value* bits = site.function().Call(
      kEncodeSymbol, b.getInt64Ty(),
      {FormatOf(site, lane), b.getInt32(static_cast<uint32_t>(rounding.mode)),
       b.getInt32(rounding.saturates ? 1 : 0), b.CreateFPCast(number, b.getDoubleTy())});
  if (lane.kind == Type::Kind::kTensorFloat) bits = b.CreateShl(bits, kTensorFloatShift);
  return b.CreateTrunc(bits, b.getIntNTy(lane.bits));
}

}  // namespace

std::optional<llvm::RoundingMode> TakeRounding(Site& site) {
  using enum llvm::RoundingMode;
  return site.TakeOneOf<llvm::RoundingMode>(
      {{"rn", kNearest}, {"rz", TowardZero}, {"rm", TowardNegative}, {"rp", TowardPositive}});
}

Values Unpack(Site& site, Value* value, Type type) {
  if (type.lanes == 1) return {Widen(site, value, type)};
  llvm::IRBuilder<>& b = site.builder();
  Values numbers;
  for (int lane = 0; lane < type.lanes; ++lane) {
    Value* bits = b.CreateTrunc(b.CreateLShr(value, lane * type.bits), b.getIntNTy(type.bits));
    numbers.push_back(Widen(site, bits, type.lane()));
  }
  return numbers;
}

Value* Pack(Site& site, const Values& numbers, Type type, Rounding rounding) {
  llvm::IRBuilder<>& b = site.builder();
  llvm::Type* whole = site.LlvmType(type);
  if (type.lanes == 1) return Reinterpret(b, Narrow(site, numbers[0], type, rounding), whole);
  Value* packed = llvm::Constant::getNullValue(whole);
  for (int lane = 0; lane < type.lanes; ++lane) {
    Value* bits =
        Reinterpret(b, Narrow(site, numbers[lane], type.lane(), rounding), b.getIntNTy(type.bits));
    packed = b.CreateOr(b.CreateShl(b.CreateZExt(bits, whole), lane * type.bits), packed);
  }
  return packed;
}

Value* FormatOf(Site& site, Type type) { return site.builder().getInt32(SemanticsOf(type)); }

Value* Flush(Site& site, Value* number, Type type) {
  llvm::IRBuilder<>& b = site.builder();
  const double least_normal =
      APFloat::getSmallestNormalized(APFloat::EnumToSemantics(SemanticsOf(type))).convertToDouble();
  Value* is_subnormal = b.CreateFCmpOLT(Magnitude(site, number), NumberLike(number, least_normal));
  return b.CreateFMul(number,
                      b.CreateSelect(is_subnormal, NumberLike(number, 0), NumberLike(number, 1)));
}

Value* Saturate(Site& site, Value* number) {
  llvm::IRBuilder<>& b = site.builder();
  Value* zero = NumberLike(number, 0);
  Value* one = NumberLike(number, 1);
  number = b.CreateSelect(b.CreateFCmpOGT(number, zero), number, zero);
  return b.CreateSelect(b.CreateFCmpOLT(number, one), number, one);
}

Value* Rectify(Site& site, Value* number) {
  llvm::IRBuilder<>& b = site.builder();
  Value* zero = NumberLike(number, 0);
  return b.CreateSelect(b.CreateFCmpOLE(number, zero), zero, number);
}

Value* IsNan(Site& site, Value* number) { return site.builder().CreateFCmpUNO(number, number); }

Value* Magnitude(Site& site, Value* number) {
  return site.builder().CreateUnaryIntrinsic(llvm::Intrinsic::fabs, number);
}

Value* NumberLike(Value* model, double number) {
  return llvm::ConstantFP::get(model->getType(), number);
}

}  // namespace hlokit::ptx
