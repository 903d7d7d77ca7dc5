#include "xla_passes/common/prices.h"

#include <algorithm>

#include "hlo/analysis/folds.h"
#include "hlo/ir/op_table.h"

namespace hlokit {
namespace {

using enum Op;

constexpr double kLeastRoutinePrice = 24;
// A kernel inlines a routine while its copies cost no more, since calls slow the kernel a little.
constexpr double kMostCopiesPrice = 400;
// Converting to or from a float of 8 bits or fewer takes bit operations on most targets.
constexpr double kSmallFloatPrice = 10;
// LLVM turns this into a multiplication.
constexpr double kConstantDivisorPrice = 4;

struct Prices {
  Op op;
  // For types of up to 32 bits, and for those of 64.
  double single;
  double wide;
  // For c64. c128 costs twice as much.
  double complex = 0;
};

// clang-format off
constexpr Prices kFloatPrices[] = {
    {kAbs, 1, 1, 30},          {kAcos, 20, 53, 300},     {kAcosh, 51, 180, 300},
    {kAsin, 18, 48, 300},      {kAsinh, 57, 200, 300},   {kAtan2, 54, 72, 300},
    {kAtanh, 30, 120, 300},    {kCbrt, 11, 40, 400},     {kCosh, 16, 30, 215},
    {kCosine, 80, 50, 215},    {kDivide, 10, 17, 55},    {kErf, 19, 38},
    {kExp2, 3, 33, 195},       {kExponential, 6, 36, 195},
    {kExponentialMinusOne, 22, 38, 250},                 {kLog, 16, 50, 130},
    {kLog2, 16, 50, 130},      {kLogPlusOne, 22, 90, 160},
    {kLogistic, 20, 57, 250},  {kMultiply, 1, 1, 5},     {kPower, 75, 72, 430},
    {kRemainder, 68, 100},     {kRoundNearestAfz, 4, 4}, {kRsqrt, 4, 12, 110},
    {kSign, 2, 2, 50},         {kSine, 80, 50, 215},     {kSinh, 28, 70, 215},
    {kSqrt, 9, 18, 60},        {kTan, 80, 50, 340},      {kTanh, 11, 43, 340},
};
// clang-format on
constexpr Prices kIntegerPrices[] = {{kDivide, 20, 29}, {kPower, 16, 25}, {kRemainder, 20, 29}};

bool IsSmallFloat(ElementType type) { return IsFloat(type) && BitWidth(type) <= 8; }

bool IsUniformConstant(const Instruction& value) {
  return (value.op() == kBroadcast ? *value.operand(0) : value).op() == kConstant;
}

double ArithmeticPrice(const Instruction& elementwise) {
  const Op op = elementwise.op();
  const ElementType type = elementwise.operand(0)->shape().type();
  const bool is_float = IsFloat(ComponentType(type));
  const auto table = is_float ? std::span<const Prices>(kFloatPrices) : kIntegerPrices;
  const auto found = std::ranges::find(table, op, &Prices::op);
  if (found == table.end()) return IsComplex(type) ? 2 : 1;
  if (!is_float && op != kPower && IsUniformConstant(*elementwise.operand(1)))
    return kConstantDivisorPrice;
  const bool is_wide = BitWidth(ComponentType(type)) == 64;
  if (IsComplex(type)) return found->complex * (is_wide ? 2 : 1);
  return is_wide ? found->wide : found->single;
}

}  // namespace

double ExpandedPrice(const Instruction& elementwise) {
  double price = ArithmeticPrice(elementwise);
  if (elementwise.op() == kSelect) return price;
  if (IsSmallFloat(elementwise.shape().type())) price += kSmallFloatPrice;
  for (const Instruction* operand : elementwise.operands()) {
    if (IsSmallFloat(operand->shape().type())) price += kSmallFloatPrice;
  }
  return price;
}

bool IsRoutine(const Instruction& elementwise) {
  const auto is_plain = [&](const Instruction* operand) {
    return operand->shape().type() == elementwise.operand(0)->shape().type();
  };
  return ArithmeticPrice(elementwise) >= kLeastRoutinePrice &&
         BitWidth(elementwise.shape().type()) >= 8 &&
         std::ranges::all_of(elementwise.operands(), is_plain);
}

bool IsWorthCalling(const Instruction& routine, int64_t uses) {
  return static_cast<double>(uses - 1) * ExpandedPrice(routine) > kMostCopiesPrice;
}

double PriceOf(const Instruction& elementwise) {
  return IsRoutine(elementwise) ? kCallPrice : ExpandedPrice(elementwise);
}

// A combiner's ops are never called.
double PriceOf(const Computation& combiner) {
  double price = CombinerSize(combiner);
  for (const Instruction* instruction : combiner.instructions()) {
    if (IsElementwise(instruction->op())) price += ExpandedPrice(*instruction) - 1;
  }
  return price;
}

}  // namespace hlokit
