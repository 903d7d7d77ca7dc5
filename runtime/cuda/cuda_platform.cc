#include "runtime/cuda/cuda_platform.h"

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/cuda/context.h"
#include "runtime/cuda/driver.h"
#include "runtime/cuda/pinned_pool.h"
#include "runtime/cuda/transfers.h"
#include "runtime/memory_map.h"
#include "runtime/run_steps.h"
#include "runtime/stream.h"
#include "runtime/verify_executable.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

// An executable's code and constants on the device.
struct DeviceProgram {
  std::vector<CudaHandle<CUmodule>> modules;
  // By index in Executable::kernels.
  std::vector<CUfunction> functions;
  CudaHandle<CUdeviceptr> constants;
};

class CudaStream final : public Stream {
 public:
  CudaStream(const CudaContext& context, const Executable& executable, const MemoryMap& map,
             const DeviceProgram& program, CUdeviceptr workspace, const PinnedMemory& pinned,
             CudaHandle<CUstream> stream)
      : driver_(context.driver()),
        executable_(executable),
        map_(map),
        program_(program),
        blocks_{program.constants.get(), workspace, pinned.address},
        pinned_(static_cast<std::byte*>(pinned.memory.get())),
        stream_(std::move(stream)),
        transfers_(context, stream_.get()) {}

  // After a failure, work may still be under way that uses memory which is about to be freed.
  ~CudaStream() override { driver_.cuStreamSynchronize(stream_.get()); }

  absl::Status Write(const BufferSlice& slice,
                     absl::FunctionRef<void(std::span<std::byte>)> fill) override {
    if (IsOnHost(slice)) {
      HLOKIT_RETURN_IF_ERROR(Wait());
      fill(OnHost(slice));
      return absl::OkStatus();
    }
    HLOKIT_RETURN_IF_ERROR(transfers_.AwaitBefore(slice, Access::kWrite));
    staging_.resize(slice.bytes);
    fill(staging_);
    HLOKIT_RETURN_IF_ERROR(HLOKIT_CUDA_CALL(driver_, cuMemcpyHtoDAsync, Address(slice),
                                            staging_.data(), slice.bytes, stream_.get()));
    return Synchronize();
  }

  absl::Status Read(const BufferSlice& slice,
                    absl::FunctionRef<void(std::span<const std::byte>)> use) override {
    HLOKIT_RETURN_IF_ERROR(transfers_.AwaitBefore(slice, Access::kRead));
    if (!IsOnHost(slice)) {
      staging_.resize(slice.bytes);
      HLOKIT_RETURN_IF_ERROR(
          NameLastLaunch(HLOKIT_CUDA_CALL(driver_, cuMemcpyDtoHAsync, staging_.data(),
                                          Address(slice), slice.bytes, stream_.get())));
    }
    HLOKIT_RETURN_IF_ERROR(Synchronize());
    use(IsOnHost(slice) ? OnHost(slice) : staging_);
    return absl::OkStatus();
  }

  absl::Status Launch(const LaunchStep& launch) override {
    addresses_.clear();
    parameters_.clear();
    for (const auto& [slice, access] : launch.arguments) {
      HLOKIT_RETURN_IF_ERROR(transfers_.AwaitBefore(slice, access));
      addresses_.push_back(Address(slice));
    }
    for (CUdeviceptr& address : addresses_) parameters_.push_back(&address);
    const Kernel& kernel = executable_.kernels[launch.kernel];
    last_launch_ = &launch;
    return NameLastLaunch(HLOKIT_CUDA_CALL(
        driver_, cuLaunchKernel, program_.functions[launch.kernel], kernel.blocks[0],
        kernel.blocks[1], 1, kernel.threads_per_block, 1, 1, /*sharedMemBytes=*/0, stream_.get(),
        parameters_.data(), /*extra=*/nullptr));
  }

