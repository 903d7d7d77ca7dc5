#include "driver/estimate.h"

#include "emitters/backend/assembler.h"
#include "emitters/compile/kernel_set.h"
#include "support/status_macros.h"

namespace hlokit {

absl::StatusOr<TimeEstimate> EstimateTime(const Compilation& compilation,
                                          std::span<const Literal> arguments, const GpuModel& gpu) {
  const Executable& executable = compilation.executable;
  std::vector<std::map<std::string, KernelResources>> units;
  for (const CodeUnit& unit : executable.units) {
    HLOKIT_ASSIGN_OR_RETURN(units.emplace_back(), ResourcesOf(unit.ptx));
  }
  std::vector<KernelFacts> facts;
  for (const Kernel& kernel : executable.kernels) {
    const auto [registers, spilled_bytes] = units[kernel.unit][kernel.name];
    facts.push_back({registers, spilled_bytes});
  }
  // The kernels of other compilers come after these.
  const KernelSet kernels = CollectKernels(compilation.program);
  for (size_t i = 0; i < kernels.kernels.size(); ++i) {
    for (const Part& part : kernels.kernels[i].plan->parts) facts[i].parts.push_back(part.blocks);
  }
  return EstimateTime(executable, facts, arguments, gpu);
}

}  // namespace hlokit
