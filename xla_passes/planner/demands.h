#ifndef HLOKIT_XLA_PASSES_PLANNER_DEMANDS_H_
#define HLOKIT_XLA_PASSES_PLANNER_DEMANDS_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "xla_passes/indexing/indexer.h"
#include "xla_passes/planner/fusion_graph.h"
#include "xla_passes/planner/traversal.h"

namespace hlokit {

// An element of some instruction that a kernel or function needs.
struct Demand {
  int stage = 0;
  // The kernel's part, or the function. Values are shared only within one.
  int body = 0;
  Index index;
  // How often it is needed.
  double count = 0;
};
using Demands = std::vector<Demand>;

// Tracks which elements of each instruction are needed, as the inliner moves from the results to
// the parameters. It is the bookkeeping of a BodyBuilder without the nodes.
class DemandTracker {
 public:
  explicit DemandTracker(const FusionGraph& graph);

  // Removes and returns what is needed of `producer`: distinct demands, by stage.
  Demands Take(const Instruction& producer);

  // Demands what it takes to store an array, or to update one by `scatter`, in `stage`.
  void AddStores(const Traversal& traversal, int stage);
  void AddScatter(const Instruction& scatter, int stage);
  // The one demand of a function that is called `calls` times.
  Demand FunctionOf(const Instruction& producer, int stage, double calls);

  // Demands what computing `producer` at `demand` reads.
  void Expand(const Instruction& producer, const Demand& demand);
  void PutBack(const Instruction& producer, Demands demands);

 private:
  struct BodyInfo {
    Expr point;
    double count;
  };

  int AddBody(int64_t points, double count);
  Expr StepOf(int body, const LoopKey& key);
  // The counter of the innermost loop that `index` depends on, or -1.
  int LoopOf(const Index& index) const;
  // How often the body runs the loop with that counter.
  double CountIn(int body, int loop) const;
  void Add(const Instruction& array, Demand demand);

  const FusionGraph& graph_;
  Indexer indexer_;
  std::vector<Demands> pending_;
  std::vector<BodyInfo> bodies_;
  absl::flat_hash_map<std::pair<int, int64_t>, int> body_by_stage_and_points_;
  absl::flat_hash_map<std::pair<int, LoopKey>, Expr> steps_;
  absl::flat_hash_map<int, double> loop_counts_;
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_PLANNER_DEMANDS_H_
