#include "tests/xla_passes/indexing/evaluate.h"

#include <algorithm>

#include "support/check.h"

namespace hlokit {
namespace {

int64_t ValueOfAtom(const Point& point, const Atom& atom) {
  if (atom.kind == Atom::Kind::kVariable) return point.variables.at(atom.n);
  if (atom.kind == Atom::Kind::kRuntimeValue) {
    return std::clamp(point.element(*atom.source, point.ValueOf(atom.arguments)), atom.range.min,
                      atom.range.max);
  }
  const int64_t x = point.ValueOf(atom.argument());
  if (atom.kind == Atom::Kind::kLimit) return x >= 0 && x <= atom.n ? x : atom.n;
  // Kernels divide without regard to sign.
  HLOKIT_CHECK(x >= 0);
  return atom.kind == Atom::Kind::kMod ? x % atom.n : x / atom.n;
}

}  // namespace

int64_t Point::ValueOf(Expr expr) const {
  int64_t sum = expr.constant();
  for (const auto& [atom, coefficient] : expr.terms()) {
    sum += coefficient * ValueOfAtom(*this, *atom);
  }
  return sum;
}

std::vector<int64_t> Point::ValueOf(const Index& index) const {
  std::vector<int64_t> values;
  for (const Expr expr : index) values.push_back(ValueOf(expr));
  return values;
}

void ForEachPoint(const std::vector<int64_t>& sizes,
                  const std::function<void(const std::vector<int64_t>&)>& visit) {
  if (std::ranges::count(sizes, 0) > 0) return;
  std::vector<int64_t> point(sizes.size());
  while (true) {
    visit(point);
    size_t d = sizes.size();
    while (d > 0 && ++point[d - 1] == sizes[d - 1]) point[--d] = 0;
    if (d == 0) return;
  }
}

}  // namespace hlokit
