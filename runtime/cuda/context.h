#ifndef HLOKIT_RUNTIME_CUDA_CONTEXT_H_
#define HLOKIT_RUNTIME_CUDA_CONTEXT_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "runtime/cuda/driver.h"
#include "runtime/executable.h"

namespace hlokit {

// Owns a handle of the driver. Destroy it while its context is current.
template <typename Handle>
class CudaHandle {
 public:
  CudaHandle() = default;
  CudaHandle(Handle handle, CUresult (*destroy)(Handle)) : handle_(handle), destroy_(destroy) {}
  CudaHandle(CudaHandle&& other) noexcept { *this = std::move(other); }
  CudaHandle& operator=(CudaHandle&& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(destroy_, other.destroy_);
    return *this;
  }
  // This fails only after an earlier error has ruined the context, and that one was reported.
  ~CudaHandle() {
    if (destroy_ != nullptr) destroy_(handle_);
  }

  Handle get() const { return handle_; }

 private:
  Handle handle_ = {};
  CUresult (*destroy_)(Handle) = nullptr;
};

// Host memory that copies reach directly, and kernels too, at `address`.
struct PinnedMemory {
  CudaHandle<void*> memory;
  CUdeviceptr address = 0;
};

// A reference to a device's primary context, which other libraries in the process share.
class CudaContext {
 public:
  static absl::StatusOr<std::shared_ptr<const CudaContext>> Open(const std::string& library,
                                                                 int ordinal);

  const CudaDriver& driver() const { return driver_; }
  GpuArch arch() const { return arch_; }

  // Calls `work` with the context current on this thread.
  absl::Status Enter(absl::FunctionRef<absl::Status()> work) const;

  // These need the context to be current.
  absl::StatusOr<CudaHandle<CUdeviceptr>> Allocate(int64_t bytes) const;
  absl::StatusOr<PinnedMemory> AllocatePinned(int64_t bytes) const;
  absl::StatusOr<CudaHandle<CUstream>> CreateStream() const;
  absl::StatusOr<CudaHandle<CUevent>> CreateEvent(unsigned flags = CU_EVENT_DISABLE_TIMING) const;
  // The graph of what `issue` gives to `stream`, none of which runs.
  absl::StatusOr<CudaHandle<CUgraphExec>> Capture(CUstream stream,
                                                  absl::FunctionRef<absl::Status()> issue) const;
  absl::StatusOr<CudaHandle<CUmodule>> LoadModule(const CodeUnit& unit) const;

 private:
  absl::StatusOr<CudaHandle<CUmodule>> LoadImage(const std::string& image) const;

  CudaDriver driver_;
  GpuArch arch_;
  CUcontext context_ = nullptr;
  CudaHandle<CUdevice> reference_;
};

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_CUDA_CONTEXT_H_
