#ifndef HLOKIT_XLA_PASSES_INLINER_FORCED_SPLITS_H_
#define HLOKIT_XLA_PASSES_INLINER_FORCED_SPLITS_H_

#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "xla_passes/inliner/demands.h"
#include "xla_passes/partitioner/fusion_graph.h"

namespace hlokit {

// Decides where a fusion must continue in another kernel, whatever the budget would allow. ptxas
// takes more than linear time in a kernel's price, and CUDA limits a kernel's arguments.
//
// It follows the inliner's sweep, and adds up the price of each level's kernel: its copies of each
// instruction, and its arrays. A value that the kernel needs and has not computed yet counts as an
// array, since a split would make it one.
//
// Every value that crosses a split is stored. So a full kernel first waits for a place where those
// values are no larger than the fusion's own operands and results.
//
// Cost: linear in the demands.
class ForcedSplits {
 public:
  explicit ForcedSplits(const FusionGraph& graph);

  // Whether `producer`, which the sweep visits next, must be the last one before a split.
  bool SplitsAfter(const Instruction& producer);

  // Notes that kernels compute `producer` at `demands`, and that one stores it.
  void Compute(const Instruction& producer, const Demands& demands);
  void Store(const Instruction& producer, int level);

 private:
  void Add(int level, double price);

  const FusionGraph& graph_;
  // By instruction index: the bytes that would cross a split after the instruction, and the price
  // of all that comes up to there.
  std::vector<double> crossing_bytes_;
  std::vector<double> price_up_to_;
  double own_bytes_ = 0;

  // By level, and the highest since the last split.
  std::vector<double> prices_;
  double highest_price_ = 0;
  // The levels below this one run after the last split.
  int closed_levels_ = 0;
  // Pairs of an instruction index and a level.
  absl::flat_hash_set<std::pair<int, int>> needed_;
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_INLINER_FORCED_SPLITS_H_