  absl::Status Copy(const BufferSlice& from, const BufferSlice& to) override {
    if (IsOnHost(from) || IsOnHost(to)) {
      return transfers_.Start({from, to}, Address(from), Address(to));
    }
    HLOKIT_RETURN_IF_ERROR(transfers_.AwaitBefore(from, Access::kRead));
    HLOKIT_RETURN_IF_ERROR(transfers_.AwaitBefore(to, Access::kWrite));
    return HLOKIT_CUDA_CALL(driver_, cuMemcpyDtoDAsync, Address(to), Address(from), to.bytes,
                            stream_.get());
  }

  absl::Status Zero(const BufferSlice& slice) override {
    HLOKIT_RETURN_IF_ERROR(transfers_.AwaitBefore(slice, Access::kWrite));
    return HLOKIT_CUDA_CALL(driver_, cuMemsetD8Async, Address(slice), 0, slice.bytes,
                            stream_.get());
  }

  absl::Status Wait() override {
    HLOKIT_RETURN_IF_ERROR(transfers_.AwaitAll());
    return Synchronize();
  }

 private:
  CUdeviceptr Address(const BufferSlice& slice) const { return map_.Locate(slice, blocks_); }

  bool IsOnHost(const BufferSlice& slice) const {
    return executable_.allocations[slice.allocation].on_host;
  }

  std::span<std::byte> OnHost(const BufferSlice& slice) const {
    return std::span(map_.Locate<std::byte*>(slice, {.host = pinned_}), slice.bytes);
  }

  // With the kernels' stream alone.
  absl::Status Synchronize() const {
    return NameLastLaunch(HLOKIT_CUDA_CALL(driver_, cuStreamSynchronize, stream_.get()));
  }

  // A kernel's fault surfaces in some later call, so all that is known is how far the run got.
  absl::Status NameLastLaunch(absl::Status status) const {
    if (status.ok() || last_launch_ == nullptr) return status;
    return {status.code(), absl::StrCat(status.message(), ", at or before kernel '",
                                        executable_.kernels[last_launch_->kernel].name, "' for '",
                                        last_launch_->label, "'")};
  }

  const CudaDriver& driver_;
  const Executable& executable_;
  const MemoryMap& map_;
  const DeviceProgram& program_;
  MemoryBlocks<CUdeviceptr> blocks_;
  std::byte* pinned_;
  CudaHandle<CUstream> stream_;
  Transfers transfers_;
  const LaunchStep* last_launch_ = nullptr;
  std::vector<std::byte> staging_;
  std::vector<CUdeviceptr> addresses_;
  std::vector<void*> parameters_;
};

class CudaExecutable final : public LoadedExecutable {
 public:
  CudaExecutable(std::shared_ptr<const CudaContext> context, Executable executable, MemoryMap map,
                 LoopLimit loop_limit)
      : context_(std::move(context)),
        executable_(std::move(executable)),
        map_(std::move(map)),
        loop_limit_(loop_limit),
        pinned_pool_(map_.host_bytes()) {}

  // If the context cannot be entered, the handles are still given back, on the chance that it
  // works.
  ~CudaExecutable() override {
    const auto unload = [&] {
      program_ = {};
      pinned_pool_.Clear();
      return absl::OkStatus();
    };
    context_->Enter(unload).IgnoreError();
  }

  absl::Status Upload() {
    return context_->Enter([&]() -> absl::Status {
      HLOKIT_RETURN_IF_ERROR(UploadCode());
      return UploadConstants();
    });
  }

  absl::StatusOr<std::vector<Literal>> Run(std::span<const Literal> arguments) const override {
    std::vector<Literal> results;
    const auto run = [&](const PinnedMemory& pinned) -> absl::Status {
      HLOKIT_ASSIGN_OR_RETURN(const auto workspace, context_->Allocate(map_.workspace_bytes()));
      HLOKIT_ASSIGN_OR_RETURN(CudaHandle<CUstream> handle, context_->CreateStream());
      CudaStream stream(*context_, executable_, map_, program_, workspace.get(), pinned,
                        std::move(handle));
      HLOKIT_ASSIGN_OR_RETURN(results, RunSteps(executable_, arguments, stream, loop_limit_));
      return absl::OkStatus();
    };
    HLOKIT_RETURN_IF_ERROR(context_->Enter([&] { return pinned_pool_.Lend(*context_, run); }));
    return results;
  }

