#ifndef HLOKIT_RUNTIME_CUDA_DRIVER_H_
#define HLOKIT_RUNTIME_CUDA_DRIVER_H_

#include <cuda.h>

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

// cuda.h defines some of these names as macros for a later version, such as cuMemAlloc_v2. Letting
// them expand keeps each symbol that is looked up in step with its declaration.
#define HLOKIT_CUDA_FUNCTIONS(X) \
  X(cuCtxPopCurrent)             \
  X(cuCtxPushCurrent)            \
  X(cuDeviceGet)                 \
  X(cuDeviceGetAttribute)        \
  X(cuDeviceGetCount)            \
  X(cuDevicePrimaryCtxRelease)   \
  X(cuDevicePrimaryCtxRetain)    \
  X(cuEventCreate)               \
  X(cuEventDestroy)              \
  X(cuEventElapsedTime)          \
  X(cuEventRecord)               \
  X(cuFuncSetAttribute)          \
  X(cuGetErrorName)              \
  X(cuGetErrorString)            \
  X(cuGraphDestroy)              \
  X(cuGraphExecDestroy)          \
  X(cuGraphInstantiate)          \
  X(cuGraphLaunch)               \
  X(cuInit)                      \
  X(cuLaunchKernel)              \
  X(cuMemAlloc)                  \
  X(cuMemFree)                   \
  X(cuMemFreeHost)               \
  X(cuMemHostAlloc)              \
  X(cuMemHostGetDevicePointer)   \
  X(cuMemcpyAsync)               \
  X(cuMemcpyDtoDAsync)           \
  X(cuMemcpyDtoHAsync)           \
  X(cuMemcpyHtoDAsync)           \
  X(cuMemsetD8Async)             \
  X(cuModuleGetFunction)         \
  X(cuModuleLoadDataEx)          \
  X(cuModuleUnload)              \
  X(cuStreamBeginCapture)        \
  X(cuStreamCreate)              \
  X(cuStreamDestroy)             \
  X(cuStreamEndCapture)          \
  X(cuStreamSynchronize)         \
  X(cuStreamWaitEvent)

// Calls a function of `driver` and yields an absl::Status that names it.
#define HLOKIT_CUDA_CALL(driver, function, ...) \
  (driver).ToStatus((driver).function(__VA_ARGS__), #function)

namespace hlokit {

// The entry points of the CUDA driver.
struct CudaDriver {
  // The library stays loaded for good, since the driver starts threads that outlive its contexts.
  // Fails with Unavailable.
  static absl::StatusOr<CudaDriver> Load(const std::string& library);

  absl::Status ToStatus(CUresult result, std::string_view call) const;

  // NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming): the driver's names.
#define HLOKIT_DECLARE(function) decltype(&::function) function = nullptr;
  HLOKIT_CUDA_FUNCTIONS(HLOKIT_DECLARE)
#undef HLOKIT_DECLARE
  // NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)
};

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_CUDA_DRIVER_H_
