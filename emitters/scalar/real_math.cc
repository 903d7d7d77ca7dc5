#include "emitters/scalar/real_math.h"

#include <cmath>
#include <string>

#include "absl/strings/str_cat.h"
#include "emitters/ir/builder.h"

namespace hlokit {
namespace {

struct LibdeviceOp {
  Op op;
  std::string_view name;
};

constexpr LibdeviceOp kLibdeviceOps[] = {
    {Op::kAcos, "acos"},      {Op::kAcosh, "acosh"},      {Op::kAsin, "asin"},
    {Op::kAsinh, "asinh"},    {Op::kAtan2, "atan2"},      {Op::kAtanh, "atanh"},
    {Op::kCbrt, "cbrt"},      {Op::kCosh, "cosh"},        {Op::kCosine, "cos"},
    {Op::kErf, "erf"},        {Op::kExponential, "exp"},  {Op::kExponentialMinusOne, "expm1"},
    {Op::kLog, "log"},        {Op::kLogPlusOne, "log1p"}, {Op::kPower, "pow"},
    {Op::kRemainder, "fmod"}, {Op::kRsqrt, "rsqrt"},      {Op::kRoundNearestAfz, "round"},
    {Op::kSine, "sin"},       {Op::kSinh, "sinh"},        {Op::kTan, "tan"},
    {Op::kTanh, "tanh"},      {Op::kExp2, "exp2"},        {Op::kLog2, "log2"},
};

Value Intrinsic(std::string_view name, Value x) {
  return x.builder().Intrinsic(name, x.type(), {x});
}

// With e = exp(-|x|), which cannot overflow, it is 1 / (1 + e) or e / (1 + e).
Value Logistic(Value x) {
  const Value e = Libdevice("exp", -Abs(x));
  return Select(x >= 0.0, x.Real(1), e) / (e + 1.0);
}

}  // namespace

Value Libdevice(std::string_view name, Value a, Value b) {
  const std::string function =
      absl::StrCat("__nv_", name, a.type() == ElementType::kF32 ? "f" : "");
  return a.builder().Call(function, a.type(), b.is_null() ? Values{a} : Values{a, b});
}

Value Abs(Value x) { return Intrinsic("llvm.fabs", x); }
Value Floor(Value x) { return Intrinsic("llvm.floor", x); }
// libdevice's is only approximate for f32.
Value Sqrt(Value x) { return Intrinsic("llvm.sqrt", x); }
Value CopySign(Value magnitude, Value sign) {
  return sign.builder().Intrinsic("llvm.copysign", sign.type(), {magnitude, sign});
}
Value IsNan(Value x) { return NotEqual(x, x); }
Value IsInfinite(Value x) { return Equal(Abs(x), HUGE_VAL); }
Value IsFinite(Value x) { return Abs(x) < HUGE_VAL; }

Value RealOp(Op op, Value a, Value b) {
  for (const LibdeviceOp& entry : kLibdeviceOps) {
    if (entry.op == op) return Libdevice(entry.name, a, b);
  }
  switch (op) {
    case Op::kAbs:
      return Abs(a);
    case Op::kAdd:
      return a + b;
    case Op::kCeil:
      return Intrinsic("llvm.ceil", a);
    case Op::kDivide:
      return a / b;
    case Op::kFloor:
      return Floor(a);
    case Op::kImag:
      return a.Real(0);
    case Op::kIsFinite:
      return IsFinite(a);
    case Op::kLogistic:
      return Logistic(a);
    case Op::kMaximum:
      return Max(a, b);
    case Op::kMinimum:
      return Min(a, b);
    case Op::kMultiply:
      return a * b;
    case Op::kNegate:
      return -a;
    case Op::kReal:
      return a;
    case Op::kRoundNearestEven:
      return Intrinsic("llvm.roundeven", a);
    case Op::kSign:
      return Select(Abs(a) > 0.0, CopySign(a.Real(1), a), a);
    case Op::kSqrt:
      return Sqrt(a);
    case Op::kSubtract:
      return a - b;
    default:
      return {};
  }
}

}  // namespace hlokit