 private:
  absl::Status UploadCode() {
    for (const CodeUnit& unit : std::exchange(executable_.units, {})) {
      HLOKIT_ASSIGN_OR_RETURN(program_.modules.emplace_back(), context_->LoadModule(unit));
    }
    for (const Kernel& kernel : executable_.kernels) {
      const absl::Status status = HLOKIT_CUDA_CALL(
          context_->driver(), cuModuleGetFunction, &program_.functions.emplace_back(),
          program_.modules[kernel.unit].get(), kernel.name.c_str());
      if (!status.ok()) {
        return {status.code(), absl::StrCat(status.message(), " for '", kernel.name, "'")};
      }
    }
    return absl::OkStatus();
  }

  // Each run has a stream of its own, so the copies must be complete before any starts.
  absl::Status UploadConstants() {
    if (map_.constant_bytes() == 0) return absl::OkStatus();
    HLOKIT_ASSIGN_OR_RETURN(program_.constants, context_->Allocate(map_.constant_bytes()));
    HLOKIT_ASSIGN_OR_RETURN(CudaHandle<CUstream> handle, context_->CreateStream());
    CudaStream stream(*context_, executable_, map_, program_, /*workspace=*/0, /*pinned=*/{},
                      std::move(handle));
    for (int i = 0; i < std::ssize(executable_.allocations); ++i) {
      const std::vector<std::byte> constant =
          std::exchange(executable_.allocations[i].constant, {});
      if (constant.empty()) continue;
      HLOKIT_RETURN_IF_ERROR(stream.Write(
          {.allocation = i, .bytes = std::ssize(constant)},
          [&](std::span<std::byte> memory) { std::ranges::copy(constant, memory.begin()); }));
    }
    return absl::OkStatus();
  }

  std::shared_ptr<const CudaContext> context_;
  Executable executable_;
  MemoryMap map_;
  LoopLimit loop_limit_;
  DeviceProgram program_;
  mutable PinnedPool pinned_pool_;
};

class DriverPlatform final : public CudaPlatform {
 public:
  DriverPlatform(std::shared_ptr<const CudaContext> context, LoopLimit loop_limit)
      : context_(std::move(context)), loop_limit_(loop_limit) {}

  std::string_view name() const override { return "CUDA"; }
  GpuArch arch() const override { return context_->arch(); }

  absl::StatusOr<std::unique_ptr<LoadedExecutable>> Load(Executable executable) const override {
    HLOKIT_RETURN_IF_ERROR(VerifyExecutable(executable));
    if (executable.arch.sm > arch().sm) {
      return absl::UnavailableError(absl::StrCat("code for sm_", executable.arch.sm,
                                                 " cannot run on this device: use --arch=sm_",
                                                 arch().sm));
    }
    HLOKIT_ASSIGN_OR_RETURN(MemoryMap map, MemoryMap::Create(executable.allocations));
    auto loaded = std::make_unique<CudaExecutable>(context_, std::move(executable), std::move(map),
                                                   loop_limit_);
    HLOKIT_RETURN_IF_ERROR(loaded->Upload());
    return loaded;
  }

 private:
  std::shared_ptr<const CudaContext> context_;
  LoopLimit loop_limit_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<CudaPlatform>> OpenCudaPlatform(const CudaOptions& options) {
  auto context = CudaContext::Open(options.driver_library, options.device);
  if (context.ok()) {
    return std::make_unique<DriverPlatform>(*std::move(context), options.loop_limit);
  }
  if (absl::IsResourceExhausted(context.status())) return context.status();
  return absl::UnavailableError(
      absl::StrCat(context.status().message(),
                   "; use --platform=Host to run the GPU code on the CPU, or --compile_only"));
}

}  // namespace hlokit
