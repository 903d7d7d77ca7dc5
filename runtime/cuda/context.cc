#include "runtime/cuda/context.h"

#include <array>
#include <bit>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

absl::Status WithSuffix(const absl::Status& status, std::string_view suffix) {
  return {status.code(), absl::StrCat(status.message(), suffix)};
}

absl::StatusOr<CUdevice> FindDevice(const CudaDriver& driver, int ordinal) {
  HLOKIT_RETURN_IF_ERROR(HLOKIT_CUDA_CALL(driver, cuInit, 0));
  int count = 0;
  HLOKIT_RETURN_IF_ERROR(HLOKIT_CUDA_CALL(driver, cuDeviceGetCount, &count));
  if (ordinal < 0 || ordinal >= count) {
    return absl::UnavailableError(
        absl::StrCat("no CUDA device ", ordinal, ": the driver reports ", count));
  }
  CUdevice device = 0;
  HLOKIT_RETURN_IF_ERROR(HLOKIT_CUDA_CALL(driver, cuDeviceGet, &device, ordinal));
  return device;
}

absl::StatusOr<GpuArch> ArchOf(const CudaDriver& driver, CUdevice device) {
  int major = 0;
  int minor = 0;
  HLOKIT_RETURN_IF_ERROR(HLOKIT_CUDA_CALL(driver, cuDeviceGetAttribute, &major,
                                          CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
  HLOKIT_RETURN_IF_ERROR(HLOKIT_CUDA_CALL(driver, cuDeviceGetAttribute, &minor,
                                          CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
  return GpuArch{.sm = major * 10 + minor};
}

}  // namespace

absl::StatusOr<std::shared_ptr<const CudaContext>> CudaContext::Open(const std::string& library,
                                                                     int ordinal) {
  auto context = std::make_shared<CudaContext>();
  HLOKIT_ASSIGN_OR_RETURN(context->driver_, CudaDriver::Load(library));
  const CudaDriver& driver = context->driver_;
  HLOKIT_ASSIGN_OR_RETURN(const CUdevice device, FindDevice(driver, ordinal));
  HLOKIT_ASSIGN_OR_RETURN(context->arch_, ArchOf(driver, device));
  HLOKIT_RETURN_IF_ERROR(
      HLOKIT_CUDA_CALL(driver, cuDevicePrimaryCtxRetain, &context->context_, device));
  context->reference_ = CudaHandle(device, driver.cuDevicePrimaryCtxRelease);
  return context;
}

absl::Status CudaContext::Enter(absl::FunctionRef<absl::Status()> work) const {
  HLOKIT_RETURN_IF_ERROR(HLOKIT_CUDA_CALL(driver_, cuCtxPushCurrent, context_));
  absl::Status status = work();
  CUcontext popped = nullptr;
  status.Update(HLOKIT_CUDA_CALL(driver_, cuCtxPopCurrent, &popped));
  return status;
}

// The driver aligns to 256 bytes or more, and refuses to allocate nothing.
absl::StatusOr<CudaHandle<CUdeviceptr>> CudaContext::Allocate(int64_t bytes) const {
  if (bytes == 0) return CudaHandle<CUdeviceptr>();
  CUdeviceptr memory = 0;
  const absl::Status status = HLOKIT_CUDA_CALL(driver_, cuMemAlloc, &memory, bytes);
  if (!status.ok()) return WithSuffix(status, absl::StrCat(" for ", bytes, " bytes"));
  return CudaHandle(memory, driver_.cuMemFree);
}

absl::StatusOr<PinnedMemory> CudaContext::AllocatePinned(int64_t bytes) const {
  void* memory = nullptr;
  const absl::Status status =
      HLOKIT_CUDA_CALL(driver_, cuMemHostAlloc, &memory, bytes, CU_MEMHOSTALLOC_DEVICEMAP);
  if (!status.ok()) return WithSuffix(status, absl::StrCat(" for ", bytes, " bytes"));
  PinnedMemory pinned{.memory = CudaHandle(memory, driver_.cuMemFreeHost)};
  HLOKIT_RETURN_IF_ERROR(
      HLOKIT_CUDA_CALL(driver_, cuMemHostGetDevicePointer, &pinned.address, memory, 0));
  return pinned;
}

absl::StatusOr<CudaHandle<CUevent>> CudaContext::CreateEvent(unsigned flags) const {
  CUevent event = nullptr;
  HLOKIT_RETURN_IF_ERROR(HLOKIT_CUDA_CALL(driver_, cuEventCreate, &event, flags));
  return CudaHandle(event, driver_.cuEventDestroy);
}

// Other threads may allocate meanwhile, which the default mode would forbid. A capture has to be
// ended even if it has failed.
absl::StatusOr<CudaHandle<CUgraphExec>> CudaContext::Capture(
    CUstream stream, absl::FunctionRef<absl::Status()> issue) const {
  HLOKIT_RETURN_IF_ERROR(
      HLOKIT_CUDA_CALL(driver_, cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
  absl::Status status = issue();
  CUgraph graph = nullptr;
  status.Update(HLOKIT_CUDA_CALL(driver_, cuStreamEndCapture, stream, &graph));
  const CudaHandle<CUgraph> owner(graph, graph == nullptr ? nullptr : driver_.cuGraphDestroy);
  HLOKIT_RETURN_IF_ERROR(status);
  CUgraphExec ready = nullptr;
  HLOKIT_RETURN_IF_ERROR(HLOKIT_CUDA_CALL(driver_, cuGraphInstantiate, &ready, graph, 0));
  return CudaHandle(ready, driver_.cuGraphExecDestroy);
}

absl::StatusOr<CudaHandle<CUstream>> CudaContext::CreateStream() const {
  CUstream stream = nullptr;
  HLOKIT_RETURN_IF_ERROR(
      HLOKIT_CUDA_CALL(driver_, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING));
  return CudaHandle(stream, driver_.cuStreamDestroy);
}

// A cubin suits one family of GPUs and needs a driver as recent as its assembler, and drivers
// differ in which error they give for that. So any failure but lack of memory falls back on the
// PTX.
absl::StatusOr<CudaHandle<CUmodule>> CudaContext::LoadModule(const CodeUnit& unit) const {
  if (unit.cubin.empty()) {
    if (!unit.ptx.empty()) return LoadImage(unit.ptx);
    return Invalid("the executable has no cubin or PTX: compile it for CUDA");
  }
  absl::StatusOr<CudaHandle<CUmodule>> cubin = LoadImage(unit.cubin);
  if (cubin.ok() || unit.ptx.empty() || absl::IsResourceExhausted(cubin.status())) return cubin;
  absl::StatusOr<CudaHandle<CUmodule>> ptx = LoadImage(unit.ptx);
  if (ptx.ok()) return ptx;
  return WithSuffix(ptx.status(),
                    absl::StrCat(" for the PTX; for the cubin, ", cubin.status().message()));
}

absl::StatusOr<CudaHandle<CUmodule>> CudaContext::LoadImage(const std::string& image) const {
  std::array<char, 4096> log = {};
  std::array options = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  // The driver takes a number in place of a pointer.
  std::array<void*, 2> values = {log.data(), std::bit_cast<void*>(log.size())};
  CUmodule module = nullptr;
  const absl::Status status = HLOKIT_CUDA_CALL(driver_, cuModuleLoadDataEx, &module, image.c_str(),
                                               options.size(), options.data(), values.data());
  if (status.ok()) return CudaHandle(module, driver_.cuModuleUnload);
  return log[0] == '\0' ? status : WithSuffix(status, absl::StrCat(": ", log.data()));
}

}  // namespace hlokit
