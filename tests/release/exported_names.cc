// Every header that `@hlokit` exported or that the manual named, and uses of the names in those
// that have moved since. The test is that this compiles and links.

#include "driver/device.h"
#include "emitters/cache/digest_store.h"
#include "emitters/cache/kernel_cache.h"
#include "emitters/compile/compile.h"
#include "emitters/ir/builder.h"
#include "emitters/kernel_compiler.h"
#include "hlo/data/capacity.h"
#include "hlo/data/compare.h"
#include "hlo/data/demands.h"
#include "hlo/data/format.h"
#include "hlo/data/npy.h"
#include "hlo/data/random_arguments.h"
#include "hlo/data/random_stream.h"
#include "hlo/data/scatter_indices.h"
#include "hlo/eval/interpreter.h"
#include "hlo/ir/attribute.h"
#include "hlo/ir/attribute_table.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/constant.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/ir/op.h"
#include "hlo/ir/shape.h"
#include "hlo/load_module.h"
#include "hlo/text/attribute_text.h"
#include "hlo/text/computation_parser.h"
#include "hlo/text/lexer.h"
#include "hlo/text/literal_text.h"
#include "hlo/text/log_prefixes.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "hlo/text/shape_text.h"
#include "runtime/cuda/cuda_platform.h"
#include "runtime/executable.h"
#include "runtime/high_water.h"
#include "runtime/host/host_platform.h"
#include "runtime/host/traffic.h"
#include "runtime/platform.h"
#include "support/dumper.h"
#include "support/files.h"
#include "support/loop_limit.h"
#include "support/status_macros.h"
#include "support/stopwatch.h"
#include "support/trace.h"
#include "xla_passes/fusion/fuse.h"
#include "xla_passes/pipeline.h"
#include "xla_passes/plan/body.h"
#include "xla_passes/plan/budget.h"
#include "xla_passes/plan/fusion_plan.h"
#include "xla_passes/plan/kernel_plan.h"
#include "xla_passes/plan/sort_network.h"
#include "xla_passes/program/buffer_assignment.h"
#include "xla_passes/program/program.h"
#include "xla_passes/remat/remat_cse.h"
#include "xla_passes/simplify/constants.h"
#include "xla_passes/simplify/dce.h"
#include "xla_passes/simplify/inline_calls.h"
#include "xla_passes/simplify/simplify.h"

namespace hlokit {

[[gnu::used, gnu::retain]] std::string UseMovedNames(const FusionPlan& plan, Module& module) {
  const Instruction& root = *module.entry()->root();
  const PlanOptions options = {8, 8, InlinePolicy::kBounded, SplitFor::kXla};
  const Cost budget = Budget(UnfusedCost(root) + UnfusedCost(*module.entry()), options) - kSlack;
  const ReductionSchedule rows = {1, kWarpSize, 1};
  const Part part = {LoopSchedule{kMaxKernelArguments}, Body(), 1};
  const int64_t sum = (HasSteps(root) ? StepCount(root) : CombinerSize(*module.entry())) +
                      SortPasses(root)[0].steps() + SharedBytes(part) + kMaxSharedBytes +
                      rows.merges() + rows.warps() +
                      TransposeSchedule().tile_elements(ElementType::kF32) +
                      ScatterSchedule().threads() + MatmulSchedule().pitch() +
                      SortSchedule().pairs_per_row() + std::ssize(BodiesOf(part));
  std::vector<Remark> remarks = {{"cut", "x", "why", {{"code", budget.code}, {"sum", sum}}}};
  EliminateDeadCode(module);
  InlineCalls(module, remarks);
  Simplify(module, remarks);
  Fuse(module, remarks);
  module.entry()->RemoveDeadInstructions();
  const auto log = RunPasses(module, DefaultPipeline(module, {}), {options, 1024});
  const auto merged =
      MergeKeepingRecomputation(module,
                                {1024,
                                 [&](std::unique_ptr<Module> candidate) {
                                   return MemoryProfile{.peak_bytes = candidate->entry()->size()};
                                 }},
                                remarks);
  return remarks[0].decision + remarks[0].ToString() + PrintPlan(plan, options) +
         Describe(part.schedule) + KernelKey(plan.kernels[0]) + PrintInstruction(root) +
         log.status().ToString() + merged.status().ToString();
}

}  // namespace hlokit
