#include "tools/run/run_flags.h"

#include <string_view>

#include "tools/common/console.h"
#include "tools/common/limit_flags.h"

namespace hlokit {
namespace {

void AddPlatformFlag(FlagSet& set, std::string_view name, std::string_view help,
                     std::optional<DeviceKind>& target) {
  set.AddChoice(name, "CUDA|Host|Interpreter", help, target,
                {{"cuda", DeviceKind::kCuda},
                 {"gpu", DeviceKind::kCuda},
                 {"host", DeviceKind::kHost},
                 {"cpu", DeviceKind::kHost},
                 {"interpreter", DeviceKind::kInterpreter},
                 {"", std::nullopt}});
}

// Passing over one of these would run something other than what was asked for.
void AddRefusedFlag(FlagSet& set, std::string_view name, std::string_view help) {
  set.Add(name, "FILE", help, [help](std::string_view path) {
    return path.empty() ? absl::OkStatus() : absl::InvalidArgumentError(help);
  });
}

void AddRunningFlags(FlagSet& set, RunFlags& flags) {
  set.StartGroup("Running");
  AddPlatformFlag(set, "platform",
                  "Where to run. Host runs the GPU kernels on the CPU. Any case will do, and so "
                  "will gpu and cpu. Default: CUDA if there is a device, else Host.",
                  flags.platform);
  set.AddSwitch("compile_only",
                "Compiles to cubin and stops. Lists the calls that it leaves to vendor libraries "
                "and to the runtime.",
                flags.compile_only);
  set.AddSwitch("check_memory",
                "On Host: finds stray and misaligned accesses, races, and outputs that are written "
                "twice or never.",
                flags.check_memory);
  set.AddSwitch("count_traffic",
                "On Host: counts each kernel's sectors of global memory, and its bank conflicts in "
                "shared memory. Implies --check_memory.",
                flags.count_traffic);
  std::vector<std::pair<std::string_view, const GpuModel*>> gpus;
  for (const GpuModel& gpu : kGpuModels) gpus.emplace_back(gpu.name, &gpu);
  set.AddChoice("estimate_for", "A100|H100",
                "Estimates each kernel's time on that GPU, from what Host counts in a sample of "
                "its blocks. It also works under --compile_only.",
                flags.estimate_for, std::move(gpus));
  set.AddReport(
      "trace",
      "Writes a Chrome trace there: stages, passes, fusions, kernels, and launches on Host.",
      flags.trace);
  set.AddCount("iterations",
               "Runs and compares this many times. On CUDA, the arguments stay on the device, and "
               "its time is reported. Default: 1.",
               1, flags.iterations);
  set.AddCount("max_loop_iterations",
               "Stops a while loop after this many. Default: 10000000, or a tenth of that in the "
               "interpreter.",
               1, flags.max_loop_iterations);
  AddDurationFlag(set, "max_loop_time",
                  "Stops a while loop of over 1000 iterations after this long. Default: 60, or "
                  "never with --input_dir.",
                  flags.max_loop_time);
  set.AddSwitch("run_test_hlo_passes", "False is the same as --xla_disable_all_hlo_passes.",
                [&flags](bool on) { flags.common.compile.pipeline.optimize &= on; });
}

void AddDataFlags(FlagSet& set, RunFlags& flags) {
  set.StartGroup("Inputs and results");
  set.AddText("input_dir", "DIR",
              "Reads arg<i>.npy for each leaf of the parameters. Default: a snapshot's arguments, "
              "else made-up ones.",
              flags.input_dir);
  set.AddSwitch("random_init_input_literals",
                "Whether made-up inputs are random, or zeros. Default: true.", flags.random_inputs);
  set.AddSwitch("force_fake_data", "Makes up inputs even for a snapshot.", flags.force_fake_data);
  set.AddCount("seed", "Of the random inputs. Default: 0.", 0, flags.seed);
  set.AddSwitch("different_random_seeds", "Gives each iteration new random inputs.",
                flags.different_random_seeds);
  set.AddSwitch("use_large_float_range", "Ignored, with a warning.", [](bool on) {
    if (on) PrintWarning("ignoring --use_large_float_range; give such inputs with --input_dir");
  });
  set.AddText("output_dir", "DIR", "Writes result<i>.npy for each leaf of the result.",
              flags.output_dir);
  set.AddSwitch("print_literals", "Prints the inputs and the results.", flags.print_literals);
  AddRefusedFlag(set, "input_literals_file", "Not supported: use --input_dir, or a snapshot.");
  AddRefusedFlag(set, "output_literals_file", "Not supported: use --output_dir.");
}

void AddComparingFlags(FlagSet& set, RunFlags& flags) {
  set.StartGroup("Comparing");
  AddPlatformFlag(set, "reference_platform",
                  "What to compare with; empty for nothing. Default: Interpreter.",
                  flags.reference);
  set.AddSwitch("run_reference_hlo_passes",
                "Whether a compiled reference is optimized. The interpreter always takes the "
                "module as written. Default: true.",
                flags.optimize_reference);
  set.AddText("expected_dir", "DIR", "Compares with the result<i>.npy there as well.",
              flags.expected_dir);
  set.AddNumber("abs_error_bound",
                "A float differs if it is outside both bounds. Default: 1e-3, or as far as the "
                "interpreter moves when it rounds otherwise.",
                0, flags.absolute_bound);
  set.AddNumber("rel_error_bound", "Default: 1e-3. If both are 0, results must be exact.", 0,
                flags.relative_bound);
  set.AddSwitch("isolate_instructions",
                "Also runs each kernel alone against the interpreter, and names the first that "
                "differs. A small program gets this by itself after a mismatch.",
                flags.isolate_instructions);
}

}  // namespace

Tolerance RunFlags::tolerance() const {
  if (absolute_bound == 0 && relative_bound == 0) return Tolerance::Exact();
  Tolerance bounds;
  if (!std::isnan(absolute_bound)) bounds.absolute = absolute_bound;
  if (!std::isnan(relative_bound)) bounds.relative = relative_bound;
  return bounds;
}

void AddRunFlags(FlagSet& set, RunFlags& flags) {
  AddRunningFlags(set, flags);
  AddDataFlags(set, flags);
  AddComparingFlags(set, flags);
  AddCommonFlags(set, flags.common);
}

}  // namespace hlokit
