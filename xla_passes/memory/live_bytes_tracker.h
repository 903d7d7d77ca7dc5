#ifndef HLOKIT_XLA_PASSES_MEMORY_LIVE_BYTES_TRACKER_H_
#define HLOKIT_XLA_PASSES_MEMORY_LIVE_BYTES_TRACKER_H_

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "absl/container/btree_set.h"
#include "xla_passes/memory/memory_model.h"
#include "xla_passes/memory/range_max.h"

namespace hlokit {

// Keeps the live bytes after each instruction of an order exact while instructions are merged.
// Instructions are named by index.
class LiveBytesTracker {
 public:
  static constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();

  // By index, `position` gives the order, and `is_removable` says which instructions are dropped
  // once nothing reads them. The model and the positions must outlive the tracker.
  LiveBytesTracker(const MemoryModel& model, std::span<const int> position,
                   std::vector<bool> is_removable);

  int64_t peak() const { return live_bytes_.max(); }
  // False once the instruction is merged, or once all its readers are.
  bool IsComputed(int instruction) const { return is_computed_[instruction]; }
  // The instruction that this one has been merged into, or itself.
  int Survivor(int instruction);
  // Whether all results of `earlier` are needed after `instruction` anyway, or take no memory.
  bool Outlives(int earlier, int instruction) const;

  // Makes the readers of `duplicate` read `target`, and drops the instructions that only the
  // duplicate needed. It changes nothing if the peak would then be over `limit`. Returns whether it
  // merged.
  //
  // Needs: both are computed and have one shape, and the target comes first.
  // Cost:  O(log n) for each reader that moves or is dropped; a refusal drops only a few.
  bool TryMerge(int duplicate, int target, int64_t limit);

 private:
  struct Array {
    int maker = 0;
    int64_t bytes = 0;
    // The array that this one has been merged into, or itself.
    int merged_into = 0;
    // The positions of the readers. A result has one more reader, after the end.
    absl::btree_set<int> readers;
  };
  struct Change {
    int array;
    int position;
    bool reads;
  };

  int Resolve(int array);
  // One past the last position after which the array is live.
  int EndOf(const Array& array) const;
  // Adds or removes a reader of an array. Returns false if that changes nothing.
  bool SetReader(const Change& change);
  void Record(const Change& change);
  bool IsNeeded(int instruction) const;
  // Drops the instructions in `unneeded_`, and those that only they read, up to `most` in all.
  void Drop(int most);
  void Undo();

  const MemoryModel& model_;
  const std::span<const int> position_;
  const std::vector<bool> is_removable_;
  std::vector<Array> arrays_;
  std::vector<bool> is_computed_;
  RangeMax live_bytes_;

  // These three record the merge under way, so that it can be undone.
  std::vector<Change> changes_;
  std::vector<int> dropped_;
  std::vector<int> unneeded_;
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_MEMORY_LIVE_BYTES_TRACKER_H_
