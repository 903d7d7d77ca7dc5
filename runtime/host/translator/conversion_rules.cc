// cvt, whose first type is that of its result.

#include "llvm/ADT/APSInt.h"
#include "runtime/host/abi/routines.h"
#include "runtime/host/translator/floats.h"

namespace hlokit::ptx {
namespace {

using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

// .rni, .rzi, .rmi or .rpi.
std::optional<intrinsic::ID> TakeIntegerRounding(Site& site) {
  return site.TakeOneOf<intrinsic::ID>({{"rni", intrinsic::roundeven},
                                        {"rzi", intrinsic::trunc},
                                        {"rmi", intrinsic::floor},
                                        {"rpi", intrinsic::ceil}});
}

Value* IntegerToInteger(Site& site, Type to, Type from) {
  llvm::IRBuilder<>& b = site.builder();
  Value* x = site.Read(1, from);
  if (site.Take("sat")) {
    constexpr int kWide = 128;
    const auto bound = [&](const llvm::APSInt& limit) { return b.getInt(limit.extend(kWide)); };
    x = b.CreateIntCast(x, b.getIntNTy(kWide), from.is_signed());
    x = b.CreateBinaryIntrinsic(intrinsic::smax, x,
                                bound(llvm::APSInt::getMinValue(to.bits, !to.is_signed())));
    x = b.CreateBinaryIntrinsic(intrinsic::smin, x,
                                bound(llvm::APSInt::getMaxValue(to.bits, !to.is_signed())));
  }
  return b.CreateIntCast(x, site.LlvmType(to), from.is_signed());
}

// No integer becomes a subnormal, so .ftz changes nothing.
Value* IntegerToFloat(Site& site, Type to, Type from) {
  llvm::IRBuilder<>& b = site.builder();
  site.Ignore({"ftz"});
  const std::optional<llvm::RoundingMode> mode = TakeRounding(site);
  if (!mode || to.lanes > 1 || to.kind == Type::Kind::kTensorFloat) site.Lacks();
  Value* x = site.Read(1, from);
  llvm::Type* type = site.LlvmType(to);
  if (mode == kNearest && type->isFloatingPointTy()) {
    return from.is_signed() ? b.CreateSIToFP(x, type) : b.CreateUIToFP(x, type);
  }
  Value* bits = site.function().Call(
      kEncodeIntegerSymbol, b.getInt64Ty(),
      {FormatOf(site, to), b.getInt32(static_cast<uint32_t>(mode.value_or(kNearest))),
       b.getInt32(from.is_signed() ? 1 : 0), b.CreateIntCast(x, b.getInt64Ty(), from.is_signed())});
  return b.CreateTrunc(bits, b.getIntNTy(to.width()));
}

// It always saturates. NaN gives 0, or the top bit alone if either type has 64 bits.
Value* FloatToInteger(Site& site, Type to, Type from) {
  llvm::IRBuilder<>& b = site.builder();
  site.Ignore({"sat"});
  const std::optional<intrinsic::ID> rounding = TakeIntegerRounding(site);
  if (!rounding || from.lanes > 1) site.Lacks();
  Value* x = Unpack(site, site.Read(1, from), from)[0];
  if (from == kF32 && site.Take("ftz")) x = Flush(site, x, from);
  if (rounding && rounding != intrinsic::trunc) x = b.CreateUnaryIntrinsic(*rounding, x);
  Value* integer = b.CreateIntrinsic(
      site.LlvmType(to), to.is_signed() ? intrinsic::fptosi_sat : intrinsic::fptoui_sat, {x});
  if (from.bits < 64 && to.bits < 64) return integer;
  return b.CreateSelect(IsNan(site, x), b.getInt(llvm::APInt::getSignMask(to.bits)), integer);
}

// .ftz concerns only the side that is f32. Of two sources, the first goes to the upper lane.
Value* FloatToFloat(Site& site, Type to, Type from) {
  Values numbers = Unpack(site, site.Read(1, from), from);
  if (to.lanes > from.lanes)
    numbers.insert(numbers.begin(), Unpack(site, site.Read(2, from), from)[0]);
  if (to.lanes < from.lanes) site.Lacks();
  const bool flushes = site.Take("ftz");
  const bool saturates = site.Take("sat");
  const bool rectifies = site.Take("relu");
  const std::optional<intrinsic::ID> integer_rounding = TakeIntegerRounding(site);
  for (Value*& x : numbers) {
    if (flushes && from == kF32) x = Flush(site, x, kF32);
    if (integer_rounding) x = site.builder().CreateUnaryIntrinsic(*integer_rounding, x);
    if (saturates) x = Saturate(site, x);
    if (rectifies) x = Rectify(site, x);
  }
  const llvm::RoundingMode mode = site.Take("rna") ? llvm::RoundingMode::NearestTiesToAway
                                                   : TakeRounding(site).value_or(kNearest);
  Value* result = Pack(site, numbers, to, {mode, site.Take("satfinite")});
  return flushes && to == kF32 ? Flush(site, result, kF32) : result;
}

void Convert(Site& site) {
  const Type to = site.type();
  const Type from = site.TakeType();
  if (!from.is_float() && (from.lanes > 1 || from.bits > 64 || from == kPred)) return site.Lacks();
  const auto convert = from.is_float() ? (to.is_float() ? FloatToFloat : FloatToInteger)
                                       : (to.is_float() ? IntegerToFloat : IntegerToInteger);
  site.Write(convert(site, to, from));
}

constexpr Rule kRules[] = {
    {"cvt", "s8 s16 s32 s64 u8 u16 u32 u64 f16 f16x2 bf16 bf16x2 tf32 f32 f64 e4m3x2 e5m2x2",
     Convert},
};

}  // namespace

std::span<const Rule> ConversionRules() { return kRules; }

}  // namespace hlokit::ptx
