// LU and QR clear one column in each trip of a loop. Masks keep the shapes static.

#include "xla_passes/expand/structure.h"
#include "xla_passes/library_calls/factorizations.h"

namespace hlokit::expand {
namespace {

using enum ElementType;

// Vectors are [batch, length].
Value ColumnOf(Value a, Value j) { return At(DynamicSlice(a, kColumn, j, 1), kColumn, 0); }
Value AsColumns(Value vector, Value like) { return Broadcast(vector, like.dims(), {0, kRow}); }
Value AsRows(Value vector, Value like) { return Broadcast(vector, like.dims(), {0, kColumn}); }
// Repeats one number for each matrix.
Value Throughout(Value number, Value like) { return Broadcast(number, like.dims(), {0}); }

Value Is(Value x, int64_t dimension, std::string_view relation, Value position) {
  return Compare(Positions(x, dimension), relation, position);
}

// The slice of `x` whose position along its second dimension is `wanted`, which may differ by
// matrix.
Value Chosen(Value x, Value wanted) {
  return Sum(Select(Is(x, 1, "EQ", wanted.rank() == 0 ? wanted : Throughout(wanted, x)), x, 0),
             {1});
}

// Puts `numbers` at position j of `vector`.
Value WithEntry(Value vector, Value j, Value numbers) {
  return DynamicUpdateSlice(vector, 1, j, Stack({numbers}, 1));
}

// The first of the largest elements from row j on, by LAPACK's measure. With NaN there, it is j.
Value PivotRow(Value column, Value j) {
  Value size = Unary(Op::kAbs, Real(column));
  if (IsComplex(column.type())) size = size + Unary(Op::kAbs, Unary(Op::kImag, column));
  size = Select(Is(size, 1, "GE", j), size, -1);
  const Value largest = Store(Fold(Op::kMaximum, size, -1, {1}), "largest");
  const Value is_smaller = Compare(size, "LT", Throughout(largest, size));
  const Value is_candidate = Unary(Op::kNot, is_smaller) & Is(size, 1, "GE", j);
  return Store(
      Fold(Op::kMinimum, Select(is_candidate, Positions(size, 1), INT32_MAX), INT32_MAX, {1}),
      "pivot");
}

// x - v * factor * (v^H x), with one factor for each matrix.
Value Reflect(Value x, Value v, Value factor) {
  const Value along = Store(Sum(AsColumns(Conjugate(v), x) * x, {kRow}), "along");
  const Value scaled = AsRows(along * Throughout(factor, along), x);
  return x - AsColumns(v, x) * scaled;
}

// The vector of the j-th reflection, from what is below the diagonal in `column`.
Value ReflectionVector(Value column, Value j) {
  const Value unit = Convert(Is(column, 1, "EQ", j), column.type());
  return Select(Is(column, 1, "GT", j), column, unit);
}

}  // namespace

Value Diagonal(Value a) {
  const int64_t count = std::min(a.dim(kRow), a.dim(kColumn));
  const int64_t stride = a.dim(kColumn) + 1;
  const Value flat = Reshape(a, {a.dim(0), a.dim(kRow) * a.dim(kColumn)});
  return Slice(flat, {{0, a.dim(0), 1}, {0, (count - 1) * stride + 1, stride}});
}

LuFactors FactorLu(Value matrices) {
  const int64_t count = std::min(matrices.dim(kRow), matrices.dim(kColumn));
  const Value no_pivots = Splat(matrices.computation(), kS32, 0, {matrices.dim(0), count});
  const Values done = For(count, 1, {matrices, no_pivots}, [](Value j, const Values& state) {
    Value a = state[0];
    const Value p = PivotRow(ColumnOf(a, j), j);
    const Value pivot_row = Store(Chosen(a, p), "row");
    const Value own_row =
        Broadcast(At(DynamicSlice(a, kRow, j, 1), kRow, 0), a.dims(), {0, kColumn});
    a = Select(Is(a, kRow, "EQ", Throughout(p, a)), own_row, a);
    a = Select(Is(a, kRow, "EQ", j), AsRows(pivot_row, a), a);
    const Value column = ColumnOf(a, j);
    const Value pivot = Throughout(At(DynamicSlice(pivot_row, 1, j, 1), 1, 0), column);
    const Value is_usable = Compare(pivot, "NE", 0);
    const Value factors = AsColumns(Store(Select(is_usable, column / pivot, column), "factors"), a);
    const Value rest = Select(Is(a, kColumn, "GT", j), a - factors * AsRows(pivot_row, a), a);
    const Value below = Select(Is(a, kColumn, "EQ", j), factors, rest);
    return Values{Select(Is(a, kRow, "GT", j), below, a), WithEntry(state[1], j, p)};
  });
  return {done[0], done[1]};
}

Reflections FactorQr(Value matrices) {
  const int64_t count = std::min(matrices.dim(kRow), matrices.dim(kColumn));
  const Value no_taus = Splat(matrices.computation(), matrices.type(), 0, {matrices.dim(0), count});
  const Values done = For(count, 1, {matrices, no_taus}, [](Value j, const Values& state) {
    const Value a = state[0];
    const Value column = ColumnOf(a, j);
    const Value alpha = At(DynamicSlice(column, 1, j, 1), 1, 0);
    // Squares are taken of numbers up to 1, which neither overflow nor all vanish.
    const Value sizes = Select(Is(column, 1, "GE", j), Unary(Op::kAbs, column), 0);
    const Value largest = Store(Fold(Op::kMaximum, sizes, 0, {1}), "largest");
    const Value scaled = sizes / Throughout(largest, sizes);
    const Value tail = Select(Is(column, 1, "GT", j), sizes, 0);
    const Values sums = Store({Sum(scaled * scaled, {1}), Sum(tail, {1})}, "norms");
    const Value norm = Unary(Op::kSqrt, sums[0]) * largest;
    const Value is_clear = Compare(sums[1], "EQ", 0) & Compare(alpha, "EQ", Conjugate(alpha));
    const Value reflected = Convert(Select(Compare(Real(alpha), "LT", 0), norm, -norm), a.type());
    const Value beta = Select(is_clear, alpha, reflected);
    const Value tau = Select(Unary(Op::kNot, is_clear), (beta - alpha) / beta, 0);
    const Value below =
        Select(Throughout(is_clear, column), column, column / Throughout(alpha - beta, column));
    const Value from_diagonal = Select(Is(column, 1, "EQ", j), Throughout(beta, column), below);
    const Values kept =
        Store({Select(Is(column, 1, "LT", j), column, from_diagonal), tau}, "reflection");
    const Value right = Reflect(a, ReflectionVector(kept[0], j), Conjugate(kept[1]));
    const Value from_j = Select(Is(a, kColumn, "EQ", j), AsColumns(kept[0], a), right);
    return Values{Select(Is(a, kColumn, "LT", j), a, from_j), WithEntry(state[1], j, kept[1])};
  });
  return {done[0], done[1]};
}

Value MultiplyOut(const Reflections& q, int64_t columns) {
  const Value rows =
      Iota(q.packed.computation(), kS32, {q.packed.dim(0), q.packed.dim(kRow), columns}, kRow);
  const Value identity = Convert(Is(rows, kColumn, "EQ", rows), q.packed.type());
  const int64_t count = q.taus.dim(1);
  if (count == 0) return identity;
  return For(count, 1, {identity, q.packed, q.taus}, [count](Value i, Values state) {
    const Value j = -i + (count - 1);
    const Value tau = At(DynamicSlice(state[2], 1, j, 1), 1, 0);
    state[0] = Reflect(state[0], ReflectionVector(ColumnOf(state[1], j), j), tau);
    return state;
  })[0];
}

}  // namespace hlokit::expand
