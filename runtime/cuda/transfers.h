#ifndef HLOKIT_RUNTIME_CUDA_TRANSFERS_H_
#define HLOKIT_RUNTIME_CUDA_TRANSFERS_H_

#include <deque>
#include <vector>

#include "absl/status/status.h"
#include "runtime/cuda/context.h"
#include "runtime/executable.h"

namespace hlokit {

// Runs one run's copies between device and host on a second stream, beside the kernels.
//
//   kernels    a ---e1---- b ---- c --(e2)-- d      d is the first to touch what the copy writes,
//   transfers      (e1)-- copy --e2                 or to overwrite what it reads
//
// Events order the two streams, and the CPU waits for neither. The context must be current.
class Transfers {
 public:
  Transfers(const CudaContext& context, CUstream kernels) : context_(context), kernels_(kernels) {}
  // Waits for the copies under way.
  ~Transfers();

  // Starts once the kernels' stream has done all that it has been given so far.
  absl::Status Start(const CopyStep& copy, CUdeviceptr from, CUdeviceptr to);
  // Has the kernels' stream wait for the copies that this access would race with.
  absl::Status AwaitBefore(const BufferSlice& slice, Access access);
  // Has it wait for all.
  absl::Status AwaitAll() { return AwaitOldest(under_way_.size()); }

 private:
  struct Transfer {
    CopyStep copy;
    CudaHandle<CUevent> done;
  };

  absl::Status AwaitOldest(size_t count);

  const CudaContext& context_;
  CUstream kernels_;
  // Made for the first copy.
  CudaHandle<CUstream> stream_;
  // Oldest first, which is the order in which they end.
  std::deque<Transfer> under_way_;
  std::vector<CudaHandle<CUevent>> spare_events_;
};

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_CUDA_TRANSFERS_H_
