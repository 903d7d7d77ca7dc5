#ifndef HLOKIT_RUNTIME_HOST_MEMORY_CHECKER_H_
#define HLOKIT_RUNTIME_HOST_MEMORY_CHECKER_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "runtime/executable.h"
#include "runtime/host/abi/kernel_abi.h"
#include "runtime/host/aligned_buffer.h"
#include "runtime/host/byte_set.h"
#include "runtime/host/race_detector.h"

namespace hlokit {

// Watches the accesses of one launch, whose blocks must run one after another, and finds:
//  - accesses outside the argument, shared array or table that their pointer derives from;
//  - accesses that are not aligned to their size;
//  - races, in global and in shared memory;
//  - reads of shared memory that the block has not written;
//  - breaches of an argument's Access.
//
// Cost: constant time for each element accessed. A kRead argument takes no memory, a kWrite one a
// bit for each byte, and a kUpdate one, or one that overlaps a written one, a RaceDetector.
class MemoryChecker {
 public:
  struct Request {
    TaggedPointer pointer;
    int64_t bytes;
    AccessKind kind;
  };

  // Another compiler's kernel may race on purpose, and a sample of blocks keeps no contract.
  enum class Scope : uint8_t { kAll, kPlacesOnly };

  // `addresses` are those of the launch's slices.
  MemoryChecker(const Kernel& kernel, const HostKernel& code, const LaunchStep& launch,
                std::span<void* const> addresses, Scope scope = Scope::kAll);

  // The tagged pointers that the kernel is to be given.
  std::span<void* const> arguments() const { return argument_pointers_; }

  // Blocks are numbered row by row and start in that order.
  void StartBlock();
  void PassBarrier() { ++now_.epoch; }

  // The real address of the access, or null if it is at fault; fault() then says why.
  std::byte* Translate(const Request& request, uint32_t thread);
  const std::string& fault() const { return fault_; }

  // After the last block: whether the kWrite arguments were written in full.
  absl::Status CheckAllWritten() const;

 private:
  struct Region {
    std::byte* data = nullptr;
    int64_t bytes = 0;
    // The offset in a pointer to `data`: an argument's offset in its allocation. That keeps the low
    // bits of pointers as they are on a device.
    int64_t start = 0;
    // What is known about the address with offset 0.
    int64_t alignment = 1;
    Access access = Access::kRead;
    // kWrite arguments and shared arrays.
    ByteSet written = ByteSet(0);
    // Null if no race is possible. Overlapping arguments have the same one.
    RaceDetector* races = nullptr;
    int64_t race_offset = 0;
  };

  void WatchArgumentsForRaces(const LaunchStep& launch);
  Region* Find(const TaggedPointer& pointer);

  // Each returns false after setting fault_. `offset` counts from the region's data.
  bool CheckPlace(const Request& request, const Region& region, int64_t offset);
  bool CheckContract(const Request& request, Region& region, int64_t offset);
  bool CheckRaces(const Request& request, const Region& region, int64_t offset);
  bool Fail(const Request& request, int64_t offset, const std::string& problem);

  const Kernel& kernel_;
  const HostKernel& code_;
  const Scope scope_;
  std::vector<Region> arguments_;
  std::vector<Region> shared_;
  std::vector<Region> tables_;
  std::vector<void*> argument_pointers_;
  std::vector<AlignedBuffer> shared_memory_;
  std::deque<RaceDetector> races_;
  Moment now_;
  // The first epoch of each block so far.
  std::vector<uint64_t> block_starts_;
  std::string fault_;
};

// `block 3`, or `block (3, 1)` or `block (3, 1, 0)` if the grid has more dimensions.
std::string DescribeBlock(const Kernel& kernel, int64_t block);

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HOST_MEMORY_CHECKER_H_
