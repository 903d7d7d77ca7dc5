#include "emitters/kernel_compiler.h"

#include <optional>
#include <utility>

#include "emitters/backend/assembler.h"
#include "emitters/backend/nvptx.h"
#include "emitters/ir/builder.h"
#include "emitters/kernels/kernel_emitter.h"
#include "support/status_macros.h"

namespace hlokit {

absl::Status CheckArch(GpuArch arch) {
  if (PtxVersionFor(arch.sm) != 0) return absl::OkStatus();
  return Invalid("cannot compile for sm_", arch.sm, "; the targets are ", TargetList());
}

GpuArch TargetFor(GpuArch gpu) {
  for (int sm = gpu.sm; sm > 0; --sm) {
    if (PtxVersionFor(sm) != 0) return {sm};
  }
  return gpu;
}

absl::StatusOr<CompiledKernels> CompileKernels(std::span<const NamedKernel> kernels,
                                               const KernelCompileOptions& options, Trace* trace) {
  HLOKIT_RETURN_IF_ERROR(CheckArch(options.arch));
  CompiledKernels compiled;
  StageTimer timer;
  std::optional<TraceSpan> stage;

  stage.emplace(trace, "stage", "mlir");
  Builder builder(options.arch.sm, options.line_info);
  for (const NamedKernel& kernel : kernels) {
    const TraceSpan span(trace, "kernel", kernel.name);
    EmitKernel(builder, kernel.name, *kernel.plan);
  }
  if (options.verify) HLOKIT_RETURN_IF_ERROR(builder.Verify());
  if (options.mlir_text) compiled.mlir_text = builder.Print();
  compiled.times.push_back(timer.Finish("mlir"));
  const bool needs_ptx = options.bitcode || options.ptx || options.cubin;
  if (!options.llvm_text && !needs_ptx) return compiled;

  stage.emplace(trace, "stage", "llvm");
  HLOKIT_ASSIGN_OR_RETURN(NvptxModule module, NvptxModule::From(builder));
  if (options.verify) HLOKIT_RETURN_IF_ERROR(module.Verify());
  if (options.llvm_text) compiled.llvm_text = module.Print();
  if (options.bitcode) compiled.unit.bitcode = module.Bitcode();
  compiled.times.push_back(timer.Finish("llvm"));
  if (!needs_ptx) return compiled;

  stage.emplace(trace, "stage", "ptx");
  HLOKIT_ASSIGN_OR_RETURN(compiled.unit.ptx, std::move(module).ToPtx());
  compiled.times.push_back(timer.Finish("ptx"));
  if (!options.cubin) return compiled;

  stage.emplace(trace, "stage", "cubin");
  HLOKIT_ASSIGN_OR_RETURN(compiled.unit.cubin,
                          Assemble(compiled.unit.ptx, options.arch.sm, options.line_info));
  compiled.times.push_back(timer.Finish("cubin"));
  return compiled;
}

}  // namespace hlokit
