#include "runtime/cuda/cuda_stream.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

absl::StatusOr<CUfunction> FindFunction(const CudaDriver& driver, CUmodule module,
                                        const Kernel& kernel) {
  CUfunction function = nullptr;
  absl::Status status =
      HLOKIT_CUDA_CALL(driver, cuModuleGetFunction, &function, module, kernel.name.c_str());
  // A kernel has to ask before it may have over 48 KiB in all.
  if (status.ok() && kernel.dynamic_shared_bytes > 0) {
    status = HLOKIT_CUDA_CALL(driver, cuFuncSetAttribute, function,
                              CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                              kernel.dynamic_shared_bytes);
  }
  if (status.ok()) return function;
  return absl::Status(status.code(), absl::StrCat(status.message(), " for '", kernel.name, "'"));
}

// Each run has a stream of its own, so the copies must be complete before any starts.
absl::Status UploadConstants(const CudaContext& context, DeviceProgram& program) {
  if (program.map.constant_bytes() == 0) return absl::OkStatus();
  HLOKIT_ASSIGN_OR_RETURN(program.constants, context.Allocate(program.map.constant_bytes()));
  HLOKIT_ASSIGN_OR_RETURN(const CudaHandle<CUstream> handle, context.CreateStream());
  CudaStream stream(context, program, /*workspace=*/0, /*pinned=*/{}, handle.get());
  std::vector<Allocation>& allocations = program.executable.allocations;
  for (int i = 0; i < std::ssize(allocations); ++i) {
    const std::vector<std::byte> constant = std::exchange(allocations[i].constant, {});
    if (constant.empty()) continue;
    HLOKIT_RETURN_IF_ERROR(stream.Write(
        {.allocation = i, .bytes = std::ssize(constant)},
        [&](std::span<std::byte> memory) { std::ranges::copy(constant, memory.begin()); }));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<DeviceProgram> DeviceProgram::Upload(const CudaContext& context,
                                                    Executable executable) {
  DeviceProgram program = {.executable = std::move(executable)};
  HLOKIT_ASSIGN_OR_RETURN(program.map, MemoryMap::Create(program.executable.allocations));
  for (const CodeUnit& unit : std::exchange(program.executable.units, {})) {
    HLOKIT_ASSIGN_OR_RETURN(program.modules.emplace_back(), context.LoadModule(unit));
  }
  for (const Kernel& kernel : program.executable.kernels) {
    HLOKIT_ASSIGN_OR_RETURN(
        program.functions.emplace_back(),
        FindFunction(context.driver(), program.modules[kernel.unit].get(), kernel));
  }
  HLOKIT_RETURN_IF_ERROR(UploadConstants(context, program));
  return program;
}

CudaStream::CudaStream(const CudaContext& context, const DeviceProgram& program,
                       CUdeviceptr workspace, const PinnedMemory& pinned, CUstream stream)
    : context_(context),
      driver_(context.driver()),
      program_(program),
      blocks_{program.constants.get(), workspace, pinned.address},
      pinned_(static_cast<std::byte*>(pinned.memory.get())),
      stream_(stream),
      transfers_(context, stream) {}

// After a failure, work may still be under way that uses memory which is about to be freed.
CudaStream::~CudaStream() { driver_.cuStreamSynchronize(stream_); }

absl::Status CudaStream::Write(const BufferSlice& slice,
                               absl::FunctionRef<void(std::span<std::byte>)> fill) {
  if (IsOnHost(slice)) {
    HLOKIT_RETURN_IF_ERROR(Wait());
    fill(OnHost(slice));
    return absl::OkStatus();
  }
  HLOKIT_RETURN_IF_ERROR(transfers_.AwaitBefore(slice, Access::kWrite));
  HLOKIT_ASSIGN_OR_RETURN(const std::span<std::byte> staging, Staging(slice.bytes));
  fill(staging);
  HLOKIT_RETURN_IF_ERROR(HLOKIT_CUDA_CALL(driver_, cuMemcpyHtoDAsync, Address(slice),
                                          staging.data(), slice.bytes, stream_));
  return Synchronize();
}

absl::Status CudaStream::Read(const BufferSlice& slice,
                              absl::FunctionRef<void(std::span<const std::byte>)> use) {
  HLOKIT_RETURN_IF_ERROR(transfers_.AwaitBefore(slice, Access::kRead));
  HLOKIT_ASSIGN_OR_RETURN(const std::span<std::byte> memory,
                          IsOnHost(slice) ? OnHost(slice) : Staging(slice.bytes));
  if (!IsOnHost(slice)) {
    HLOKIT_RETURN_IF_ERROR(NameLastLaunch(HLOKIT_CUDA_CALL(
        driver_, cuMemcpyDtoHAsync, memory.data(), Address(slice), slice.bytes, stream_)));
  }
  HLOKIT_RETURN_IF_ERROR(Synchronize());
  use(memory);
  return absl::OkStatus();
}

absl::Status CudaStream::Launch(const LaunchStep& launch) {
  addresses_.clear();
  parameters_.clear();
  for (const auto& [slice, access] : launch.arguments) {
    HLOKIT_RETURN_IF_ERROR(transfers_.AwaitBefore(slice, access));
    addresses_.push_back(Address(slice));
  }
  for (CUdeviceptr& address : addresses_) parameters_.push_back(&address);
  const Kernel& kernel = program_.executable.kernels[launch.kernel];
  const auto [grid_x, grid_y, grid_z] = kernel.grid();
  const auto [block_x, block_y, block_z] = kernel.block();
  last_launch_ = &launch;
  return NameLastLaunch(HLOKIT_CUDA_CALL(driver_, cuLaunchKernel, program_.functions[launch.kernel],
                                         grid_x, grid_y, grid_z, block_x, block_y, block_z,
                                         kernel.dynamic_shared_bytes, stream_, parameters_.data(),
                                         /*extra=*/nullptr));
}

absl::Status CudaStream::Copy(const BufferSlice& from, const BufferSlice& to) {
  if (IsOnHost(from) || IsOnHost(to)) {
    return transfers_.Start({from, to}, Address(from), Address(to));
  }
  HLOKIT_RETURN_IF_ERROR(transfers_.AwaitBefore(from, Access::kRead));
  HLOKIT_RETURN_IF_ERROR(transfers_.AwaitBefore(to, Access::kWrite));
  return HLOKIT_CUDA_CALL(driver_, cuMemcpyDtoDAsync, Address(to), Address(from), to.bytes,
                          stream_);
}

absl::Status CudaStream::Zero(const BufferSlice& slice) {
  HLOKIT_RETURN_IF_ERROR(transfers_.AwaitBefore(slice, Access::kWrite));
  return HLOKIT_CUDA_CALL(driver_, cuMemsetD8Async, Address(slice), 0, slice.bytes, stream_);
}

absl::Status CudaStream::Wait() {
  HLOKIT_RETURN_IF_ERROR(transfers_.AwaitAll());
  return Synchronize();
}

absl::Status CudaStream::Repeatable(const Step& first, absl::FunctionRef<absl::Status()> issue) {
  if (program_.map.host_bytes() > 0) return issue();
  const auto [found, is_new] = graphs_.try_emplace(&first);
  if (is_new) return issue();
  Graph& graph = found->second;
  if (graph.handle.get() == nullptr) {
    HLOKIT_ASSIGN_OR_RETURN(graph.handle, context_.Capture(stream_, issue));
    graph.last_launch = last_launch_;
  }
  last_launch_ = graph.last_launch;
  return NameLastLaunch(HLOKIT_CUDA_CALL(driver_, cuGraphLaunch, graph.handle.get(), stream_));
}

absl::StatusOr<absl::Duration> CudaStream::Time(absl::FunctionRef<absl::Status()> issue) {
  HLOKIT_ASSIGN_OR_RETURN(const CudaHandle<CUevent> start, context_.CreateEvent(CU_EVENT_DEFAULT));
  HLOKIT_ASSIGN_OR_RETURN(const CudaHandle<CUevent> end, context_.CreateEvent(CU_EVENT_DEFAULT));
  HLOKIT_RETURN_IF_ERROR(HLOKIT_CUDA_CALL(driver_, cuEventRecord, start.get(), stream_));
  HLOKIT_RETURN_IF_ERROR(issue());
  HLOKIT_RETURN_IF_ERROR(transfers_.AwaitAll());
  HLOKIT_RETURN_IF_ERROR(HLOKIT_CUDA_CALL(driver_, cuEventRecord, end.get(), stream_));
  HLOKIT_RETURN_IF_ERROR(Synchronize());
  float milliseconds = 0;
  HLOKIT_RETURN_IF_ERROR(
      HLOKIT_CUDA_CALL(driver_, cuEventElapsedTime, &milliseconds, start.get(), end.get()));
  return absl::Milliseconds(milliseconds);
}

// Each copy through it ends with a wait, so it is never in use here.
absl::StatusOr<std::span<std::byte>> CudaStream::Staging(int64_t bytes) {
  if (bytes > staging_bytes_) {
    HLOKIT_ASSIGN_OR_RETURN(staging_, context_.AllocatePinned(bytes));
    staging_bytes_ = bytes;
  }
  return std::span(static_cast<std::byte*>(staging_.memory.get()), bytes);
}

CUdeviceptr CudaStream::Address(const BufferSlice& slice) const {
  return program_.map.Locate(slice, blocks_);
}

bool CudaStream::IsOnHost(const BufferSlice& slice) const {
  return program_.executable.allocations[slice.allocation].on_host;
}

std::span<std::byte> CudaStream::OnHost(const BufferSlice& slice) const {
  return std::span(program_.map.Locate<std::byte*>(slice, {.host = pinned_}), slice.bytes);
}

// With the kernels' stream alone.
absl::Status CudaStream::Synchronize() const {
  return NameLastLaunch(HLOKIT_CUDA_CALL(driver_, cuStreamSynchronize, stream_));
}

// A kernel's fault surfaces in some later call, so all that is known is how far the run got.
absl::Status CudaStream::NameLastLaunch(absl::Status status) const {
  if (status.ok() || last_launch_ == nullptr) return status;
  return {status.code(), absl::StrCat(status.message(), ", at or before kernel '",
                                      program_.executable.kernels[last_launch_->kernel].name,
                                      "' for '", last_launch_->label, "'")};
}

}  // namespace hlokit
