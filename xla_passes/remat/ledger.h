#ifndef HLOKIT_XLA_PASSES_REMAT_LEDGER_H_
#define HLOKIT_XLA_PASSES_REMAT_LEDGER_H_

#include <cstdint>
#include <limits>
#include <vector>

#include "absl/container/btree_set.h"
#include "xla_passes/remat/range_max.h"
#include "xla_passes/remat/recomputation.h"

namespace hlokit {

// The bytes that are live after each step of an order, kept exact while duplicates merge.
// Instructions are named by index.
class Ledger {
 public:
  static constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();

  explicit Ledger(const Recomputation& recomputation);

  int64_t peak() const { return live_bytes_.max(); }
  // False once it is merged, or once all that read it are.
  bool IsComputed(int instruction) const { return is_computed_[instruction]; }
  // What it has been merged into, or itself.
  int Survivor(int instruction);
  // Whether all results of `earlier` are needed after `instruction` anyway, or take no memory.
  bool Outlives(int earlier, int instruction) const;

  // Has the readers of `duplicate` read `target`, and drops what only the duplicate needed, unless
  // the peak would then be over `limit`. Returns whether it did.
  //
  // Needs: both are computed and have one shape, and the target comes first.
  // Cost:  O(log n) for each reader that moves or goes; in a refusal few of them go.
  bool TryMerge(int duplicate, int target, int64_t limit);

 private:
  struct Array {
    int maker = 0;
    int64_t bytes = 0;
    // The array that now stands for it, or itself.
    int merged_into = 0;
    // By place. A result has one after the end.
    absl::btree_set<int> readers;
  };
  struct Change {
    int array;
    int place;
    bool reads;
  };

  int Resolve(int array);
  // One past the last step after which it is live.
  int EndOf(const Array& array) const;
  // Returns whether that is news.
  bool SetReader(const Change& change);
  void Record(const Change& change);
  bool IsNeeded(int instruction) const;
  // Drops what is in `unneeded_` and what that leaves unneeded, up to `most` instructions.
  void Drop(int most);
  void Undo();

  const Recomputation& recomputation_;
  std::vector<Array> arrays_;
  std::vector<bool> is_computed_;
  RangeMax live_bytes_;

  // Of the merge under way.
  std::vector<Change> changes_;
  std::vector<int> dropped_;
  std::vector<int> unneeded_;
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_REMAT_LEDGER_H_
