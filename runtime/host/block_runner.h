#ifndef HLOKIT_RUNTIME_HOST_BLOCK_RUNNER_H_
#define HLOKIT_RUNTIME_HOST_BLOCK_RUNNER_H_

#include <csetjmp>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "runtime/executable.h"
#include "runtime/host/abi/kernel_abi.h"
#include "runtime/host/aligned_buffer.h"
#include "runtime/host/memory_checker.h"
#include "runtime/host/traffic_counter.h"
#include "runtime/host/warp_exchange.h"

namespace hlokit {

// Runs blocks of one launch on the calling thread, with shared memory of its own.
//
// Each thread of a warp runs up to its next sync point. At a shuffle or a ballot the lanes exchange
// values and go on; at a barrier they wait until the other warps have been run that far.
class BlockRunner {
 public:
  // `checker` is given exactly if `code` was compiled for it; it then supplies the pointers.
  // `traffic` needs it.
  BlockRunner(const Kernel& kernel, const HostKernel& code, std::span<void* const> arguments,
              MemoryChecker* checker = nullptr, TrafficCounter* traffic = nullptr);

  // Runs the blocks [begin, end), numbered row by row. A fault is a FailedPrecondition that names
  // the block and thread.
  absl::Status Run(int64_t begin, int64_t end);

  // What kernels call as kTrapSymbol and kAccessSymbol.
  [[noreturn]] static void OnTrap(uint32_t trap);
  static void* OnAccess(uint64_t address, int64_t bytes, uint32_t kind, uint32_t site);
  // The same for `cp.async`. A copy spoils its target at once and fills it as late as it may, so
  // that a missing wait or barrier shows.
  static void OnCopyAsync(uint64_t to, uint64_t from, uint32_t bytes, uint32_t bytes_read,
                          uint32_t site);
  static void OnCommitCopies();
  static void OnAwaitCopies(uint32_t groups);

 private:
  struct AsyncCopy {
    uint64_t to;
    uint32_t bytes;
    int64_t group;
    std::array<std::byte, 16> data;
  };
  struct AsyncCopies {
    std::deque<AsyncCopy> pending;
    int64_t groups = 0;
  };

  // The memory of an access by the running thread. Without a site, it counts as no traffic.
  void* Locate(uint64_t address, int64_t bytes, AccessKind kind, std::optional<uint32_t> site);
  AsyncCopies& OwnCopies();

  // These return false after setting fault_.
  bool RunBlock();
  bool RunWarp(std::span<ThreadState> warp, Lanes& live);
  bool Exchange(std::span<ThreadState> warp, Lanes live, Lanes waiting, Lanes& released);
  bool MeetAtBarrier(bool& has_ended);
  bool Diverged(const ThreadState& thread, const ThreadState& other);

  bool IsLocal(const void* pointer) const;

  const Kernel& kernel_;
  const HostKernel& code_;
  MemoryChecker* checker_;
  TrafficCounter* traffic_;
  // Shared memory, then frames.
  AlignedBuffer memory_;
  // A kernel without sync points runs all its threads in `prototype_`.
  ThreadState prototype_;
  std::vector<ThreadState> threads_;
  // For each warp, the lanes that have not returned.
  std::vector<Lanes> live_;
  // By thread, once one has started a copy.
  std::vector<AsyncCopies> copies_;

  int64_t block_ = 0;
  const ThreadState* running_ = nullptr;
  std::string fault_;
  // A fault inside a kernel jumps back to Run. The frames in between own nothing.
  std::jmp_buf escape_;
  const void* stack_top_ = nullptr;
};

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HOST_BLOCK_RUNNER_H_
