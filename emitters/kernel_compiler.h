#ifndef HLOKIT_EMITTERS_KERNEL_COMPILER_H_
#define HLOKIT_EMITTERS_KERNEL_COMPILER_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/executable.h"
#include "support/stopwatch.h"
#include "support/trace.h"
#include "xla_passes/kernel_ir/kernel_plan.h"

namespace hlokit {

struct NamedKernel {
  // Letters, digits and underscores, starting with a letter; unique in the unit.
  std::string name;
  const KernelPlan* plan = nullptr;
};

// Compilation stops after the last stage that something here asks for.
struct KernelCompileOptions {
  GpuArch arch;
  bool mlir_text = false;
  bool llvm_text = false;
  // Implies `ptx`, which is what Host runs.
  bool bitcode = false;
  bool ptx = false;
  // Implies `ptx`.
  bool cubin = false;
  // Runs the MLIR and LLVM verifiers, which only a fault of ours can trip.
  bool verify = false;
  // Records the line of HLO behind each instruction, for profilers. The kernel cache is then not
  // used.
  bool line_info = false;
};

struct CompiledKernels {
  CodeUnit unit;
  std::string mlir_text;
  std::string llvm_text;
  // Of `mlir`, `llvm`, `ptx` and `cubin`, as far as they ran.
  std::vector<StageTime> times;
};

// OK for the targets we compile for; otherwise InvalidArgument, listing them.
absl::Status CheckArch(GpuArch arch);

// The newest target that is no newer than `gpu`, whose driver can then assemble the PTX. A GPU that
// is older than all targets gets its own, which CheckArch refuses.
GpuArch TargetFor(GpuArch gpu);

// Takes kernels through MLIR, LLVM and PTX to one cubin. Thread-safe; same input, same bytes.
absl::StatusOr<CompiledKernels> CompileKernels(std::span<const NamedKernel> kernels,
                                               const KernelCompileOptions& options,
                                               Trace* trace = nullptr);

}  // namespace hlokit

#endif  // HLOKIT_EMITTERS_KERNEL_COMPILER_H_
