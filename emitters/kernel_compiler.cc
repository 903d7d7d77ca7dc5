#include "emitters/kernel_compiler.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "emitters/backend/assembler.h"
#include "emitters/backend/nvptx.h"
#include "emitters/ir/builder.h"
#include "emitters/kernels/kernel_emitter.h"
#include "support/status_macros.h"

namespace hlokit {

absl::Status CheckArch(GpuArch arch) {
  if (PtxVersionFor(arch.sm) != 0) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("cannot compile for sm_", arch.sm, "; the targets are ", TargetList()));
}

absl::StatusOr<CompiledKernels> CompileKernels(std::span<const NamedKernel> kernels,
                                               const KernelCompileOptions& options) {
  HLOKIT_RETURN_IF_ERROR(CheckArch(options.arch));
  CompiledKernels compiled;
  absl::Time start = absl::Now();
  const auto lap = [&] {
    const absl::Time before = std::exchange(start, absl::Now());
    return start - before;
  };

  Builder builder(options.arch.sm);
  for (const NamedKernel& kernel : kernels) EmitKernel(builder, kernel.name, *kernel.plan);
  if (options.verify) HLOKIT_RETURN_IF_ERROR(builder.Verify());
  if (options.mlir_text) compiled.mlir_text = builder.Print();
  compiled.mlir_time = lap();
  if (!options.llvm_text && !options.bitcode && !options.ptx && !options.cubin) return compiled;

  HLOKIT_ASSIGN_OR_RETURN(NvptxModule module, NvptxModule::From(builder));
  if (options.verify) HLOKIT_RETURN_IF_ERROR(module.Verify());
  if (options.llvm_text) compiled.llvm_text = module.Print();
  if (options.bitcode) compiled.unit.bitcode = module.Bitcode();
  compiled.llvm_time = lap();
  if (!options.ptx && !options.cubin) return compiled;

  HLOKIT_ASSIGN_OR_RETURN(compiled.unit.ptx, std::move(module).ToPtx());
  compiled.ptx_time = lap();
  if (!options.cubin) return compiled;

  HLOKIT_ASSIGN_OR_RETURN(compiled.unit.cubin, Assemble(compiled.unit.ptx, options.arch.sm));
  compiled.cubin_time = lap();
  return compiled;
}

}  // namespace hlokit
