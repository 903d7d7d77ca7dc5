// Every form of triangular-solve is brought to A X = B with a lower triangular A, by moving
// indices, and solved by forward substitution. Nothing of A's other triangle reaches the result.

#include <cstdint>
#include <string_view>

#include "xla_passes/expand/expansions.h"
#include "xla_passes/expand/matrices.h"
#include "xla_passes/expand/structure.h"

namespace hlokit::expand {
namespace {

Value SolveBlock(Value a, Value b, bool unit_diagonal) {
  Values rows;
  for (int64_t i = 0; i < b.dim(kRow); ++i) rows.push_back(At(b, kRow, i));
  const auto coefficient = [a](int64_t i, int64_t k) { return Entry(a, i, k); };
  return Stack(Substitute(coefficient, rows, unit_diagonal), kRow);
}

// The rows of `x` before j are those of X, and the others those of B. Solves the next block.
Value SolveRows(Value a, Value x, Value j, bool unit_diagonal) {
  const Value rows = DynamicSlice(a, kRow, j, kBlockSize);
  const Value left = KeepBefore(rows, kColumn, j);
  const Value known = Multiply(left, KeepBefore(x, kRow, j), kRow);
  const Value rest = Store(DynamicSlice(x, kRow, j, kBlockSize) - known, "rest");
  const Value diagonal = DynamicSlice(rows, kColumn, j, kBlockSize);
  return DynamicUpdateSlice(x, kRow, j, SolveBlock(diagonal, rest, unit_diagonal));
}

Value SolveLower(Value a, Value b, bool unit_diagonal) {
  const int64_t n = a.dim(kRow);
  if (n <= kBlockSize) return SolveBlock(a, b, unit_diagonal);
  // Padding spoils only the rows that it adds.
  const Values padded = {PadToBlocks(PadToBlocks(a, kRow), kColumn), PadToBlocks(b, kRow)};
  const Values solved = For(n, kBlockSize, padded, [&](Value j, const Values& state) {
    return Values{state[0], SolveRows(state[0], state[1], j, unit_diagonal)};
  });
  return Slice(solved[1], kRow, 0, n);
}

}  // namespace

Values ExpandTriangularSolve(const Instruction& op, const Values& operands) {
  const std::string_view operation = op.text(Attr::kTransposeA);
  // X A = B exactly if A^T X^T = B^T.
  const bool right_side = !op.flag(Attr::kLeftSide);
  const bool transposed = (operation == "TRANSPOSE" || operation == "ADJOINT") != right_side;
  // Taking equations and unknowns in reverse order makes an upper triangle a lower one.
  const bool upper = op.flag(Attr::kLower) == transposed;

  Value a = ToMatrices(operands[0]);
  if (operation == "ADJOINT") a = Conjugate(a);
  if (transposed) a = Transposed(a);
  if (upper) a = Reverse(a, {kRow, kColumn});
  Value b = ToMatrices(operands[1]);
  if (right_side) b = Transposed(b);
  if (upper) b = Reverse(b, {kRow});

  Value x = SolveLower(a, b, op.flag(Attr::kUnitDiagonal));
  if (upper) x = Reverse(x, {kRow});
  if (right_side) x = Transposed(x);
  return {FromMatrices(x, op.shape())};
}

}  // namespace hlokit::expand
