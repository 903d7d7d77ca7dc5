#include "xla_passes/indexing/expr.h"

#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <vector>

#include "hlo/data/random_stream.h"
#include "tests/xla_passes/indexing/evaluate.h"
#include "xla_passes/indexing/index.h"

namespace hlokit {
namespace {

// An expression, and beside it the values that its operations give when nothing is simplified.
struct Tracked {
  Expr expr;
  std::vector<int64_t> values;
};

int64_t Floor(int64_t a, int64_t n) {
  return static_cast<int64_t>(std::floor(static_cast<double>(a) / static_cast<double>(n)));
}

Tracked RandomOperation(RandomStream& random, const std::vector<Tracked>& pool) {
  constexpr int64_t kNumbers[] = {1, 2, 3, 4, 5, 6, 8, 12, 16, 24};
  const Tracked& a = pool[pool.size() - 1 - random.Below(3)];
  const Tracked& b = pool[random.Below(std::ssize(pool))];
  const int64_t n = kNumbers[random.Below(std::ssize(kNumbers))];
  const int64_t k = random.Below(3) == 0 ? -n : n;
  const auto make = [&](Expr expr, auto&& function) {
    Tracked result = {expr};
    for (size_t i = 0; i < a.values.size(); ++i) {
      result.values.push_back(function(a.values[i], b.values[i]));
    }
    return result;
  };
  switch (random.Below(8)) {
    case 0:
      return make(a.expr + k, [&](int64_t x, int64_t) { return x + k; });
    case 1:
    case 2:
      return make(a.expr * k + b.expr, [&](int64_t x, int64_t y) { return x * k + y; });
    case 3:
    case 4:
      return make(FloorDiv(a.expr, n), [&](int64_t x, int64_t) { return Floor(x, n); });
    case 5:
    case 6:
      return make(Mod(a.expr, n), [&](int64_t x, int64_t) { return x - Floor(x, n) * n; });
    default:
      return make(Limit(a.expr, n), [&](int64_t x, int64_t) { return x >= 0 && x <= n ? x : n; });
  }
}

// Builds the expression again from its parts, through the simplifier.
Expr Rebuilt(Expr expr) {
  Expr sum = expr.context().Constant(expr.constant());
  for (const auto& [atom, coefficient] : expr.terms()) {
    Expr part = expr.context().Sum({{atom, 1}}, 0);
    if (atom->kind == Atom::Kind::kFloorDiv) part = FloorDiv(Rebuilt(atom->argument()), atom->n);
    if (atom->kind == Atom::Kind::kMod) part = Mod(Rebuilt(atom->argument()), atom->n);
    sum = sum + part * coefficient;
  }
  return sum;
}

TEST_CASE("Simplifying keeps every value, ranges hold them, and a second time changes nothing") {
  for (uint64_t seed = 0; seed < 3000; ++seed) {
    RandomStream random(seed);
    ExprContext context;
    const std::vector<int64_t> sizes = {1 + random.Below(30), 1 + random.Below(4),
                                        1 + random.Below(3)};
    std::vector<Point> points;
    ForEachPoint(sizes, [&](const std::vector<int64_t>& point) { points.push_back({point}); });
    std::vector<Tracked> pool;
    for (size_t v = 0; v < sizes.size(); ++v) {
      pool.push_back({context.Variable(sizes[v])});
      for (const Point& point : points) pool.back().values.push_back(point.variables[v]);
    }
    for (int step = 0; step < 8; ++step) {
      pool.push_back(RandomOperation(random, pool));
      const auto& [expr, values] = pool.back();
      for (size_t i = 0; i < points.size(); ++i) {
        if (points[i].ValueOf(expr) != values[i] ||
            !Interval{values[i], values[i]}.IsWithin(expr.range())) {
          FAIL("seed " << seed << ": " << expr.ToString() << " should be " << values[i]
                       << " at point " << i);
        }
      }
      if (Rebuilt(expr) != expr) {
        FAIL("seed " << seed << ": " << expr.ToString() << " becomes " << Rebuilt(expr).ToString());
      }
    }
  }
  SUCCEED();
}

TEST_CASE("Rules fire where their side conditions hold, and only there") {
  ExprContext context;
  const Expr i = context.Variable(100);
  const Expr small = context.Variable(4);
  CHECK(FloorDiv(i * 4 + small, 4) == i);
  CHECK(Mod(i * 4 + small, 4) == small);
  CHECK(FloorDiv(i * 4 + small + 1, 4) != i);
  CHECK(FloorDiv(i * 4 + small, 8) == FloorDiv(i, 2));
  CHECK(FloorDiv(FloorDiv(i, 3), 5) == FloorDiv(i, 15));
  CHECK(Mod(Mod(i, 12), 4) == Mod(i, 4));
  CHECK(Mod(Mod(i, 10), 4) != Mod(i, 4));
  CHECK(FloorDiv(i, 7) * 7 + Mod(i, 7) == i);
  CHECK(FloorDiv(i, 7) * 7 + Mod(i + 1, 7) != i);
  CHECK(Mod(FloorDiv(i, 3), 5) * 3 + Mod(i, 3) == Mod(i, 15));
  CHECK(FloorDiv(i - 5, 4).ToString() == "floordiv(v0 + 3, 4) + -2");
}

TEST_CASE("Taking an offset apart and putting it together gives the same pointer") {
  RandomStream random(1);
  for (int round = 0; round < 2000; ++round) {
    ExprContext context;
    Dims dims;
    for (int64_t rank = 1 + random.Below(5); rank > 0; --rank) dims.push_back(1 + random.Below(12));
    const Shape shape = Shape::Array(ElementType::kF32, dims);
    const int64_t lanes = shape.element_count() % 4 == 0 ? 4 : 1;
    const Expr offset =
        context.Variable(shape.element_count() / lanes) * lanes + random.Below(lanes);
    const Expr again = OffsetOf(context, IndexAt(offset, shape), shape);
    if (again != offset) {
      FAIL(shape.ToString() << ": " << offset.ToString() << " becomes " << again.ToString());
    }
  }
  SUCCEED();
}

TEST_CASE("Reshapes that never cancel cost the same each, though as a tree they double") {
  const auto size_after = [](int steps) {
    const Dims shapes[] = {{6, 35, 143}, {77, 26, 15}, {65, 33, 14}};
    ExprContext context;
    Expr offset = context.Variable(30030);
    for (int step = 0; step < steps; ++step) {
      const Dims& dims = shapes[step % 3];
      const Index index = IndexAt(offset, Shape::Array(ElementType::kF32, dims));
      offset = OffsetOf(context, index,
                        Shape::Array(ElementType::kF32, dims, {.minor_to_major = {0, 1, 2}}));
    }
    return context.size();
  };
  CHECK(size_after(900) <= 11 * size_after(90));
}

}  // namespace
}  // namespace hlokit
