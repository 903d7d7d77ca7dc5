// The gamma function's logarithm and its derivative, by Stirling's series in f64. Arguments below
// 1/2 are reflected, and small ones are then moved up to where the series is accurate.

#include <numbers>

#include "xla_passes/library_calls/meanings.h"

namespace hlokit::library {
namespace {

using std::numbers::pi;

constexpr int kShift = 10;
// B2, B4 and so on.
constexpr double kBernoulli[] = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                 5.0 / 66, -691.0 / 2730, 7.0 / 6};

struct Argument {
  explicit Argument(Value given)
      : x(Convert(given, ElementType::kF64)),
        is_reflected(Compare(x, "LT", 0.5)),
        angle((x - Unary(Op::kRoundNearestEven, x)) * pi),
        positive(Select(is_reflected, -x + 1, x)),
        is_shifted(Compare(positive, "LT", kShift)),
        large(Select(is_shifted, positive + kShift, positive)) {}

  Value x, is_reflected, angle, positive, is_shifted, large;
};

Value Inverse(Value x) { return Splat(x.computation(), x.type(), 1, x.dims()) / x; }
Value Log(Value x) { return Unary(Op::kLog, x); }

// The sum over n = 2, 4, ... of Bn / divisor(n) / w^(n - 2).
Value Series(Value w, int (*divisor)(int)) {
  const Value ratio = Inverse(w * w);
  Value sum = Splat(w.computation(), w.type(), 0, w.dims());
  for (int k = std::ssize(kBernoulli); k > 0; --k)
    sum = sum * ratio + kBernoulli[k - 1] / divisor(2 * k);
  return sum;
}

absl::StatusOr<Argument> ArgumentOf(const LibraryCall& call) {
  HLOKIT_REQUIRE(call.operands.size() == 1 && IsFloat(call.operands[0].type()),
                 "it needs one array of floats");
  return Argument(call.operands[0]);
}

// `y`, except that it is `special` where `condition` holds.
Value Unless(Value condition, double special, Value y) {
  return Select(Unary(Op::kNot, condition), y, special);
}

}  // namespace

absl::StatusOr<Values> LogGamma(const LibraryCall& call) {
  HLOKIT_ASSIGN_OR_RETURN(const Argument a, ArgumentOf(call));
  Value skipped = a.positive;
  for (int i = 1; i < kShift; ++i) skipped = skipped * (a.positive + i);
  Value y = (a.large - 0.5) * Log(a.large) - a.large + std::log(2 * pi) / 2 +
            Series(a.large, [](int n) { return n * (n - 1); }) / a.large;
  y = Select(a.is_shifted, y - Log(skipped), y);
  y = Select(a.is_reflected, -Log(Unary(Op::kAbs, Unary(Op::kSine, a.angle))) + std::log(pi) - y,
             y);
  y = Unless(Compare(a.x, "EQ", 1) | Compare(a.x, "EQ", 2), 0, y);
  y = Unless(Compare(Unary(Op::kAbs, a.x), "EQ", HUGE_VAL), HUGE_VAL, y);
  return Values{Convert(y, call.operands[0].type())};
}

absl::StatusOr<Values> Digamma(const LibraryCall& call) {
  HLOKIT_ASSIGN_OR_RETURN(const Argument a, ArgumentOf(call));
  Value skipped = Inverse(a.positive);
  for (int i = 1; i < kShift; ++i) skipped = skipped + Inverse(a.positive + i);
  Value y = Log(a.large) - Inverse(a.large * 2) -
            Series(a.large, [](int n) { return n; }) / (a.large * a.large);
  y = Select(a.is_shifted, y - skipped, y);
  const Value reflected = y - Inverse(Unary(Op::kTan, a.angle)) * pi;
  y = Select(a.is_reflected, Unless(Compare(a.angle, "EQ", 0), std::nan(""), reflected), y);
  y = Select(Compare(a.x, "EQ", 0), -Inverse(a.x), y);
  return Values{Convert(y, call.operands[0].type())};
}

}  // namespace hlokit::library
