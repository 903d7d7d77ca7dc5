#include "xla_passes/indexing/expr.h"

#include <algorithm>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "hlo/ir/instruction.h"

namespace hlokit {
namespace {

std::string AtomToString(const Atom& atom) {
  const auto append = [](std::string* out, Expr expr) { *out += expr.ToString(); };
  const std::string arguments = absl::StrJoin(atom.arguments, ", ", append);
  switch (atom.kind) {
    case Atom::Kind::kVariable:
      return absl::StrCat("v", atom.n);
    case Atom::Kind::kRuntimeValue:
      return absl::StrCat(atom.source->name(), "[", arguments, "]");
    case Atom::Kind::kFloorDiv:
      return absl::StrCat("floordiv(", arguments, ", ", atom.n, ")");
    case Atom::Kind::kMod:
      return absl::StrCat("mod(", arguments, ", ", atom.n, ")");
    case Atom::Kind::kLimit:
      return absl::StrCat("limit(", arguments, ", ", atom.n, ")");
  }
  return "";
}

Terms Scaled(Expr a, int64_t factor) {
  Terms terms;
  for (const Term& term : a.terms()) terms.push_back({term.atom, term.coefficient * factor});
  return terms;
}

// a + b * factor
Expr AddScaled(Expr a, Expr b, int64_t factor) {
  Terms terms = Scaled(b, factor);
  terms.insert(terms.end(), a.terms().begin(), a.terms().end());
  return a.context().Sum(std::move(terms), a.constant() + b.constant() * factor);
}

}  // namespace

Interval Interval::Intersect(Interval other) const {
  return {std::max(min, other.min), std::min(max, other.max)};
}

void Dependence::Include(const Dependence& other) {
  last_variable = std::max(last_variable, other.last_variable);
  depth = std::max(depth, other.depth);
  on_runtime_value |= other.on_runtime_value;
}

Dependence DependenceOf(std::span<const Expr> index) {
  Dependence result;
  for (const Expr expr : index) result.Include(expr.dependence());
  return result;
}

std::string Expr::ToString() const {
  std::vector<std::string> parts;
  for (const auto& [atom, coefficient] : terms()) {
    parts.push_back(AtomToString(*atom));
    if (coefficient != 1) absl::StrAppend(&parts.back(), " * ", coefficient);
  }
  if (constant() != 0 || parts.empty()) parts.push_back(absl::StrCat(constant()));
  return absl::StrJoin(parts, " + ");
}

Expr operator+(Expr a, Expr b) { return AddScaled(a, b, 1); }
Expr operator-(Expr a, Expr b) { return AddScaled(a, b, -1); }
Expr operator+(Expr a, int64_t b) {
  return b == 0 ? a : a.context().Sum(Scaled(a, 1), a.constant() + b);
}
Expr operator-(Expr a, int64_t b) { return a + -b; }
Expr operator*(Expr a, int64_t b) {
  return b == 1 ? a : a.context().Sum(Scaled(a, b), a.constant() * b);
}

Expr Limit(Expr a, int64_t n) {
  const Interval inside = a.range().Intersect({0, n});
  if (inside == a.range()) return a;
  if (inside.empty()) return a.context().Constant(n);
  return a.context().Intern(
      Atom{.kind = Atom::Kind::kLimit, .n = n, .arguments = {a}, .range = {inside.min, n}});
}

Expr ExprContext::Variable(int64_t size) {
  const int number = variable_count_++;
  return Intern(Atom{.kind = Atom::Kind::kVariable,
                     .n = number,
                     .range = {0, std::max<int64_t>(size - 1, 0)},
                     .dependence = {.last_variable = number}});
}

Expr ExprContext::RuntimeValue(const Instruction* source, const Index& index, Interval clamp) {
  return Intern(Atom{.kind = Atom::Kind::kRuntimeValue,
                     .arguments = index,
                     .source = source,
                     .range = clamp,
                     .dependence = {.on_runtime_value = true}});
}

Expr ExprContext::Intern(Atom atom) {
  if (atom.range.is_point()) return Constant(atom.range.min);
  auto found = atom_table_.find(&atom);
  if (found == atom_table_.end()) {
    atom.id = static_cast<int>(atoms_.size());
    atom.dependence.Include(DependenceOf(atom.arguments));
    ++atom.dependence.depth;
    found = atom_table_.insert(&atoms_.emplace_back(std::move(atom))).first;
  }
  return Intern({{*found, 1}}, 0);
}

Expr ExprContext::Intern(Terms terms, int64_t constant) {
  if (const auto found = sum_table_.find({terms, constant}); found != sum_table_.end()) {
    return found->second;
  }
  Interval range = {constant, constant};
  Dependence dependence;
  for (const auto& [atom, coefficient] : terms) {
    range.min += coefficient * (coefficient > 0 ? atom->range.min : atom->range.max);
    range.max += coefficient * (coefficient > 0 ? atom->range.max : atom->range.min);
    dependence.Include(atom->dependence);
  }
  const Expr expr(&sums_.emplace_back(this, std::move(terms), constant, range, dependence));
  sum_table_.emplace(SumKey{expr.terms(), constant}, expr);
  return expr;
}

size_t ExprContext::AtomHash::operator()(const Atom* atom) const {
  return absl::HashOf(atom->kind, atom->n, atom->arguments, atom->source, atom->range.max);
}

bool ExprContext::AtomEqual::operator()(const Atom* a, const Atom* b) const {
  return a->kind == b->kind && a->n == b->n && a->arguments == b->arguments &&
         a->source == b->source && a->range == b->range;
}

size_t ExprContext::SumHash::operator()(const SumKey& key) const {
  return absl::HashOf(absl::MakeConstSpan(key.terms), key.constant);
}

bool ExprContext::SumEqual::operator()(const SumKey& a, const SumKey& b) const {
  return a.constant == b.constant && std::ranges::equal(a.terms, b.terms);
}

}  // namespace hlokit
