#ifndef HLOKIT_RUNTIME_HOST_RACE_DETECTOR_H_
#define HLOKIT_RUNTIME_HOST_RACE_DETECTOR_H_

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/host/abi/kernel_abi.h"

namespace hlokit {

// When an access happens. Blocks run one after another, and the epoch goes up whenever a block
// starts or passes a barrier. Nothing else orders accesses on a GPU, so an earlier access is
// concurrent with this one if it is from before `block_start`, or from another thread in `epoch`.
struct Moment {
  uint64_t block_start = 0;
  uint64_t epoch = 0;
  uint32_t thread = 0;
};

// Finds the data races on a range of memory, in whatever order the threads of an epoch are run.
// Cost: constant time for each element accessed, and 8 bytes for each element and kind of access in
// the pages that were touched.
class RaceDetector {
 public:
  // The earlier of two conflicting accesses.
  struct Conflict {
    AccessKind kind;
    uint64_t epoch;
    // Unknown if several threads made it and the one remembered is the current one.
    std::optional<uint32_t> thread;
  };

  explicit RaceDetector(int64_t bytes) : bytes_(bytes) {}

  // Needs: `now.epoch` is positive and never goes down; the access is in range and not empty.
  std::optional<Conflict> Record(AccessKind kind, int64_t offset, int64_t bytes, const Moment& now);

 private:
  // Stands for all accesses of one kind to one cell: if any is concurrent with a later access, so
  // is this.
  struct Stamp {
    uint64_t epoch : 53 = 0;  // 0 if there was no access.
    uint64_t thread : 10 = 0;
    uint64_t several_threads : 1 = 0;
  };

  // Cells are as wide as the narrowest access so far allows.
  struct Page {
    void Refine(int new_shift, int64_t page_bytes);

    std::vector<Stamp> cells;
    int shift = 0;
  };

  std::optional<Conflict> Find(AccessKind kind, int64_t page, int64_t begin, int64_t end,
                               const Moment& now) const;
  void Add(AccessKind kind, int64_t page, int64_t begin, int64_t end, const Moment& now);

  int64_t bytes_;
  // By AccessKind; each is empty until its first access.
  std::array<std::vector<Page>, 4> pages_;
};

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HOST_RACE_DETECTOR_H_
