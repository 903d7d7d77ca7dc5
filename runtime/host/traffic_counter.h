#ifndef HLOKIT_RUNTIME_HOST_TRAFFIC_COUNTER_H_
#define HLOKIT_RUNTIME_HOST_TRAFFIC_COUNTER_H_

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "runtime/host/abi/kernel_abi.h"
#include "runtime/host/traffic.h"

namespace hlokit {

// What some threads have executed.
struct Execution {
  int64_t instructions = 0;
  // Summed over the warps, each of which counts for the most that one of its threads has.
  ThreadCounts of_warps;
  ThreadCounts most_of_a_thread;
  // The passes of 128 bytes that all requests take in the
  // multiprocessor's own memory.
  int64_t memory_passes = 0;
};

// Counts the traffic of one launch, whose warps must run one at a time.
//
// Host runs a warp's threads in turn, so requests have to be put together again: the n-th time that
// each thread reaches an instruction is one request. That is what a GPU does, unless a thread skips
// an access in one trip of a loop and makes it in a later one.
//
// Cost: constant time an access; memory for one warp's accesses between two barriers.
class TrafficCounter {
 public:
  struct Access {
    // Tells the kernel's instructions apart.
    uint32_t site = 0;
    TaggedPointer pointer;
    int64_t bytes = 0;
    AccessKind kind = AccessKind::kLoad;
  };

  // Needs: the access is within its array.
  void Record(const Access& access, int64_t block, uint32_t thread);
  // The threads of a block must end in order.
  void EndThread(uint32_t thread, const ThreadCounts& counts);

  Traffic Finish();

  // These two are for after Finish.
  const Execution& execution() const { return execution_; }
  // The distinct sectors of each argument that are read, or written.
  std::vector<int64_t> SectorsByArgument(size_t arguments, bool writes) const;

 private:
  struct Piece {
    int lane;
    // Arrays lie far apart, and each starts at a multiple of any sector or row of banks.
    uint64_t address;
  };
  using Request = absl::InlinedVector<Piece, kWarpLanes>;

  struct Site {
    Access first;
    std::array<uint32_t, kWarpLanes> visits = {};
    std::vector<Request> requests;
  };

  void EndWarp();
  void CountGlobal(const Access& access, const Request& request);
  void CountShared(const Access& access, const Request& request);

  std::pair<int64_t, uint32_t> warp_;
  absl::flat_hash_map<uint32_t, Site> sites_;
  // One bit a sector, for reads and for writes.
  std::array<absl::flat_hash_map<uint64_t, uint64_t>, 2> touched_;
  Traffic traffic_;
  Execution execution_;
  ThreadCounts of_this_warp_;
};

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HOST_TRAFFIC_COUNTER_H_
