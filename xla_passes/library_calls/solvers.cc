// What cuSOLVER and LAPACK return, in the order in which JAX and XLA call them.

#include "xla_passes/expand/structure.h"
#include "xla_passes/library_calls/factorizations.h"
#include "xla_passes/library_calls/meanings.h"

namespace hlokit::library {
namespace {

using enum ElementType;
using expand::Adjoint;
using expand::kColumn;
using expand::kRow;
using expand::Positions;

absl::StatusOr<Value> MatricesOf(const LibraryCall& call, bool must_be_square = false) {
  const Value a = call.operands[0];
  HLOKIT_REQUIRE(a.rank() >= 2 && IsFloat(ComponentType(a.type())) && a.shape().element_count() > 0,
                 "it needs matrices of floats that are not empty");
  HLOKIT_REQUIRE(!must_be_square || a.dim(a.rank() - 2) == a.dims().back(),
                 "it needs square matrices");
  return expand::ToMatrices(a);
}

// Gives the values the batch dimensions of the call's operand, and the types of its results.
Values Unbatched(const LibraryCall& call, Values values) {
  const Dims& dims = call.operands[0].dims();
  for (size_t i = 0; i < std::min(values.size(), call.results.size()); ++i) {
    const Dims own(values[i].dims().begin() + 1, values[i].dims().end());
    values[i] = Convert(Reshape(values[i], Join(Dims(dims.begin(), dims.end() - 2), own)),
                        call.results[i]->type());
  }
  return values;
}

bool UsesLower(const LibraryCall& call) {
  return call.config.Flag("lower") || call.config.IsLetter("uplo", 'L');
}

Value InTriangle(Value a, bool lower) {
  return Compare(Positions(a, kRow), lower ? "GE" : "LE", Positions(a, kColumn));
}

// LAPACK's `info`: the position, from 1, of the first element of each row that holds, or else 0.
Value FirstWhere(Value holds) {
  const Value first =
      expand::Fold(Op::kMinimum, Select(holds, Positions(holds, 1) + 1, INT32_MAX), INT32_MAX, {1});
  return Select(Compare(first, "NE", INT32_MAX), first, 0);
}

// A V has orthogonal columns. Its QR completes them where they are zero, or too few.
Value LeftSingularVectors(Value a, Value v, int64_t columns) {
  const expand::Reflections q = expand::FactorQr(expand::Multiply(a, v, kRow));
  const Value u = expand::MultiplyOut(q, columns);
  const Value is_negative = Compare(PadTo(Real(expand::Diagonal(q.packed)), 1, columns), "LT", 0);
  return Select(Broadcast(is_negative, u.dims(), {0, kColumn}), -u, u);
}

}  // namespace

// The other triangle stays. Where a matrix is not positive definite, its triangle is NaN and `info`
// is 1.
absl::StatusOr<Values> Cholesky(const LibraryCall& call) {
  HLOKIT_ASSIGN_OR_RETURN(const Value a, MatricesOf(call, /*must_be_square=*/true));
  const Value factor = Emit(a.computation(), Op::kCholesky, {a}, {{Attr::kLower, UsesLower(call)}});
  const Value corner = Slice(expand::Diagonal(factor), 1, 0, 1);
  Values results = Unbatched(call, {Select(InTriangle(a, UsesLower(call)), factor, a),
                                    FirstWhere(Compare(corner, "NE", corner))});
  if (call.results.size() != 3) return results;
  // XLA's own call has a workspace before `info`.
  const Shape& workspace = *call.results[1];
  return Values{results[0], Splat(a.computation(), workspace.type(), 0, workspace.dims()),
                Convert(results[1], kS32)};
}

absl::StatusOr<Values> Lu(const LibraryCall& call) {
  HLOKIT_ASSIGN_OR_RETURN(const Value a, MatricesOf(call));
  const auto [packed, pivots] = expand::FactorLu(a);
  return Unbatched(call,
                   {packed, pivots + 1, FirstWhere(Compare(expand::Diagonal(packed), "EQ", 0))});
}

// Follows each position back through the swaps. A pivot that is out of range swaps nothing.
absl::StatusOr<Values> PivotsToPermutation(const LibraryCall& call) {
  const Value pivots = call.operands[0];
  const Dims& dims = call.results[0]->dims();
  const int64_t last = pivots.rank() - 1;
  HLOKIT_REQUIRE(pivots.type() == kS32 && last >= 0 && std::ssize(dims) == pivots.rank() &&
                     std::equal(dims.begin(), dims.end() - 1, pivots.dims().begin()),
                 "it needs rows of s32");
  const Value identity = Iota(pivots.computation(), kS32, dims, last);
  const int64_t count = std::min(pivots.dim(last), dims.back());
  if (count == 0) return Values{identity};
  return Values{expand::For(count, 1, {identity, pivots}, [&](Value i, const Values& state) {
    const Value j = -i + (count - 1);
    const Value given = Broadcast(At(DynamicSlice(state[1], last, j, 1), last, 0), dims,
                                  OtherDims(pivots.rank(), {last}));
    const Value pivot =
        Select(Compare(given, "GE", 0) & Compare(given, "LT", dims.back()), given, j);
    const Value from = state[0];
    return Values{
        Select(Compare(from, "EQ", j), pivot, Select(Compare(from, "EQ", pivot), j, from)),
        state[1]};
  })[0]};
}

absl::StatusOr<Values> Qr(const LibraryCall& call) {
  HLOKIT_ASSIGN_OR_RETURN(const Value a, MatricesOf(call));
  const auto [packed, taus] = expand::FactorQr(a);
  return Unbatched(call, {packed, taus});
}

absl::StatusOr<Values> HouseholderProduct(const LibraryCall& call) {
  HLOKIT_ASSIGN_OR_RETURN(const Value packed, MatricesOf(call));
  const Value taus = call.operands.back();
  HLOKIT_REQUIRE(call.operands.size() == 2 && taus.rank() > 0 &&
                     taus.dims().back() <= packed.dim(kColumn) &&
                     taus.shape().element_count() == packed.dim(0) * taus.dims().back(),
                 "it needs at most one tau for each column");
  const Value rows = Convert(Reshape(taus, {packed.dim(0), taus.dims().back()}), packed.type());
  return Unbatched(call, {expand::MultiplyOut({packed, rows}, packed.dim(kColumn))});
}

absl::StatusOr<Values> Eigh(const LibraryCall& call) {
  HLOKIT_ASSIGN_OR_RETURN(const Value a, MatricesOf(call, /*must_be_square=*/true));
  const Value mirrored = Select(InTriangle(a, UsesLower(call)), a, Adjoint(a));
  const Value is_diagonal = Compare(Positions(a, kRow), "EQ", Positions(a, kColumn));
  const auto [values, vectors] =
      expand::Eigenvectors(Select(is_diagonal, Convert(Real(a), a.type()), mirrored));
  return Unbatched(call, {vectors, values});
}

// The results are the operand, the singular values, U, and the adjoint of V. `gesvdj` gives V
// itself, and cuSOLVER's `gesvd` swaps the last two for a matrix that is `transposed`.
absl::StatusOr<Values> Svd(const LibraryCall& call) {
  HLOKIT_ASSIGN_OR_RETURN(const Value a, MatricesOf(call));
  const Config& config = call.config;
  const bool is_wide = a.dim(kRow) < a.dim(kColumn);
  const Value tall = is_wide ? Adjoint(a) : a;
  auto [values, v] = expand::RightSingularVectors(tall);
  const bool is_full = config.Flag("full_matrices") || config.IsLetter("mode", 'A');
  if (!config.Flag("compute_uv") && !config.IsLetter("mode", 'A') && !config.IsLetter("mode", 'S'))
    return Unbatched(call, {a, values});
  Value u = LeftSingularVectors(tall, v, tall.dim(is_full ? kRow : kColumn));
  if (is_wide) std::swap(u, v);
  if (!call.target.ends_with("gesvdj_ffi")) v = Adjoint(v);
  if (config.Flag("transposed")) std::swap(u, v);
  return Unbatched(call, {a, values, u, v});
}

}  // namespace hlokit::library
