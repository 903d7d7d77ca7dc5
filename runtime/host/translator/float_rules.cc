// Arithmetic on floats of all widths, packed or not.

#include <cmath>

#include "absl/functional/function_ref.h"
#include "runtime/host/abi/routines.h"
#include "runtime/host/translator/floats.h"

namespace hlokit::ptx {
namespace {

using llvm::Value;

// Computes each lane of the result from that lane of the `arity` sources, under .ftz, .sat and
// .relu. Returns the result, or null if it has been clamped.
Value* MapLanes(Site& site, int arity, absl::FunctionRef<Value*(const Values&)> compute) {
  const Type type = site.type();
  const bool flushes = site.Take("ftz");
  const bool saturates = site.Take("sat");
  const bool rectifies = site.Take("relu");
  llvm::SmallVector<Values, 3> sources;
  for (int i = 1; i <= arity; ++i) sources.push_back(Unpack(site, site.Read(i), type));
  Values results;
  for (int lane = 0; lane < type.lanes; ++lane) {
    Values numbers;
    for (const Values& source : sources) {
      numbers.push_back(flushes ? Flush(site, source[lane], type) : source[lane]);
    }
    Value* result = compute(numbers);
    if (flushes) result = Flush(site, result, type);
    if (saturates) result = Saturate(site, result);
    results.push_back(rectifies ? Rectify(site, result) : result);
  }
  Value* packed = Pack(site, results, type);
  site.Write(packed);
  return saturates || rectifies ? nullptr : packed;
}

// A float has over twice the bits of the narrower types, so for them rounding a sum or a product
// twice is the same as once. For an fma it is not.
Value* RoundedToNearest(Site& site, RoundedOp op, const Values& x) {
  llvm::IRBuilder<>& b = site.builder();
  switch (op) {
    case RoundedOp::kAdd:
      return b.CreateFAdd(x[0], x[1]);
    case RoundedOp::kSubtract:
      return b.CreateFSub(x[0], x[1]);
    case RoundedOp::kMultiply:
      return b.CreateFMul(x[0], x[1]);
    case RoundedOp::kDivide:
      return b.CreateFDiv(x[0], x[1]);
    case RoundedOp::kSqrt:
      return b.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, x[0]);
    case RoundedOp::kFma:
      break;
  }
  if (site.type().bits < 32) return site.function().Call(kFmaToOddSymbol, b.getFloatTy(), x);
  return b.CreateFMA(x[0], x[1], x[2]);
}

Value* Rounded(Site& site, RoundedOp op, llvm::RoundingMode mode, Values x) {
  if (mode == kNearest) return RoundedToNearest(site, op, x);
  if (site.type().bits < 32) site.Lacks();
  llvm::IRBuilder<>& b = site.builder();
  llvm::Type* type = x[0]->getType();
  x.resize(3, NumberLike(x[0], 0));
  return site.function().Call(type->isFloatTy() ? kRoundedFloatSymbol : kRoundedDoubleSymbol, type,
                              {b.getInt32(static_cast<uint32_t>(op)),
                               b.getInt32(static_cast<uint32_t>(mode)), x[0], x[1], x[2]});
}

void Multiply(Site& site) {
  const std::optional<llvm::RoundingMode> mode = TakeRounding(site);
  Contraction::Product product = {.type = site.type(), .flushes = site.Has("ftz")};
  product.result = MapLanes(site, 2, [&](const Values& x) {
    product.factors.push_back({x[0], x[1]});
    return Rounded(site, RoundedOp::kMultiply, mode.value_or(kNearest), x);
  });
  if (!mode) site.function().contraction().Add(std::move(product));
}

template <RoundedOp kOp>
void AddOrSubtract(Site& site) {
  const std::optional<llvm::RoundingMode> mode = TakeRounding(site);
  const bool flushes = site.Has("ftz");
  int lane = 0;
  MapLanes(site, 2, [&](const Values& x) {
    Value* sum = Rounded(site, kOp, mode.value_or(kNearest), x);
    if (!mode) {
      site.function().contraction().Add(
          Contraction::Sum{sum, site.type(), flushes, lane++, {site.Read(1), site.Read(2)}});
    }
    return sum;
  });
}

llvm::RoundingMode RequireRounding(Site& site) {
  const std::optional<llvm::RoundingMode> mode = TakeRounding(site);
  if (!mode) site.Lacks();
  return mode.value_or(kNearest);
}

void FusedMultiplyAdd(Site& site) {
  const llvm::RoundingMode mode = RequireRounding(site);
  MapLanes(site, 3, [&](const Values& x) { return Rounded(site, RoundedOp::kFma, mode, x); });
}

Value* Approximate(Site& site, Approximation function, const Values& x) {
  llvm::IRBuilder<>& b = site.builder();
  const int direction = site.function().unit().options().approximation_direction;
  return site.function().Call(
      kApproximateSymbol, b.getFloatTy(),
      {b.getInt32(static_cast<uint32_t>(function)),
       llvm::ConstantInt::getSigned(b.getInt32Ty(), direction), x.front(), x.back()});
}

template <Approximation kFunction>
void Transcendental(Site& site) {
  if (!site.Take("approx")) site.Lacks();
  MapLanes(site, 1, [&](const Values& x) { return Approximate(site, kFunction, x); });
}

// div.approx multiplies by the divisor's reciprocal, which is flushed if it is subnormal.
Value* ApproximateQuotient(Site& site, Value* dividend, Value* divisor) {
  llvm::IRBuilder<>& b = site.builder();
  Value* is_huge = b.CreateFCmpOGT(Magnitude(site, divisor), NumberLike(divisor, 0x1p126));
  Value* scale = b.CreateSelect(is_huge, NumberLike(divisor, INFINITY), NumberLike(divisor, 1));
  return Approximate(site, Approximation::kDiv, {dividend, b.CreateFMul(divisor, scale)});
}

void Divide(Site& site) {
  if (site.type() == kF32 && site.Take("full")) {
    MapLanes(site, 2, [&](const Values& x) { return Approximate(site, Approximation::kDiv, x); });
  } else if (site.type() == kF32 && site.Take("approx")) {
    MapLanes(site, 2, [&](const Values& x) { return ApproximateQuotient(site, x[0], x[1]); });
  } else {
    const llvm::RoundingMode mode = RequireRounding(site);
    MapLanes(site, 2, [&](const Values& x) { return Rounded(site, RoundedOp::kDivide, mode, x); });
  }
}

// The approximate forms for f64 that have .ftz read and write only the upper word.
void ApproximateDouble(Site& site, bool takes_root) {
  llvm::IRBuilder<>& b = site.builder();
  const bool is_coarse = site.Take("ftz");
  const auto coarsened = [&](Value* x) {
    if (!is_coarse) return x;
    Value* bits = b.CreateBitCast(Flush(site, x, kF64), b.getInt64Ty());
    return b.CreateBitCast(b.CreateAnd(bits, uint64_t{UINT32_MAX} << 32), b.getDoubleTy());
  };
  Value* x = coarsened(site.Read(1));
  if (takes_root) x = RoundedToNearest(site, RoundedOp::kSqrt, {x});
  site.Write(coarsened(b.CreateFDiv(NumberLike(x, 1), x)));
}

void Reciprocal(Site& site) {
  if (const std::optional<llvm::RoundingMode> mode = TakeRounding(site)) {
    MapLanes(site, 1, [&](const Values& x) {
      return Rounded(site, RoundedOp::kDivide, *mode, {NumberLike(x[0], 1), x[0]});
    });
  } else if (site.type() == kF32) {
    Transcendental<Approximation::kRcp>(site);
  } else {
    site.Take("approx") ? ApproximateDouble(site, /*takes_root=*/false) : site.Lacks();
  }
}

void SquareRoot(Site& site) {
  if (const std::optional<llvm::RoundingMode> mode = TakeRounding(site)) {
    MapLanes(site, 1, [&](const Values& x) { return Rounded(site, RoundedOp::kSqrt, *mode, x); });
  } else {
    site.type() == kF32 ? Transcendental<Approximation::kSqrt>(site) : site.Lacks();
  }
}

void ReciprocalRootOfDouble(Site& site) {
  site.Take("approx") ? ApproximateDouble(site, /*takes_root=*/true) : site.Lacks();
}

void Absolute(Site& site) {
  MapLanes(site, 1, [&](const Values& x) { return Magnitude(site, x[0]); });
}

void Negate(Site& site) {
  Value* source = site.Read(1);
  Value* result =
      MapLanes(site, 1, [&](const Values& x) { return site.builder().CreateFNeg(x[0]); });
  site.function().contraction().Add(Contraction::Negation{result, source});
}

// The sign comes first.
void CopySign(Site& site) {
  MapLanes(site, 2, [&](const Values& x) { return site.builder().CreateCopySign(x[1], x[0]); });
}

// -0 is less than +0. A NaN counts only under .NaN, or if all sources are NaN.
template <llvm::Intrinsic::ID kExtremum>
void Extremum(Site& site) {
  llvm::IRBuilder<>& b = site.builder();
  const bool keeps_nan = site.Take("NaN");
  MapLanes(site, site.operand_count() == 4 ? 3 : 2, [&](const Values& x) {
    Value* best = x[0];
    for (Value* other : llvm::drop_begin(x)) {
      if (!keeps_nan) {
        best = b.CreateSelect(IsNan(site, best), other, best);
        other = b.CreateSelect(IsNan(site, other), best, other);
      }
      best = b.CreateBinaryIntrinsic(kExtremum, best, other);
    }
    return best;
  });
}

constexpr std::string_view kWide = "f32 f64";
constexpr std::string_view kScalarOrHalves = "f16 f16x2 bf16 bf16x2 f32 f64";
constexpr std::string_view kAll = "f16 f16x2 bf16 bf16x2 f32 f32x2 f64";
constexpr std::string_view kNoDouble = "f16 f16x2 bf16 bf16x2 f32";

constexpr Rule kRules[] = {
    {"abs", kScalarOrHalves, Absolute},
    {"add", kAll, AddOrSubtract<RoundedOp::kAdd>},
    {"copysign", kWide, CopySign},
    {"cos", "f32", Transcendental<Approximation::kCos>},
    {"div", kWide, Divide},
    {"ex2", kNoDouble, Transcendental<Approximation::kEx2>},
    {"fma", kAll, FusedMultiplyAdd},
    {"lg2", "f32", Transcendental<Approximation::kLg2>},
    {"mad", kWide, FusedMultiplyAdd},
    {"max", kScalarOrHalves, Extremum<llvm::Intrinsic::maximum>},
    {"min", kScalarOrHalves, Extremum<llvm::Intrinsic::minimum>},
    {"mul", kAll, Multiply},
    {"neg", kScalarOrHalves, Negate},
    {"rcp", kWide, Reciprocal},
    {"rsqrt", "f32", Transcendental<Approximation::kRsqrt>},
    {"rsqrt", "f64", ReciprocalRootOfDouble},
    {"sin", "f32", Transcendental<Approximation::kSin>},
    {"sqrt", kWide, SquareRoot},
    {"sub", kAll, AddOrSubtract<RoundedOp::kSubtract>},
    {"tanh", kNoDouble, Transcendental<Approximation::kTanh>},
};

}  // namespace

std::span<const Rule> FloatRules() { return kRules; }

}  // namespace hlokit::ptx
