#include "runtime/cuda/driver.h"

#include <dlfcn.h>

#include "absl/strings/str_cat.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

template <typename Function>
absl::Status Resolve(void* library, const char* symbol, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, symbol));
  if (function != nullptr) return absl::OkStatus();
  return absl::UnavailableError(absl::StrCat("the CUDA driver is too old: it lacks ", symbol));
}

absl::StatusCode CodeOf(CUresult result) {
  switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
      return absl::StatusCode::kResourceExhausted;
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
      return absl::StatusCode::kUnavailable;
    default:
      return absl::StatusCode::kInternal;
  }
}

}  // namespace

absl::StatusOr<CudaDriver> CudaDriver::Load(const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    return absl::UnavailableError(absl::StrCat("no CUDA driver (", dlerror(), ")"));
  }
  CudaDriver driver;
#define HLOKIT_QUOTE(symbol) #symbol
#define HLOKIT_RESOLVE(function) \
  HLOKIT_RETURN_IF_ERROR(Resolve(handle, HLOKIT_QUOTE(function), driver.function));
  HLOKIT_CUDA_FUNCTIONS(HLOKIT_RESOLVE)
#undef HLOKIT_RESOLVE
#undef HLOKIT_QUOTE
  return driver;
}

absl::Status CudaDriver::ToStatus(CUresult result, std::string_view call) const {
  if (result == CUDA_SUCCESS) return absl::OkStatus();
  std::string message = absl::StrCat(call, " failed with ");
  const char* text = nullptr;
  if (cuGetErrorName(result, &text) == CUDA_SUCCESS) {
    absl::StrAppend(&message, text);
  } else {
    absl::StrAppend(&message, "error ", result);
  }
  if (cuGetErrorString(result, &text) == CUDA_SUCCESS) absl::StrAppend(&message, " (", text, ")");
  return {CodeOf(result), message};
}

}  // namespace hlokit
