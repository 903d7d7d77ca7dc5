#include "runtime/cuda/pinned_pool.h"

#include <utility>

#include "support/status_macros.h"

namespace hlokit {

absl::Status PinnedPool::Lend(const CudaContext& context,
                              absl::FunctionRef<absl::Status(const PinnedMemory&)> work) {
  PinnedMemory block;
  if (block_bytes_ == 0) return work(block);
  if (const absl::MutexLock lock(mutex_); !idle_.empty()) {
    block = std::move(idle_.back());
    idle_.pop_back();
  }
  if (block.memory.get() == nullptr) {
    HLOKIT_ASSIGN_OR_RETURN(block, context.AllocatePinned(block_bytes_));
  }
  absl::Status status = work(block);
  const absl::MutexLock lock(mutex_);
  idle_.push_back(std::move(block));
  return status;
}

void PinnedPool::Clear() {
  const absl::MutexLock lock(mutex_);
  idle_.clear();
}

}  // namespace hlokit
