// The rewrite rules of expr.h: those that take a division apart, and those that put its quotient
// and remainder back together. Each is an identity on all integers in the operands' ranges.

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <optional>

#include "support/arithmetic.h"
#include "support/check.h"
#include "xla_passes/indexing/expr.h"

namespace hlokit {
namespace {

// Rules call one another. Past this nesting they no longer apply.
constexpr int kMaxDepth = 12;
// One for each dimension of the largest rank.
constexpr int kMaxRounds = 64;

int64_t CoefficientOf(const Atom* atom, std::span<const Term> terms) {
  const auto found = std::ranges::find(terms, atom, &Term::atom);
  return found == terms.end() ? 0 : found->coefficient;
}

// Whether `terms` has every term of `part`, times `factor`.
bool Contains(std::span<const Term> terms, Expr part, int64_t factor) {
  return std::ranges::all_of(part.terms(), [&](const Term& term) {
    return CoefficientOf(term.atom, terms) == term.coefficient * factor;
  });
}

void SortAndMerge(Terms& terms) {
  std::ranges::sort(terms, {}, [](const Term& term) { return term.atom->id; });
  size_t kept = 0;
  for (const Term& term : terms) {
    if (kept > 0 && terms[kept - 1].atom == term.atom) {
      terms[kept - 1].coefficient += term.coefficient;
    } else {
      terms[kept++] = term;
    }
    if (terms[kept - 1].coefficient == 0) --kept;
  }
  terms.resize(kept);
}

}  // namespace

class Simplifier {
 public:
  using Division = ExprContext::Division;

  explicit Simplifier(ExprContext& context) : context_(context) { ++context_.simplifier_depth_; }
  ~Simplifier() { --context_.simplifier_depth_; }
  Simplifier(const Simplifier&) = delete;
  Simplifier& operator=(const Simplifier&) = delete;

  Expr Sum(Terms terms, int64_t constant) {
    SortAndMerge(terms);
    for (int round = 0; round < kMaxRounds && terms.size() > 1 && !exhausted(); ++round) {
      if (!RecombineOnce(terms, constant)) break;
      SortAndMerge(terms);
    }
    return context_.Intern(std::move(terms), constant);
  }

  Division Divide(Expr x, int64_t n) {
    HLOKIT_CHECK(n > 0);
    if (n == 1) return {x, context_.Constant(0)};
    if (const auto found = context_.divisions_.find({x, n}); found != context_.divisions_.end()) {
      return found->second;
    }
    // (q*n + r) floordiv n == q + r floordiv n, and (q*n + r) mod n == r mod n.
    const auto [q, r] = SplitOffMultiples(x, n);
    const Division rest = DivideRest(r, n);
    const Division result = {q + rest.quotient, rest.remainder};
    context_.divisions_.insert({{x, n}, result});
    return result;
  }

 private:
  bool exhausted() const { return context_.simplifier_depth_ > kMaxDepth; }

  // Finds x == q*n + r such that no coefficient of r is a multiple of n, and the least value of r
  // is in [0, n). That fixes r's constant, and keeps every dividend from being negative.
  Division SplitOffMultiples(Expr x, int64_t n) {
    Terms multiples;
    Terms others;
    for (const Term& term : x.terms()) {
      if (term.coefficient % n == 0) {
        multiples.push_back({term.atom, term.coefficient / n});
      } else {
        others.push_back(term);
      }
    }
    const int64_t shift = FloorDiv(context_.Intern(others, x.constant()).range().min, n);
    return {context_.Intern(std::move(multiples), shift),
            context_.Intern(std::move(others), x.constant() - shift * n)};
  }

  // Needs: r as SplitOffMultiples leaves it.
  Division DivideRest(Expr r, int64_t n) {
    // r is too small to reach the next multiple.
    if (r.range().max < n) return {context_.Constant(0), r};
    if (!exhausted()) {
      if (const std::optional<Division> result = DivideByCommonFactor(r, n)) return *result;
      if (const std::optional<Division> result = DivideNested(r, n)) return *result;
    }
    return {QuotientAtom(r, n), RemainderAtom(r, n)};
  }

