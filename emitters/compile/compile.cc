#include "emitters/compile/compile.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "emitters/compile/executable_steps.h"
#include "emitters/compile/foreign_kernels.h"
#include "emitters/compile/kernel_set.h"
#include "hlo/text/printer.h"
#include "support/parallel.h"
#include "support/progress.h"
#include "support/status_macros.h"
#include "xla_passes/common/bare_fusion.h"
#include "xla_passes/kernel_ir/printer.h"
#include "xla_passes/program/lowering.h"

namespace hlokit {
namespace {

int JobsOf(const CompileOptions& options) {
  return options.jobs > 0 ? options.jobs : AvailableCores();
}

absl::Status RunHloPasses(const CompileOptions& options, Compilation& compilation) {
  CompileOptions complete = options;
  if (options.runnable) complete.pipeline.requested.emplace_back("expand-library-calls");
  HLOKIT_ASSIGN_OR_RETURN(compilation.passes, RunHloPipeline(*compilation.module, complete));
  return absl::OkStatus();
}

absl::Status Plan(const CompileOptions& options, Compilation& compilation) {
  PlanOptions plan = options.passes.plan;
  plan.target.sm = options.kernels.arch.sm;
  const auto lower = [&] {
    return LowerToProgram(*compilation.module, {.plan = plan,
                                                .allow_library_calls = !options.runnable,
                                                .jobs = JobsOf(options),
                                                .terminal = options.terminal,
                                                .trace = options.trace});
  };
  HLOKIT_ASSIGN_OR_RETURN(compilation.program, lower());
  if (const std::optional<int64_t> limit = options.passes.memory_limit;
      limit && plan.cuts_for_speed) {
    HLOKIT_ASSIGN_OR_RETURN(const BufferAssignment buffers, AssignBuffers(compilation.program));
    if (buffers.temp_bytes() > *limit) {
      plan.cuts_for_speed = false;
      HLOKIT_ASSIGN_OR_RETURN(compilation.program, lower());
    }
  }
  HLOKIT_RETURN_IF_ERROR(options.dumper.Dump(
      "kernels.txt", [&] { return PrintKernels(compilation.program.plans, plan); }));
  return options.dumper.Dump("plan.txt",
                             [&] { return PrintPlans(compilation.program, options.passes.plan); });
}

absl::Status PlaceBuffers(const CompileOptions& options, Compilation& compilation) {
  const Program& program = compilation.program;
  HLOKIT_ASSIGN_OR_RETURN(compilation.buffers, AssignBuffers(program));
  HLOKIT_RETURN_IF_ERROR(options.dumper.Dump("buffer-assignment.txt", [&] {
    return PrintBufferAssignment(program, compilation.buffers);
  }));
  if (!options.passes.memory_limit) return absl::OkStatus();
  return CheckMemoryLimit(program, compilation.buffers, *options.passes.memory_limit);
}

struct HloStage {
  std::string_view name;
  absl::Status (*run)(const CompileOptions&, Compilation&);
};

constexpr HloStage kHloStages[] = {
    {"hlo-passes", RunHloPasses},
    {"plan", Plan},
    {"buffers", PlaceBuffers},
};

absl::Status DumpUnit(const Dumper& dumper, int64_t number, const CompiledKernels& compiled) {
  const std::pair<std::string_view, const std::string&> forms[] = {{"mlir", compiled.mlir_text},
                                                                   {"ll", compiled.llvm_text},
                                                                   {"ptx", compiled.unit.ptx},
                                                                   {"cubin", compiled.unit.cubin}};
  for (const auto& [extension, contents] : forms) {
    if (contents.empty()) continue;
    HLOKIT_RETURN_IF_ERROR(
        dumper.Dump(absl::StrCat("unit_", number, ".", extension), [&] { return contents; }));
  }
  return absl::OkStatus();
}

std::string NamesIn(const Batch& batch) {
  return absl::StrJoin(batch.kernels, " ",
                       [](std::string* out, const NamedKernel& kernel) { *out += kernel.name; });
}

// What a cache keeps must not depend on the rest of the module.
bool CachesEachKernel(const CompileOptions& options) {
  return !options.kernel_cache_dir.empty() && !options.single_unit;
}

std::vector<absl::StatusOr<CompiledKernels>> CompileBatches(std::span<const Batch> batches,
                                                            const CompileOptions& options,
                                                            KernelCache& cache) {
  KernelCompileOptions wanted = options.kernels;
  if (options.dumper.enabled()) wanted.mlir_text = wanted.llvm_text = wanted.ptx = true;
  // The heaviest start first, so that none is left to run alone at the end.
  std::vector<int> order(batches.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [batches](int i) { return batches[i].weight; });

  int64_t kernels = 0;
  for (const Batch& batch : batches) kernels += std::ssize(batch.kernels);
  Progress progress(options.terminal, "compiling kernels", kernels);
  std::vector<absl::StatusOr<CompiledKernels>> compiled(batches.size());
  ForEachInParallel(std::ssize(batches), JobsOf(options), [&](int64_t turn) {
    const Batch& batch = batches[order[turn]];
    const TraceSpan span(options.trace, "unit", absl::StrCat("unit ", order[turn]), NamesIn(batch));
    compiled[order[turn]] = options.kernel_cache_dir.empty()
                                ? CompileKernels(batch.kernels, wanted, options.trace)
                                : cache.Compile(batch.kernels, wanted, options.trace);
    progress.Advance(std::ssize(batch.kernels));
  });
  return compiled;
}

void AddTime(const StageTime& time, std::vector<StageTime>& sums) {
  auto sum = std::ranges::find(sums, time.stage, &StageTime::stage);
  if (sum == sums.end()) sum = sums.insert(sum, {time.stage});
  sum->time += time.time;
  sum->cpu_time += time.cpu_time;
}

absl::Status EmitKernels(const KernelSet& set, const CompileOptions& options,
                         Compilation& compilation) {
  const std::vector<Batch> batches =
      options.single_unit ? std::vector<Batch>{{.kernels = set.kernels}}
                          : MakeBatches(set.kernels, CachesEachKernel(options) ? 1 : kBatchWeight);
  KernelCache cache(options.kernel_cache_dir);
  std::vector<absl::StatusOr<CompiledKernels>> units = CompileBatches(batches, options, cache);
  compilation.cache = cache.use();

  Executable& executable = compilation.executable;
  for (int unit = 0; unit < std::ssize(units); ++unit) {
    HLOKIT_ASSIGN_OR_RETURN(CompiledKernels compiled, std::move(units[unit]));
    HLOKIT_RETURN_IF_ERROR(DumpUnit(options.dumper, unit, compiled));
    for (const auto& [name, plan] : batches[unit].kernels) {
      executable.kernels.push_back({name, unit, {plan->blocks(), 1}, plan->threads_per_block});
    }
    executable.units.push_back(std::move(compiled.unit));
    if (options.kernels.mlir_text) compilation.mlir_text += compiled.mlir_text;
    if (options.kernels.llvm_text) compilation.llvm_text += compiled.llvm_text;
    for (const StageTime& time : compiled.times) AddTime(time, compilation.times);
  }
  return absl::OkStatus();
}

// Each is a unit of its own, which the driver assembles, as it does for XLA.
void AddForeignKernels(ForeignKernels set, Executable& executable) {
  for (ForeignKernel& foreign : set.kernels) {
    foreign.kernel.unit = static_cast<int>(executable.units.size());
    executable.kernels.push_back(std::move(foreign.kernel));
    executable.units.push_back({.ptx = std::move(foreign.ptx)});
  }
}

std::vector<int64_t> CountLaunches(const Program& program, const KernelSet& own,
                                   const ForeignKernels& foreign) {
  std::vector<int64_t> counts(own.kernels.size() + foreign.kernels.size());
  for (const ProgramStep& step : program.steps) {
    if (step.kind == ProgramStep::Kind::kLaunch) ++counts[own.number_of[step.plan][step.kernel]];
    if (step.kind == ProgramStep::Kind::kPtxCall && !foreign.kernels.empty()) {
      ++counts[own.kernels.size() + foreign.number_of.at(step.instruction)];
    }
  }
  return counts;
}

bool WantsCode(const KernelCompileOptions& wanted) {
  return wanted.mlir_text || wanted.llvm_text || wanted.bitcode || wanted.ptx || wanted.cubin;
}

}  // namespace

absl::StatusOr<PipelineLog> RunHloPipeline(Module& module, const CompileOptions& options) {
  const auto print = [&module] { return PrintModule(module); };
  WrapBareFusionBody(module);
  HLOKIT_RETURN_IF_ERROR(options.dumper.Dump("before_optimizations.txt", print));
  HLOKIT_ASSIGN_OR_RETURN(
      PipelineLog log, RunPasses(module, DefaultPipeline(module, options.pipeline), options.passes,
                                 options.dumper, options.trace));
  HLOKIT_RETURN_IF_ERROR(options.dumper.Dump("after_optimizations.txt", print));
  return log;
}

absl::StatusOr<Compilation> Compile(std::unique_ptr<Module> module, const CompileOptions& options) {
  HLOKIT_RETURN_IF_ERROR(CheckArch(options.kernels.arch));
  Compilation compilation{.module = std::move(module)};
  StageTimer timer;
  for (const HloStage& stage : kHloStages) {
    const TraceSpan span(options.trace, "stage", stage.name);
    HLOKIT_RETURN_IF_ERROR(stage.run(options, compilation));
    compilation.times.push_back(timer.Finish(std::string(stage.name)));
  }
  if (!WantsCode(options.kernels)) return compilation;

  const TraceSpan span(options.trace, "stage", "kernels");
  KernelSet kernels = CollectKernels(compilation.program);
  if (CachesEachKernel(options)) {
    for (NamedKernel& kernel : kernels.kernels) kernel.name = NameByContents(*kernel.plan);
  }
  compilation.executable = {.name = compilation.module->name(), .arch = options.kernels.arch};
  ForeignKernels foreign;
  if (options.runnable) {
    HLOKIT_ASSIGN_OR_RETURN(foreign, CollectForeignKernels(compilation.program));
    HLOKIT_RETURN_IF_ERROR(AddSteps(compilation.program, compilation.buffers, kernels, foreign,
                                    compilation.executable));
  }
  compilation.launch_counts = CountLaunches(compilation.program, kernels, foreign);
  compilation.times.push_back(timer.Finish("steps"));
  HLOKIT_RETURN_IF_ERROR(EmitKernels(kernels, options, compilation));
  AddForeignKernels(std::move(foreign), compilation.executable);
  return compilation;
}

std::string PrintPlans(const Program& program, const PlanOptions& options) {
  std::string text;
  for (const FusionPlan& plan : program.plans) {
    absl::StrAppend(&text, text.empty() ? "" : "\n", PrintPlan(plan, options));
  }
  return text;
}

}  // namespace hlokit
