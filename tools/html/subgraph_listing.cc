#include "tools/html/subgraph_listing.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "support/figure.h"
#include "xla_passes/xla_cost/accesses.h"

namespace hlokit {
namespace {

// A larger index is not spelled out, which also bounds the recursion over one.
constexpr double kMaxPrintedTerms = 24;
constexpr size_t kMaxNamedOperands = 4;

class Lister {
 public:
  explicit Lister(const FusionView& view)
      : view_(view),
        tracer_(*view.body),
        indices_(view.body->size()),
        listings_(view.subgraphs.size()),
        loops_(view.subgraphs.size()) {}

  std::vector<SubgraphListing> Run() && {
    for (const Instruction* instruction : std::views::reverse(view_.body->instructions())) {
      if (const int number = SubgraphOf(*instruction); number >= 0) Visit(*instruction, number);
    }
    for (SubgraphListing& listing : listings_) {
      std::ranges::sort(listing.callees);
      listing.callees.erase(std::ranges::unique(listing.callees).begin(), listing.callees.end());
    }
    return std::move(listings_);
  }

 private:
  int SubgraphOf(const Instruction& instruction) const {
    return view_.subgraph_of[instruction.index()];
  }

  void Visit(const Instruction& instruction, int number) {
    std::optional<Index>& index = indices_[instruction.index()];
    if (!index || view_.subgraphs[number].root == &instruction) {
      index = tracer_.NewIndex(instruction);
      for (size_t d = 0; d < index->size(); ++d) Name((*index)[d], absl::StrCat("d", d));
    }
    const Expr step = tracer_.NewStep(instruction);
    if (tracer_.Steps(instruction) > 1) Name(step, absl::StrCat("s", loops_[number]++));

    SubgraphListing& listing = listings_[number];
    listing.instructions.push_back(absl::StrCat(Element(instruction, *index), " = ",
                                                instruction.op_name(), Operands(instruction)));
    for (OperandAccess& access : tracer_.Of(instruction, *index, step)) {
      const int other = SubgraphOf(*access.operand);
      if (other == number) {
        indices_[access.operand->index()] = std::move(access.index);
        continue;
      }
      if (other >= 0) listing.callees.push_back(other);
      // A scalar constant has no map to show.
      if (access.operand->op() == Op::kConstant && access.index.empty()) continue;
      std::string read = Element(*access.operand, access.index);
      if (seen_reads_.insert({number, read}).second) listing.reads.push_back(std::move(read));
    }
  }

  void Name(Expr variable, std::string name) {
    if (!variable.is_constant()) names_[variable.terms().front().atom] = std::move(name);
  }

  static std::string Operands(const Instruction& instruction) {
    std::vector<std::string_view> names;
    for (const Instruction* operand : instruction.operands()) {
      names.emplace_back(names.size() < kMaxNamedOperands ? std::string_view(operand->name())
                                                          : "…");
      if (names.size() > kMaxNamedOperands) break;
    }
    return absl::StrCat("(", absl::StrJoin(names, ", "), ")");
  }

  std::string Element(const Instruction& array, const Index& index) {
    if (index.empty()) return array.name();
    if (const double terms = tracer_.TreeSize(index); terms > kMaxPrintedTerms) {
      return absl::StrCat(array.name(), "[", FormatFigure(terms), " terms]");
    }
    const auto append = [&](std::string* out, Expr expr) { *out += Spell(expr); };
    return absl::StrCat(array.name(), "[", absl::StrJoin(index, ", ", append), "]");
  }

  std::string Spell(Expr expr) const {
    std::string text;
    const auto add = [&](int64_t factor, const std::string& magnitude) {
      const char* sign = text.empty() ? (factor < 0 ? "-" : "") : (factor < 0 ? " - " : " + ");
      absl::StrAppend(&text, sign, magnitude);
    };
    for (const auto& [atom, factor] : expr.terms()) {
      const int64_t size = std::abs(factor);
      add(factor, size == 1 ? Spell(*atom) : absl::StrCat(Spell(*atom), " * ", size));
    }
    if (expr.constant() != 0 || text.empty()) {
      add(expr.constant(), absl::StrCat(std::abs(expr.constant())));
    }
    return text;
  }

  std::string Spell(const Atom& atom) const {
    switch (atom.kind) {
      case Atom::Kind::kVariable:
        return names_.contains(&atom) ? names_.at(&atom) : "?";
      case Atom::Kind::kRuntimeValue:
        return absl::StrCat("{", atom.source->name(), "}");
      case Atom::Kind::kFloorDiv:
        return absl::StrCat("floordiv(", Spell(atom.argument()), ", ", atom.n, ")");
      case Atom::Kind::kMod:
        return absl::StrCat("mod(", Spell(atom.argument()), ", ", atom.n, ")");
      case Atom::Kind::kLimit:
        return absl::StrCat("limit(", Spell(atom.argument()), ", ", atom.n, ")");
    }
    return "";
  }

  const FusionView& view_;
  AccessTracer tracer_;
  // By instruction: where its subgraph reads it.
  std::vector<std::optional<Index>> indices_;
  absl::flat_hash_map<const Atom*, std::string> names_;
  // By subgraph.
  std::vector<SubgraphListing> listings_;
  std::vector<int> loops_;
  absl::flat_hash_set<std::pair<int, std::string>> seen_reads_;
};

}  // namespace

std::vector<SubgraphListing> ListSubgraphs(const FusionView& view) { return Lister(view).Run(); }

}  // namespace hlokit
