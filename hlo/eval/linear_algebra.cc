#include "hlo/eval/linear_algebra.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <string_view>
#include <vector>

#include "hlo/eval/convert.h"
#include "hlo/eval/scalar.h"
#include "hlo/ir/attribute.h"
#include "hlo/ir/element_type.h"

namespace hlokit::eval {
namespace {

double Conjugate(double x) { return x; }
Complex Conjugate(Complex z) { return std::conj(z); }

// A row-major matrix, or its transpose.
template <typename T>
struct Matrix {
  T& operator()(int64_t i, int64_t j) const {
    return transposed ? data[j * stride + i] : data[i * stride + j];
  }

  T* data;
  int64_t stride;
  bool transposed;
};

// Replaces `a` by the lower triangular L with L L^H = a. False if there is none.
template <typename T>
bool Factor(Matrix<T> a, int64_t n) {
  for (int64_t j = 0; j < n; ++j) {
    for (int64_t i = 0; i < j; ++i) a(i, j) = 0;
    for (int64_t i = j; i < n; ++i) {
      T rest = a(i, j);
      for (int64_t k = 0; k < j; ++k) rest -= a(i, k) * Conjugate(a(j, k));
      if (i == j && !(std::real(rest) > 0)) return false;
      a(i, j) = i == j ? T(std::sqrt(std::real(rest))) : rest / std::real(a(j, j));
    }
  }
  return true;
}

template <typename T>
Literal CholeskyIn(const Instruction& cholesky, const Literal& operand) {
  const int64_t n = operand.shape().dims().back();
  std::vector<T> values = Widen<T>(operand);
  for (int64_t at = 0; at < operand.size(); at += n * n) {
    // U^H U = a exactly if L = U^T factors the transpose of a.
    if (!Factor(Matrix<T>{&values[at], n, !cholesky.flag(Attr::kLower)}, n)) {
      std::fill_n(&values[at], n * n, T(1) * std::nan(""));
    }
  }
  return Narrow(values, cholesky.shape());
}

// Replaces b, which is n by m, by the x with a x = b.
template <typename T>
void Substitute(Matrix<T> a, Matrix<T> b, int64_t n, int64_t m, bool lower, bool unit_diagonal) {
  const auto nth = [&](int64_t step) { return lower ? step : n - 1 - step; };
  for (int64_t step = 0; step < n; ++step) {
    const int64_t i = nth(step);
    for (int64_t j = 0; j < m; ++j) {
      for (int64_t k = 0; k < step; ++k) b(i, j) -= a(i, nth(k)) * b(nth(k), j);
      if (!unit_diagonal) b(i, j) /= a(i, i);
    }
  }
}

template <typename T>
Literal TriangularSolveIn(const Instruction& solve, const Literal& a, const Literal& b) {
  const std::string_view operation = solve.text(Attr::kTransposeA);
  std::vector<T> coefficients = Widen<T>(a);
  if (operation == "ADJOINT") {
    for (T& coefficient : coefficients) coefficient = Conjugate(coefficient);
  }
  // x a = b exactly if a^T x^T = b^T.
  const bool right_side = !solve.flag(Attr::kLeftSide);
  const bool transposed = (operation == "TRANSPOSE" || operation == "ADJOINT") != right_side;
  const int64_t n = a.shape().dims().back();
  const int64_t columns = b.shape().dims().back();
  const int64_t m = right_side ? b.shape().dim(b.shape().rank() - 2) : columns;
  std::vector<T> values = Widen<T>(b);
  for (int64_t batch = 0; batch * n * m < b.size(); ++batch) {
    Substitute(Matrix<T>{&coefficients[batch * n * n], n, transposed},
               Matrix<T>{&values[batch * n * m], columns, right_side}, n, m,
               solve.flag(Attr::kLower) != transposed, solve.flag(Attr::kUnitDiagonal));
  }
  return Narrow(values, solve.shape());
}

}  // namespace

Literal Cholesky(const Instruction& cholesky, const Literal& operand) {
  return IsComplex(operand.type()) ? CholeskyIn<Complex>(cholesky, operand)
                                   : CholeskyIn<double>(cholesky, operand);
}

Literal TriangularSolve(const Instruction& solve, const Literal& a, const Literal& b) {
  return IsComplex(a.type()) ? TriangularSolveIn<Complex>(solve, a, b)
                             : TriangularSolveIn<double>(solve, a, b);
}

}  // namespace hlokit::eval
