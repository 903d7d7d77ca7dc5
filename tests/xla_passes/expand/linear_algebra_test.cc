#include <cmath>

#include "absl/strings/substitute.h"
#include "catch2/catch_test_macros.hpp"
#include "tests/support/inputs.h"
#include "tests/xla_passes/expand/expansion_check.h"

namespace hlokit {
namespace {

Tolerance ToleranceOf(std::string_view type) {
  const double bound = type == "f64" || type == "c128" ? 1e-13 : 1e-5;
  return {.absolute = bound, .relative = bound};
}

Dims WithMatrix(Dims batch, int64_t rows, int64_t columns) {
  batch.insert(batch.end(), {rows, columns});
  return batch;
}

void SetReal(Literal& literal, int64_t i, double value) {
  if (IsComplex(literal.type())) {
    literal.SetComplex(i, value);
  } else {
    literal.SetFloat(i, value);
  }
}

// Puts NaN wherever the op must not look.
void SpoilUnused(Literal& matrices, bool lower, bool also_diagonal) {
  const int64_t n = matrices.shape().dims().back();
  for (int64_t i = 0; i < matrices.size(); ++i) {
    const int64_t row = i / n % n;
    const int64_t column = i % n;
    if (row == column ? also_diagonal : (row < column) == lower) SetReal(matrices, i, std::nan(""));
  }
}

bool IsFinite(const Literal& literal, int64_t i) {
  return std::isfinite(IsComplex(literal.type()) ? std::abs(literal.GetComplex(i))
                                                 : literal.GetFloat(i));
}

TEST_CASE("cholesky reads one triangle and matches the interpreter") {
  RandomStream random(1);
  for (const int n : {0, 1, 2, 3, 4, 7, 8, 9, 16, 21}) {
    for (const char* type : {"f32", "f64", "c64", "c128", "f16"}) {
      const Dims dims = WithMatrix(OneOf<Dims>(random, {{}, {}, {3}, {3}, {2, 2}, {0}}), n, n);
      const bool lower = random.Below(2) == 0;
      const std::string input = ShapeText(random, type, dims);
      const std::string text = ModuleOf(ShapeText(random, type, dims), "cholesky", {input},
                                        absl::Substitute("lower=$0", lower));
      std::vector<Literal> arguments = ArgumentsFor(text);
      SpoilUnused(arguments[0], lower, /*also_diagonal=*/false);
      if (arguments[0].size() > 0) {
        REQUIRE(IsFinite(ResultsOf(*ParseOrFail(text), arguments)[0], 0));
      }
      CheckExpansion(text, arguments, ToleranceOf(type));
    }
  }
}

TEST_CASE("cholesky gives NaN for just the matrix that is not positive definite") {
  for (const int n : {1, 3, 6, 19}) {
    for (const char* type : {"f32", "c64"}) {
      for (const int pivot : {0, n / 2, n - 1}) {
        const std::string shape = absl::Substitute("$0[2,$1,$1]", type, n);
        const std::string text = ModuleOf(shape, "cholesky", {shape}, "lower=true");
        std::vector<Literal> arguments = ArgumentsFor(text);
        SetReal(arguments[0], pivot * (n + 1), pivot == 0 ? 0 : -1);
        const Literal result = ResultsOf(*Expanded(text), arguments)[0];
        CHECK_FALSE(IsFinite(result, n - 1));
        CHECK(IsFinite(result, n * n));
        CheckExpansion(text, arguments, ToleranceOf(type));
      }
    }
  }
}

TEST_CASE("triangular-solve matches the interpreter under every option") {
  RandomStream random(2);
  for (int options = 0; options < 8; ++options) {
    const bool left = (options & 1) != 0;
    const bool lower = (options & 2) != 0;
    const bool unit = (options & 4) != 0;
    for (const char* transpose : {"NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"}) {
      for (const int n :
           {OneOf(random, {0, 1, 2}), OneOf(random, {5, 8}), OneOf(random, {9, 16, 19})}) {
        const char* type = OneOf(random, {"f32", "f64", "c64", "c128", "c128", "bf16"});
        const auto batch = OneOf<Dims>(random, {{}, {2}, {2, 3}});
        const int m = OneOf(random, {1, 1, 3, 3, 10, 10, 0});
        const Dims dims = left ? WithMatrix(batch, n, m) : WithMatrix(batch, m, n);
        const std::vector operands = {ShapeText(random, type, WithMatrix(batch, n, n)),
                                      ShapeText(random, type, dims)};
        const std::string text =
            ModuleOf(ShapeText(random, type, dims), "triangular-solve", operands,
                     absl::Substitute("left_side=$0, lower=$1, unit_diagonal=$2, transpose_a=$3",
                                      left, lower, unit, transpose));
        std::vector<Literal> arguments = ArgumentsFor(text);
        SpoilUnused(arguments[0], lower, unit);
        CheckExpansion(text, arguments, ToleranceOf(type));
      }
    }
  }
}

TEST_CASE("small matrices need no loop, and large ones no more code") {
  const auto cholesky = [](int n) {
    const std::string shape = absl::Substitute("f32[5,$0,$0]", n);
    return Expanded(ModuleOf(shape, "cholesky", {shape}, "lower=true"));
  };
  CHECK(CountOf(*cholesky(3), Op::kFusion) == 1);
  CHECK(CountOf(*cholesky(7), Op::kFusion) == 2);
  CHECK(CountOf(*cholesky(7), Op::kWhile) == 0);
  CHECK(SizeOf(*cholesky(10001)) == SizeOf(*cholesky(17)));

  const auto solve = [](int n) {
    const std::string shape = absl::Substitute("f32[5,$0,$0]", n);
    return Expanded(ModuleOf(shape, "triangular-solve", {shape, shape}, "left_side=true"));
  };
  CHECK(solve(7)->entry()->root()->op() == Op::kFusion);
  CHECK(SizeOf(*solve(10001)) == SizeOf(*solve(17)));
}

}  // namespace
}  // namespace hlokit
