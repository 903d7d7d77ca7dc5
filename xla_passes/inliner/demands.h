#ifndef HLOKIT_XLA_PASSES_INLINER_DEMANDS_H_
#define HLOKIT_XLA_PASSES_INLINER_DEMANDS_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "xla_passes/indexing/indexer.h"
#include "xla_passes/inliner/traversal.h"
#include "xla_passes/partitioner/fusion_graph.h"

namespace hlokit {

// An element of an instruction that a kernel or a function needs.
struct Demand {
  // The kernel's level; see inliner.h.
  int level = 0;
  // Which part of the kernel, or which function. Two demands can share a value only within one
  // body.
  int body = 0;
  Index index;
  // How often the element is evaluated, over all threads and loop iterations.
  double count = 0;
};
using Demands = std::vector<Demand>;

// Tracks which elements of each instruction are needed, as the inliner moves from the results to
// the parameters. It follows the same indices as the BodyBuilder later does, but builds no nodes.
class DemandTracker {
 public:
  explicit DemandTracker(const FusionGraph& graph);

  // Removes and returns the distinct demands for `producer`, sorted by level.
  Demands Take(const Instruction& producer);

  // Adds the demands of a kernel that stores an array, or that updates one by `scatter`.
  void AddStores(const Traversal& traversal, int level);
  void AddScatter(const Instruction& scatter, int level);
  // Returns the one demand of a function that computes `producer`, and is called at `calls`.
  Demand FunctionOf(const Instruction& producer, const Demands& calls);

  // Adds a demand for each operand element that `producer` reads at `demand`.
  void Expand(const Instruction& producer, const Demand& demand);
  // Undoes Take.
  void PutBack(const Instruction& producer, Demands demands);

 private:
  struct BodyInfo {
    Expr point;
    double count;
  };

  int AddBody(int64_t points, double count);
  // The counter of the loop with that key, which is added if it is new.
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
  absl::flat_hash_map<std::pair<int, int64_t>, int> body_by_level_and_points_;
  absl::flat_hash_map<std::pair<int, LoopKey>, Expr> steps_;
  absl::flat_hash_map<int, double> loop_counts_;
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_INLINER_DEMANDS_H_
