#ifndef HLOKIT_RUNTIME_HOST_TRAFFIC_H_
#define HLOKIT_RUNTIME_HOST_TRAFFIC_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"

namespace hlokit {

// What a kernel would ask of a GPU's memory. A request is one load, store or atomic operation of
// one warp, and a sector is an aligned run of 32 bytes.
struct Traffic {
  // Global memory: the sectors of each request, summed.
  int64_t sectors = 0;
  // The same if each request's bytes were contiguous and aligned.
  int64_t ideal_sectors = 0;
  // The sectors that are read at all, and those that are written at all. No schedule needs fewer.
  int64_t distinct_sectors = 0;
  // Shared memory: its requests, and the extra passes that they take because two threads want
  // different words of one of the 32 banks.
  int64_t shared_requests = 0;
  int64_t bank_conflicts = 0;

  Traffic& operator+=(const Traffic& other);
  bool operator==(const Traffic&) const = default;
};

struct KernelTraffic {
  std::string kernel;
  int64_t launches = 0;
  // Summed over the launches.
  Traffic traffic;
};

// Collects the traffic of launches. Thread-safe.
class TrafficLog {
 public:
  void Add(const std::string& kernel, const Traffic& traffic);
  // In order of first launch. Leaves the log empty.
  std::vector<KernelTraffic> Take();

 private:
  absl::Mutex mutex_;
  std::vector<KernelTraffic> kernels_;
  absl::flat_hash_map<std::string, size_t> place_of_;
};

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HOST_TRAFFIC_H_
