#include "runtime/cuda/cuda_platform.h"

#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "runtime/cuda/context.h"
#include "runtime/cuda/cuda_stream.h"
#include "runtime/run_steps.h"
#include "runtime/stream_workspace.h"
#include "runtime/verify_executable.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

// All that a run needs of its own.
class CudaWorkspace final : public StreamWorkspace {
 public:
  CudaWorkspace(const CudaContext& context, const DeviceProgram& program, LoopLimit loop_limit)
      : StreamWorkspace(program.executable, loop_limit), context_(context), program_(program) {}

  // If the context cannot be entered, the handles are still given back, on the chance that it
  // works.
  ~CudaWorkspace() override {
    const auto release = [&] {
      resources_.reset();
      return absl::OkStatus();
    };
    if (resources_ != nullptr) context_.Enter(release).IgnoreError();
  }

  // The first call allocates.
  absl::Status WithStream(absl::FunctionRef<absl::Status(Stream&)> work) override {
    return context_.Enter([&]() -> absl::Status {
      if (resources_ == nullptr) HLOKIT_RETURN_IF_ERROR(Allocate());
      return work(*resources_->stream);
    });
  }

 private:
  struct Resources {
    PinnedMemory pinned;
    CudaHandle<CUdeviceptr> memory;
    CudaHandle<CUstream> handle;
    std::unique_ptr<CudaStream> stream;
  };

  absl::Status Allocate() {
    auto own = std::make_unique<Resources>();
    if (program_.map.host_bytes() > 0) {
      HLOKIT_ASSIGN_OR_RETURN(own->pinned, context_.AllocatePinned(program_.map.host_bytes()));
    }
    HLOKIT_ASSIGN_OR_RETURN(own->memory, context_.Allocate(program_.map.workspace_bytes()));
    HLOKIT_ASSIGN_OR_RETURN(own->handle, context_.CreateStream());
    own->stream = std::make_unique<CudaStream>(context_, program_, own->memory.get(), own->pinned,
                                               own->handle.get());
    resources_ = std::move(own);
    return absl::OkStatus();
  }

  const CudaContext& context_;
  const DeviceProgram& program_;
  std::unique_ptr<Resources> resources_;
};

class CudaExecutable final : public LoadedExecutable {
 public:
  CudaExecutable(std::shared_ptr<const CudaContext> context, DeviceProgram program,
                 LoopLimit loop_limit)
      : context_(std::move(context)), program_(std::move(program)), loop_limit_(loop_limit) {}

  ~CudaExecutable() override {
    idle_.clear();
    const auto unload = [&] {
      program_ = {};
      return absl::OkStatus();
    };
    context_->Enter(unload).IgnoreError();
  }

  // A workspace whose run has failed is not used again.
  absl::StatusOr<std::vector<Literal>> Run(std::span<const Literal> arguments) const override {
    std::unique_ptr<CudaWorkspace> workspace = TakeWorkspace();
    std::vector<Literal> results;
    HLOKIT_RETURN_IF_ERROR(workspace->WithStream([&](Stream& stream) -> absl::Status {
      HLOKIT_ASSIGN_OR_RETURN(results,
                              RunSteps(program_.executable, arguments, stream, loop_limit_));
      return absl::OkStatus();
    }));
    const absl::MutexLock lock(mutex_);
    idle_.push_back(std::move(workspace));
    return results;
  }

  absl::StatusOr<std::unique_ptr<Workspace>> NewWorkspace() const override {
    return TakeWorkspace();
  }

 private:
  std::unique_ptr<CudaWorkspace> TakeWorkspace() const {
    const absl::MutexLock lock(mutex_);
    if (idle_.empty()) return std::make_unique<CudaWorkspace>(*context_, program_, loop_limit_);
    std::unique_ptr<CudaWorkspace> workspace = std::move(idle_.back());
    idle_.pop_back();
    return workspace;
  }

  std::shared_ptr<const CudaContext> context_;
  DeviceProgram program_;
  LoopLimit loop_limit_;
  // The pool. It has as many workspaces as runs have ever been under way at once.
  mutable absl::Mutex mutex_;
  mutable std::vector<std::unique_ptr<CudaWorkspace>> idle_;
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
    std::unique_ptr<LoadedExecutable> loaded;
    HLOKIT_RETURN_IF_ERROR(context_->Enter([&]() -> absl::Status {
      HLOKIT_ASSIGN_OR_RETURN(DeviceProgram program,
                              DeviceProgram::Upload(*context_, std::move(executable)));
      loaded = std::make_unique<CudaExecutable>(context_, std::move(program), loop_limit_);
      return absl::OkStatus();
    }));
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
