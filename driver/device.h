#ifndef HLOKIT_DRIVER_DEVICE_H_
#define HLOKIT_DRIVER_DEVICE_H_

#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "emitters/compile/compile.h"
#include "hlo/eval/interpreter.h"
#include "hlo/ir/module.h"
#include "runtime/cuda/cuda_platform.h"
#include "runtime/host/host_platform.h"
#include "runtime/platform.h"

namespace hlokit {

enum class DeviceKind : uint8_t { kCuda, kHost, kInterpreter };

// As --platform spells it.
std::string_view DeviceName(DeviceKind kind);

struct DeviceOptions {
  HostOptions host;
  CudaOptions cuda;
  InterpretOptions interpreter;
};

// Compile once, run many times:
//
//   HLOKIT_ASSIGN_OR_RETURN(Device device, Device::Open(DeviceKind::kHost));
//   HLOKIT_ASSIGN_OR_RETURN(auto program, device.Load(*module));
//   HLOKIT_ASSIGN_OR_RETURN(std::vector<Literal> results, program->Run(arguments));
//
// Several threads may load and run at once. What is loaded outlives the device and the module.
class Device {
 public:
  // Unavailable if `kind` is kCuda and there is no GPU.
  static absl::StatusOr<Device> Open(DeviceKind kind, const DeviceOptions& options = {});

  DeviceKind kind() const { return kind_; }
  // The newest target whose PTX the GPU runs, and otherwise the default.
  GpuArch arch() const { return arch_; }

  // Compiles for arch() with the default options. Needs: a verified module.
  absl::StatusOr<std::unique_ptr<LoadedExecutable>> Load(const Module& module) const;
  // The options need not ask for any form of the kernels. The interpreter ignores them.
  absl::StatusOr<std::unique_ptr<LoadedExecutable>> Load(const Module& module,
                                                         CompileOptions options) const;
  // The second half of that, for a caller who wants to see the Compilation.
  // Needs: no interpreter; compiled with AskForCode(kind(), ...).
  absl::StatusOr<std::unique_ptr<LoadedExecutable>> Load(Executable executable) const;

 private:
  Device(DeviceKind kind, GpuArch arch, std::shared_ptr<const Platform> platform);

  DeviceKind kind_;
  GpuArch arch_;
  // Null for the interpreter.
  std::shared_ptr<const Platform> platform_;
  InterpretOptions interpreter_;
};

// Asks for the one form of the kernels that `kind` runs.
void AskForCode(DeviceKind kind, CompileOptions& options);

}  // namespace hlokit

#endif  // HLOKIT_DRIVER_DEVICE_H_
