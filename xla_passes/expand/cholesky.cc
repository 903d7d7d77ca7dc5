// The lower triangular L with L L^H = A. Nothing of A's other triangle reaches the result.
//
// A pivot that is not positive becomes NaN, and so does every later one. The last pivot therefore
// tells whether the matrix was positive definite.

#include <cmath>
#include <cstdint>

#include "xla_passes/expand/expansions.h"
#include "xla_passes/expand/matrices.h"
#include "xla_passes/expand/structure.h"

namespace hlokit::expand {
namespace {

// Up to this size, factoring a matrix once for each of its elements costs less than a launch.
constexpr int64_t kMaxRecomputedSize = 3;

// A triangle is the list of its rows' entries, each as [batch]. Those on the diagonal are real.
int64_t Packed(int64_t row, int64_t column) { return row * (row + 1) / 2 + column; }

// The x with x L^H = b, for as many rows of L as `b` has entries.
Values DivideByAdjoint(const Values& b, const Values& triangle) {
  return Substitute([&](int64_t i, int64_t k) { return Conjugate(triangle[Packed(i, k)]); }, b);
}

// L as a triangle, so that one thread computes all the entries of a matrix.
Values FactorBlock(Value a) {
  Values triangle;
  for (int64_t i = 0; i < a.dim(kRow); ++i) {
    Values row;
    for (int64_t k = 0; k < i; ++k) row.push_back(Entry(a, i, k));
    Value rest = Real(Entry(a, i, i));
    for (const Value entry : DivideByAdjoint(row, triangle)) {
      rest = rest - Real(entry * Conjugate(entry));
      triangle.push_back(entry);
    }
    triangle.push_back(Unary(Op::kSqrt, Select(Compare(rest, "GT", 0), rest, std::nan(""))));
  }
  return triangle;
}

Value FactorSmall(Value a) {
  const int64_t n = a.dim(kRow);
  Values triangle = FactorBlock(a);
  if (n > kMaxRecomputedSize) triangle = Store(triangle, "factor");
  const Value zero = Splat(a.computation(), a.type(), 0, {a.dim(0)});
  Values entries;
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t k = 0; k < n; ++k) {
      entries.push_back(k <= i ? Convert(triangle[Packed(i, k)], a.type()) : zero);
    }
  }
  return Reshape(Stack(entries, 1), a.dims());
}

// The columns of `a` before j are those of L. Makes the next block of them so too.
Value FactorColumns(Value a, Value j) {
  const Value done = KeepBefore(a, kColumn, j);
  const Value known = Multiply(done, Conjugate(DynamicSlice(done, kRow, j, kBlockSize)), kColumn);
  const Value panel = Store(DynamicSlice(a, kColumn, j, kBlockSize) - known, "panel");
  const Values triangle = Store(FactorBlock(DynamicSlice(panel, kRow, j, kBlockSize)), "factor");

  Values columns;
  for (int64_t k = 0; k < kBlockSize; ++k) columns.push_back(At(panel, kColumn, k));
  const Value solved = Stack(DivideByAdjoint(columns, triangle), kColumn);
  const Value row = Iota(a.computation(), j.type(), solved.dims(), kRow);
  const Value column = Iota(a.computation(), j.type(), solved.dims(), kColumn) + j;
  const Value diagonal = Convert(Real(solved), a.type());
  const Value not_below = Select(Compare(row, "EQ", column), diagonal, 0);
  return DynamicUpdateSlice(a, kColumn, j, Select(Compare(row, "GT", column), solved, not_below));
}

// Padding spoils only the rows and columns that it adds.
Value FactorLarge(Value a) {
  const int64_t n = a.dim(kRow);
  const Values padded =
      For(n, kBlockSize, {PadToBlocks(PadToBlocks(a, kRow), kColumn)},
          [](Value j, const Values& state) { return Values{FactorColumns(state[0], j)}; });
  return Slice(Slice(padded[0], kRow, 0, n), kColumn, 0, n);
}

}  // namespace

Values ExpandCholesky(const Instruction& op, const Values& operands) {
  // U^H U = A exactly if L = U^T factors the transpose of A.
  const auto orient = [&op](Value x) { return op.flag(Attr::kLower) ? x : Transposed(x); };
  const Value a = orient(ToMatrices(operands[0]));
  const int64_t n = a.dim(kRow);
  const Value factor = n <= kBlockSize ? FactorSmall(a) : FactorLarge(a);

  const Value pivot = Real(Entry(factor, n - 1, n - 1));
  const Value one = Splat(a.computation(), pivot.type(), 1);
  const Value one_or_nan = Select(Compare(pivot, "GT", 0), one, std::nan(""));
  return {FromMatrices(orient(factor * Broadcast(one_or_nan, a.dims(), {0})), op.shape())};
}

}  // namespace hlokit::expand
