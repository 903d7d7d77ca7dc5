#include "driver/device.h"

#include <span>
#include <utility>
#include <vector>

#include "support/check.h"
#include "support/status_macros.h"
#include "xla_passes/pipeline.h"

namespace hlokit {
namespace {

class InterpretedModule : public LoadedExecutable {
 public:
  InterpretedModule(std::unique_ptr<Module> module, const InterpretOptions& options)
      : module_(std::move(module)), options_(options) {}

  absl::StatusOr<std::vector<Literal>> Run(std::span<const Literal> arguments) const override {
    return Interpret(*module_, arguments, options_);
  }

 private:
  std::unique_ptr<Module> module_;
  InterpretOptions options_;
};

}  // namespace

std::string_view DeviceName(DeviceKind kind) {
  constexpr std::string_view kNames[] = {"CUDA", "Host", "Interpreter"};
  return kNames[static_cast<int>(kind)];
}

Device::Device(DeviceKind kind, GpuArch arch, std::shared_ptr<const Platform> platform)
    : kind_(kind), arch_(arch), platform_(std::move(platform)) {}

absl::StatusOr<Device> Device::Open(DeviceKind kind, const DeviceOptions& options) {
  if (kind == DeviceKind::kInterpreter) {
    Device device(kind, GpuArch(), nullptr);
    device.interpreter_ = options.interpreter;
    return device;
  }
  if (kind == DeviceKind::kHost) return Device(kind, GpuArch(), MakeHostPlatform(options.host));
  HLOKIT_ASSIGN_OR_RETURN(std::unique_ptr<CudaPlatform> cuda, OpenCudaPlatform(options.cuda));
  const GpuArch arch = TargetFor(cuda->arch());
  return Device(kind, arch, std::move(cuda));
}

absl::StatusOr<std::unique_ptr<LoadedExecutable>> Device::Load(const Module& module) const {
  return Load(module, {.kernels = {.arch = arch_}});
}

absl::StatusOr<std::unique_ptr<LoadedExecutable>> Device::Load(const Module& module,
                                                               CompileOptions options) const {
  if (kind_ == DeviceKind::kInterpreter) {
    // The interpreter knows wrappers and library calls only by the HLO that they stand for.
    std::unique_ptr<Module> plain = module.Clone();
    HLOKIT_ASSIGN_OR_RETURN(const auto passes, PassesNamed({{"expand-library-calls"}}));
    HLOKIT_RETURN_IF_ERROR(RunPasses(*plain, passes, {}).status());
    return std::make_unique<InterpretedModule>(std::move(plain), interpreter_);
  }
  AskForCode(kind_, options);
  HLOKIT_ASSIGN_OR_RETURN(Compilation compilation, Compile(module.Clone(), options));
  return Load(std::move(compilation.executable));
}

absl::StatusOr<std::unique_ptr<LoadedExecutable>> Device::Load(Executable executable) const {
  HLOKIT_CHECK(platform_ != nullptr, "the interpreter runs modules, not executables");
  return platform_->Load(std::move(executable));
}

void AskForCode(DeviceKind kind, CompileOptions& options) {
  options.runnable = true;
  options.kernels.cubin = kind == DeviceKind::kCuda;
  options.kernels.ptx |= kind == DeviceKind::kHost;
}

}  // namespace hlokit
