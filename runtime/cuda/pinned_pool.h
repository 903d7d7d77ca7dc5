#ifndef HLOKIT_RUNTIME_CUDA_PINNED_POOL_H_
#define HLOKIT_RUNTIME_CUDA_PINNED_POOL_H_

#include <cstdint>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "runtime/cuda/context.h"

namespace hlokit {

// Blocks of pinned host memory, all of one size. Pinning takes longer than many a run, so a block
// is kept for the next one: there are as many as runs have ever been under way at once.
// Thread-safe. Every call needs the context to be current.
class PinnedPool {
 public:
  explicit PinnedPool(int64_t block_bytes) : block_bytes_(block_bytes) {}

  // Lends `work` a block. If blocks are empty, it is null.
  absl::Status Lend(const CudaContext& context,
                    absl::FunctionRef<absl::Status(const PinnedMemory&)> work);
  // Needs: no block is lent.
  void Clear();

 private:
  const int64_t block_bytes_;
  absl::Mutex mutex_;
  std::vector<PinnedMemory> idle_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_CUDA_PINNED_POOL_H_
