// Jacobi's method, in the parallel order of Brent and Luk (1985). Each round rotates every column
// of the left half against its partner in the right half, and then moves the columns on as in a
// tournament. After n - 1 rounds, which make a sweep, each pair has met and the order is restored.

#include <cmath>

#include "hlo/ir/float_format.h"
#include "xla_passes/expand/structure.h"
#include "xla_passes/library_calls/factorizations.h"

namespace hlokit::expand {
namespace {

using enum ElementType;

// Convergence is quadratic, so about ten are needed.
constexpr int64_t kMaxSweeps = 30;

// The entries of the 2x2 Hermitian matrix of each pair of columns, as [batch, pair].
struct Pairs {
  Value left, right, between;
};

std::pair<Value, Value> Halves(Value x, int64_t dimension) {
  const int64_t half = x.dim(dimension) / 2;
  return {Slice(x, dimension, 0, half), Slice(x, dimension, half, 2 * half)};
}

// The cosine and the sine that clear `between`, and whether that was more than rounding.
Values Rotation(const Pairs& pairs) {
  const Value size = Unary(Op::kAbs, pairs.between);
  const Value cotangent = (pairs.right - pairs.left) / size * 0.5;
  const Value one = Splat(size.computation(), size.type(), 1, size.dims());
  const Value steepness = Unary(Op::kAbs, cotangent) + Unary(Op::kSqrt, cotangent * cotangent + 1);
  const Value turns = Compare(size, "GT", 0);
  const Value tangent =
      Select(turns, Select(Compare(cotangent, "LT", 0), -one, one) / steepness, 0);
  const Value cosine = one / Unary(Op::kSqrt, tangent * tangent + 1);
  const Value sine = Select(turns, pairs.between / size * (tangent * cosine), 0);
  const Value scale =
      Binary(Op::kMaximum, Unary(Op::kAbs, pairs.left), Unary(Op::kAbs, pairs.right));
  const double rounding = std::ldexp(4.0, -FormatOf(size.type()).mantissa_bits);
  return Store({cosine, sine, Compare(size, "GT", scale * rounding)}, "rotation");
}

Value RotateColumns(Value x, const Values& rotation) {
  const auto [old_left, old_right] = Halves(x, kColumn);
  const Value cosine = Broadcast(rotation[0], old_left.dims(), {0, kColumn});
  const Value sine = Broadcast(rotation[1], old_left.dims(), {0, kColumn});
  const Value turned = old_right * Conjugate(sine);
  const Value left = old_left * cosine - turned;
  const Value kept = old_right * cosine;
  const Value right = old_left * sine + kept;
  const int64_t half = left.dim(kColumn);
  if (half == 1) return Concatenate({left, right}, kColumn);
  return Concatenate(
      {Slice(left, kColumn, 0, 1), Slice(right, kColumn, 0, 1), Slice(left, kColumn, 1, half - 1),
       Slice(right, kColumn, 1, half), Slice(left, kColumn, half - 1, half)},
      kColumn);
}

// Rotates the columns of `a`, and its rows too if it is Hermitian, until no pair needs it. Returns
// what is left of `a`, and the product of the rotations. A column that pads never turns.
std::pair<Value, Value> Diagonalize(Value a, bool is_hermitian,
                                    absl::FunctionRef<Pairs(Value)> pairs_of) {
  Computation& owner = a.computation();
  const int64_t n = a.dim(kColumn);
  const int64_t even = n + n % 2;
  a = PadTo(is_hermitian ? PadTo(a, kRow, even) : a, kColumn, even);
  const Value rows = Iota(owner, kS32, {a.dim(0), n, even}, kRow);
  Values state =
      Store({a, Convert(Compare(rows, "EQ", Positions(rows, kColumn)), a.type())}, "initial");
  state.insert(state.end(), {Splat(owner, kS32, 0), Splat(owner, kPred, 1)});
  const Values done = Elements(While(state, [&](const Values& before) {
    const Value none = Splat(before[0].computation(), kPred, 0, {a.dim(0), even / 2});
    Values after = For(even - 1, 1, {before[0], before[1], none}, [&](Value, const Values& now) {
      const Values rotation = Rotation(pairs_of(now[0]));
      Value next = RotateColumns(now[0], rotation);
      if (is_hermitian) next = RotateColumns(Adjoint(Store(next, "half")), rotation);
      return Values{next, RotateColumns(now[1], rotation), now[2] | rotation[2]};
    });
    const Value sweeps = before[2] + 1;
    const Value has_turned = Fold(Op::kOr, after[2], 0, {0, 1});
    const Values control = Store({sweeps, has_turned & Compare(sweeps, "LT", kMaxSweeps)}, "test");
    return Values{after[0], after[1], control[0], control[1]};
  }));
  return {Slice(done[0], kColumn, 0, n), Slice(done[1], kColumn, 0, n)};
}

// Each row of `vectors` is sorted by its own copy of the values.
Spectrum Sorted(Value values, Value vectors, std::string_view direction) {
  Computation* order = DefineScalar(
      values.computation(), "order", {values.type(), values.type(), vectors.type(), vectors.type()},
      [&](const Values& in) {
        const Value precedes = Compare(in[0], direction, in[1]);
        precedes.instruction()->Set(Attr::kType, std::string("TOTALORDER"));
        return precedes;
      });
  const Values rows = Store({Broadcast(values, vectors.dims(), {0, kColumn}), vectors}, "rows");
  const Values sorted = Elements(
      Emit(values.computation(), Op::kSort, rows,
           {{Attr::kDimensions, Dims{kColumn}}, {Attr::kIsStable, true}, {Attr::kToApply, order}}));
  return {At(sorted[0], kRow, 0), sorted[1]};
}

Value SquaredLengths(Value columns) { return Sum(Real(columns * Conjugate(columns)), {kRow}); }

}  // namespace

Spectrum Eigenvectors(Value a) {
  const auto [diagonal, vectors] = Diagonalize(a, /*is_hermitian=*/true, [](Value x) {
    const auto [left, right] = Halves(Real(Diagonal(x)), 1);
    return Pairs{left, right, Diagonal(Halves(x, kColumn).second)};
  });
  return Sorted(Real(Diagonal(diagonal)), vectors, "LT");
}

// Rotations make the columns orthogonal, and their lengths are then the singular values.
Spectrum RightSingularVectors(Value a) {
  const Value largest = Fold(Op::kMaximum, Unary(Op::kAbs, a), 0, {kRow, kColumn});
  const Value scale = Store(Select(Compare(largest, "NE", 0), largest, 1), "scale");
  const auto [columns, vectors] =
      Diagonalize(a / Broadcast(scale, a.dims(), {0}), /*is_hermitian=*/false, [](Value x) {
        const auto [left, right] = Halves(x, kColumn);
        const Values sums = Store(
            {SquaredLengths(left), SquaredLengths(right), Sum(Conjugate(left) * right, {kRow})},
            "products");
        return Pairs{sums[0], sums[1], sums[2]};
      });
  const Value lengths = Unary(Op::kSqrt, Store(SquaredLengths(columns), "lengths"));
  return Sorted(lengths * Broadcast(scale, lengths.dims(), {0}), vectors, "GT");
}

}  // namespace hlokit::expand