  // If n == g*m and r == g*a + b with 0 <= b < g, then b cannot carry:
  //   r floordiv n == a floordiv m      r mod n == (a mod m)*g + b
  std::optional<Division> DivideByCommonFactor(Expr r, int64_t n) {
    Terms largest_first(r.terms().begin(), r.terms().end());
    std::ranges::stable_sort(largest_first, std::greater(),
                             [](const Term& term) { return std::abs(term.coefficient); });
    int64_t g = n;
    for (const Term& term : largest_first) {
      const int64_t previous = std::exchange(g, std::gcd(g, term.coefficient));
      if (g == 1) break;
      if (g == previous) continue;
      const auto [a, b] = SplitOffMultiples(r, g);
      if (b.range().max < g) return Division{FloorDiv(a, n / g), Mod(a, n / g) * g + b};
    }
    return std::nullopt;
  }

  // Division of a lone quotient or remainder.
  std::optional<Division> DivideNested(Expr r, int64_t n) {
    if (r.terms().size() != 1 || r.terms()[0].coefficient != 1) return std::nullopt;
    const Atom& inner = *r.terms()[0].atom;
    // (y floordiv m + c) floordiv n == (y + c*m) floordiv (m*n)
    if (inner.kind == Atom::Kind::kFloorDiv) {
      return Division{FloorDiv(inner.argument() + r.constant() * inner.n, inner.n * n),
                      RemainderAtom(r, n)};
    }
    // If n divides m: (y mod m) floordiv n == (y floordiv n) mod (m/n), (y mod m) mod n == y mod n.
    if (inner.kind == Atom::Kind::kMod && inner.n % n == 0 && r.constant() == 0) {
      return Division{Mod(FloorDiv(inner.argument(), n), inner.n / n), Mod(inner.argument(), n)};
    }
    return std::nullopt;
  }

  Expr QuotientAtom(Expr r, int64_t n) {
    return context_.Intern(Atom{
        .kind = Atom::Kind::kFloorDiv, .n = n, .arguments = {r}, .range = {0, r.range().max / n}});
  }

  Expr RemainderAtom(Expr r, int64_t n) {
    return context_.Intern(
        Atom{.kind = Atom::Kind::kMod, .n = n, .arguments = {r}, .range = {0, n - 1}});
  }

  // Looks for a term c*(y mod n) whose quotient q = y floordiv n is in the sum too, and replaces
  // the two.
  bool RecombineOnce(Terms& terms, int64_t& constant) {
    const auto add = [&](Expr expr, int64_t factor) {
      for (const Term& term : expr.terms()) terms.push_back({term.atom, term.coefficient * factor});
      constant += expr.constant() * factor;
    };
    for (const auto [low, c] : terms) {
      if (low->kind != Atom::Kind::kMod) continue;
      const Expr y = low->argument();
      const int64_t n = low->n;
      const Expr q = FloorDiv(y, n);
      // q*n + y mod n == y
      if (Contains(terms, q, c * n)) {
        terms.push_back({low, -c});
        add(q, -c * n);
        add(y, c);
        return true;
      }
      // ((q + z) mod m)*n + y mod n == (y + z*n) mod (m*n)
      for (const auto [high, d] : terms) {
        if (high->kind != Atom::Kind::kMod || d != c * n) continue;
        if (!Contains(high->argument().terms(), q, 1)) continue;
        terms.push_back({low, -c});
        terms.push_back({high, -d});
        add(Mod(y + (high->argument() - q) * n, high->n * n), c);
        return true;
      }
    }
    return false;
  }

  ExprContext& context_;
};

Expr ExprContext::Sum(Terms terms, int64_t constant) {
  return Simplifier(*this).Sum(std::move(terms), constant);
}

Expr FloorDiv(Expr a, int64_t n) { return Simplifier(a.context()).Divide(a, n).quotient; }

Expr Mod(Expr a, int64_t n) { return Simplifier(a.context()).Divide(a, n).remainder; }

}  // namespace hlokit
