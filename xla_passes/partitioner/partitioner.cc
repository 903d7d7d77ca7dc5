#include "xla_passes/partitioner/partitioner.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "hlo/analysis/folds.h"
#include "xla_passes/indexing/indexer.h"

namespace hlokit {
namespace {

using Reason = Subgraph::Reason;

// Maps that grow past this start afresh, so that no expression here gets expensive. The map of one
// subgraph is rarely deep, so these limits are tighter than the inliner's.
constexpr int kMaxDepth = 32;
constexpr size_t kMaxTerms = 32;

// Above this many reads per element, an operand starts a subgraph. The margin keeps a thin padding
// from doing so, which would invite a cut between a slice and its pad, next to the one at the
// slice's operand.
constexpr double kRepeats = 1.25;

// How the users seen so far read an instruction.
struct Use {
  int subgraph = -1;
  Index index;
  // Reads for each element of the subgraph's root.
  double frequency = 0;
  std::optional<Reason> starts_subgraph;
};

class Partitioner {
 public:
  explicit Partitioner(const FusionGraph& graph) : graph_(graph), uses_(graph.body().size()) {
    partition_.subgraph_of.assign(graph.body().size(), -1);
  }

  Partition Run() && {
    for (const Instruction* producer : std::views::reverse(graph_.producers())) Visit(*producer);
    return std::move(partition_);
  }

 private:
  void Visit(const Instruction& producer) {
    Use use = std::move(uses_[producer.index()]);
    if (graph_.HasResult(producer) || graph_.MustBeStored(producer)) {
      use.starts_subgraph = Reason::kStored;
    } else if (IsLeaf(producer)) {
      return;
    } else if (use.subgraph < 0) {
      // No read of it survived simplification here, but the inliner's indices may still read it.
      use.starts_subgraph = Reason::kSeveralUsers;
    }
    if (use.starts_subgraph) use = Start(producer, *use.starts_subgraph);

    partition_.subgraph_of[producer.index()] = use.subgraph;
    Subgraph& subgraph = partition_.subgraphs[use.subgraph];
    ++subgraph.size;
    subgraph.unfused += UnfusedCost(producer);
    subgraph.work_per_element += use.frequency * WorkPerElement(producer);
    if (IsWholeArrayOp(producer) || ElementCount(producer) == 0) return;

    const int64_t steps = StepCount(producer);
    const Expr step = HasSteps(producer) ? indexer_.context().Variable(steps) : Expr();
    for (const Read& read : indexer_.ReadsOf(producer, use.index, step)) {
      const double reads = read.role == Read::Role::kInit ? 1 : static_cast<double>(steps);
      Record(producer, read, {use.subgraph, read.index, use.frequency * reads});
    }
  }

  Use Start(const Instruction& root, Reason reason) {
    Use use = {.subgraph = static_cast<int>(partition_.subgraphs.size()), .frequency = 1};
    for (const int64_t size : ArrayShapeOf(root).dims()) {
      use.index.push_back(indexer_.context().Variable(size));
    }
    partition_.subgraphs.push_back({.root = &root, .reason = reason});
    return use;
  }

  void Record(const Instruction& user, const Read& read, Use use) {
    const Instruction& producer = ProducerOf(*read.operand);
    Use& known = uses_[producer.index()];
    if (known.starts_subgraph) return;
    const double total = use.frequency * ElementCount(*partition_.subgraphs[use.subgraph].root);
    const auto is_wide = [](Expr expr) { return expr.terms().size() > kMaxTerms; };
    if (known.subgraph >= 0 && known.subgraph != use.subgraph) {
      use.starts_subgraph = Reason::kSeveralUsers;
    } else if ((known.subgraph >= 0 && known.index != use.index) ||
               DependenceOf(use.index).depth > kMaxDepth ||
               std::ranges::any_of(use.index, is_wide)) {
      use.starts_subgraph = Reason::kSeveralMaps;
    } else if (total > kRepeats * ElementCount(producer) || user.op() == Op::kBroadcast) {
      use.starts_subgraph = Reason::kRepeated;
    }
    use.frequency = std::max(use.frequency, known.frequency);
    known = std::move(use);
  }

  const FusionGraph& graph_;
  Indexer indexer_;
  std::vector<Use> uses_;
  Partition partition_;
};

}  // namespace

std::string_view ReasonName(Reason reason) {
  switch (reason) {
    case Reason::kStored:
      return "stored";
    case Reason::kSeveralMaps:
      return "read through several maps";
    case Reason::kSeveralUsers:
      return "read by several subgraphs";
    case Reason::kRepeated:
      return "read repeatedly";
  }
  return "";
}

Partition PartitionByMaps(const FusionGraph& graph) { return Partitioner(graph).Run(); }

double WorkPerElement(const Instruction& producer) {
  // A broadcast computes nothing, not even an index.
  if (producer.op() == Op::kBroadcast || IsLeaf(producer) || ElementCount(producer) == 0) return 0;
  return UnfusedCost(producer).work / ElementCount(producer);
}

}  // namespace hlokit
