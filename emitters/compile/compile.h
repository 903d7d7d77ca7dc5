#ifndef HLOKIT_EMITTERS_COMPILE_COMPILE_H_
#define HLOKIT_EMITTERS_COMPILE_COMPILE_H_

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "emitters/cache/kernel_cache.h"
#include "emitters/kernel_compiler.h"
#include "hlo/ir/module.h"
#include "runtime/executable.h"
#include "support/dumper.h"
#include "support/stopwatch.h"
#include "support/trace.h"
#include "xla_passes/pipeline.h"
#include "xla_passes/program/buffer_assignment.h"
#include "xla_passes/program/program.h"

namespace hlokit {

struct CompileOptions {
  PassSelection pipeline;
  PassOptions passes;
  // The target, and the forms of the kernels that are wanted. If none is, no kernel is emitted.
  KernelCompileOptions kernels;
  // If false, the executable gets our own code but no steps and no constants, and calls to vendors'
  // libraries and to the runtime are left as they are.
  bool runnable = true;
  // Puts all kernels in one unit, which only one thread can compile.
  bool single_unit = false;
  // The most threads at work; 0 is one for each core.
  int jobs = 0;
  // If not empty, compiled kernels are kept there and taken from there. Unless `single_unit`, each
  // kernel is then a unit of its own, and is named after its contents.
  std::string kernel_cache_dir;
  Dumper dumper;
  // Gets an event for each stage, pass, fusion, unit and kernel, unless it is null.
  Trace* trace = nullptr;
  // Where long work shows its progress, if anywhere.
  std::FILE* terminal = nullptr;
};

struct Compilation {
  // After the HLO passes. The program points into it.
  std::unique_ptr<Module> module;
  PipelineLog passes;
  Program program;
  BufferAssignment buffers;
  // Refers to none of the above.
  Executable executable;
  // How many launch steps each of its kernels serves.
  std::vector<int64_t> launch_counts;
  // Of all units, if asked for.
  std::string mlir_text;
  std::string llvm_text;
  KernelCacheUse cache;
  // Wall time. That of the stages from MLIR on is summed over units, which may overlap.
  std::vector<StageTime> times;
};

// Takes a module through the HLO passes, planning and buffer assignment to kernels.
//
// Needs:      a verified module.
// Guarantees: equal kernels are compiled once; the same bytes for any number of jobs. Thread-safe.
// Errors:     InvalidArgument for an unknown target; Unimplemented, listing every op that cannot be
//             compiled; ResourceExhausted past the memory limit or one of ours.
absl::StatusOr<Compilation> Compile(std::unique_ptr<Module> module, const CompileOptions& options);

// The first stage of Compile alone, which works on ops that cannot be compiled too.
absl::StatusOr<PipelineLog> RunHloPipeline(Module& module, const CompileOptions& options);

// What `hlo-opt --stage=plan` prints: each plan of the program.
std::string PrintPlans(const Program& program, const PlanOptions& options);

}  // namespace hlokit

#endif  // HLOKIT_EMITTERS_COMPILE_COMPILE_H_
