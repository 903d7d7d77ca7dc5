#ifndef HLOKIT_XLA_PASSES_INDEXING_EXPR_H_
#define HLOKIT_XLA_PASSES_INDEXING_EXPR_H_

// Integer expressions for array indices, hash-consed in one normal form:
//
//   expr = constant + coefficient * atom + ...     atoms in creation order, each at most once
//   atom = variable | run-time value | expr floordiv n | expr mod n | limit(expr, n)
//
// Equal forms are the same pointer, so an expression that is exponential as a tree stays small as
// a graph. Every operation simplifies its result, using ranges, and never recurses past a fixed
// depth: where it gives up, the value is still right and only sharing is lost.
//
// Division rounds down and mod is never negative. Callers keep magnitudes below 2^62.

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"

namespace hlokit {

class ExprContext;
class Instruction;
struct Atom;

// Both ends are included.
struct Interval {
  int64_t min = 0;
  int64_t max = 0;

  bool empty() const { return min > max; }
  bool is_point() const { return min == max; }
  bool IsWithin(Interval other) const { return other.min <= min && max <= other.max; }
  Interval Intersect(Interval other) const;
  bool operator==(const Interval&) const = default;
};

// What an expression or atom depends on.
struct Dependence {
  // The number of the variable that was created last, or -1.
  int last_variable = -1;
  // How deeply atoms nest.
  int depth = 0;
  bool on_runtime_value = false;

  void Include(const Dependence& other);
};

struct Term {
  const Atom* atom;
  int64_t coefficient;

  bool operator==(const Term&) const = default;
  template <typename H>
  friend H AbslHashValue(H h, const Term& term) {
    return H::combine(std::move(h), term.atom, term.coefficient);
  }
};
using Terms = absl::InlinedVector<Term, 4>;

// A handle, valid as long as its ExprContext.
class Expr {
 public:
  Expr() = default;

  std::span<const Term> terms() const { return sum_->terms; }
  int64_t constant() const { return sum_->constant; }
  bool is_constant() const { return sum_->terms.empty(); }
  // Holds every value, and may hold more.
  Interval range() const { return sum_->range; }
  const Dependence& dependence() const { return sum_->dependence; }
  ExprContext& context() const { return *sum_->context; }

  // As a tree, so only for small expressions: "v0 * 4 + (v1 mod 3) + 1".
  std::string ToString() const;

  bool operator==(const Expr&) const = default;
  template <typename H>
  friend H AbslHashValue(H h, Expr expr) {
    return H::combine(std::move(h), expr.sum_);
  }

 private:
  friend class ExprContext;
  struct Sum {
    ExprContext* context;
    Terms terms;
    int64_t constant;
    Interval range;
    Dependence dependence;
  };
  explicit Expr(const Sum* sum) : sum_(sum) {}

  const Sum* sum_ = nullptr;
};

// One expression for each dimension of an array.
using Index = absl::InlinedVector<Expr, 4>;

Dependence DependenceOf(std::span<const Expr> index);

struct Atom {
  enum class Kind : uint8_t { kVariable, kRuntimeValue, kFloorDiv, kMod, kLimit };

  Kind kind;
  // kVariable: its number. kFloorDiv, kMod, kLimit: the n.
  int64_t n = 0;
  // kRuntimeValue is the element of `source` at `arguments`, clamped to `range`. The last three
  // kinds have one argument, which for kFloorDiv and kMod is never negative.
  Index arguments;
  const Instruction* source = nullptr;
  Interval range;

  int id = 0;
  Dependence dependence;

  Expr argument() const { return arguments.front(); }
};

Expr operator+(Expr a, Expr b);
Expr operator-(Expr a, Expr b);
Expr operator+(Expr a, int64_t b);
Expr operator-(Expr a, int64_t b);
Expr operator*(Expr a, int64_t b);
// Needs: n > 0.
Expr FloorDiv(Expr a, int64_t n);
Expr Mod(Expr a, int64_t n);
// a where 0 <= a <= n, and n elsewhere.
Expr Limit(Expr a, int64_t n);

// Owns expressions. Not thread-safe.
class ExprContext {
 public:
  ExprContext() = default;
  ExprContext(const ExprContext&) = delete;
  ExprContext& operator=(const ExprContext&) = delete;

  Expr Constant(int64_t value) { return Intern({}, value); }
  // A new variable from 0 to size - 1. It takes the next number even if it is the constant 0.
  Expr Variable(int64_t size);
  int variable_count() const { return variable_count_; }
  Expr RuntimeValue(const Instruction* source, const Index& index, Interval clamp);

  // The normal form of a sum whose terms may repeat and come in any order.
  Expr Sum(Terms terms, int64_t constant);

  // How many atoms and sums exist: what the simplifier has cost so far.
  int64_t size() const { return static_cast<int64_t>(atoms_.size() + sums_.size()); }

 private:
  friend class Simplifier;
  friend Expr Limit(Expr a, int64_t n);

  struct SumKey {
    std::span<const Term> terms;
    int64_t constant;
  };
  struct AtomHash {
    size_t operator()(const Atom* atom) const;
  };
  struct AtomEqual {
    bool operator()(const Atom* a, const Atom* b) const;
  };
  struct SumHash {
    size_t operator()(const SumKey& key) const;
  };
  struct SumEqual {
    bool operator()(const SumKey& a, const SumKey& b) const;
  };
  struct Division {
    Expr quotient;
    Expr remainder;
  };

  // Needs: `terms` in normal form.
  Expr Intern(Terms terms, int64_t constant);
  Expr Intern(Atom atom);

  std::deque<Atom> atoms_;
  std::deque<Expr::Sum> sums_;
  absl::flat_hash_set<const Atom*, AtomHash, AtomEqual> atom_table_;
  absl::flat_hash_map<SumKey, Expr, SumHash, SumEqual> sum_table_;
  absl::flat_hash_map<std::pair<Expr, int64_t>, Division> divisions_;
  int variable_count_ = 0;
  int simplifier_depth_ = 0;
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_INDEXING_EXPR_H_
