#include "tools/run/run_hlo_module.h"

#include <memory>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "support/files.h"
#include "support/status_macros.h"
#include "tools/common/input.h"
#include "tools/common/report.h"
#include "tools/run/chrome_trace.h"
#include "tools/run/module_run.h"
#include "tools/run/run_flags.h"

namespace hlokit {
namespace {

constexpr std::string_view kUsage = R"(Usage: run_hlo_module [FLAG...] FILE...

Compiles each HLO module to GPU kernels, runs it, and compares the results with the interpreter's.
A FILE is HLO text, a proto, a snapshot or StableHLO; `-` is standard input.

Examples:
  run_hlo_module --platform=Host module.hlo
  run_hlo_module --compile_only --arch=sm_90 --xla_disable_all_hlo_passes fusion.hlo
  run_hlo_module --input_dir=case --expected_dir=case case/module.hlo
)";

absl::Status CheckFlagsAgree(const RunFlags& flags, size_t files) {
  const auto unless = [](bool fine, std::string_view problem) {
    return fine ? absl::OkStatus() : Invalid(problem);
  };
  absl::Status status = unless(files > 0, "run_hlo_module needs a file; --help shows examples");
  status.Update(unless(files == 1 || flags.output_dir.empty(),
                       "--output_dir holds the results of one file, and there are several"));
  status.Update(
      unless(!flags.check_memory || flags.platform.value_or(DeviceKind::kHost) == DeviceKind::kHost,
             flags.count_traffic ? "--count_traffic needs --platform=Host"
                                 : "--check_memory needs --platform=Host"));
  status.Update(unless(!flags.compile_only || !flags.count_traffic,
                       "--compile_only runs nothing for --count_traffic to count"));
  status.Update(unless(!flags.compile_only || (flags.output_dir + flags.expected_dir).empty(),
                       "--compile_only has no results for --output_dir or --expected_dir"));
  return status;
}

// Made-up inputs may keep a loop from ever converging. A reference runs only after a run that has
// ended, so it gets all the time that it needs.
void LimitLoops(const RunFlags& flags, bool is_reference, DeviceOptions& options) {
  LoopLimit limit;
  if (flags.input_dir.empty()) limit.time = absl::Seconds(60);
  if (flags.max_loop_time > absl::ZeroDuration()) limit.time = flags.max_loop_time;
  if (is_reference) limit.time = absl::InfiniteDuration();
  if (flags.max_loop_iterations > 0) {
    limit.iterations = options.interpreter.max_loop_iterations = flags.max_loop_iterations;
  }
  options.host.loop_limit = options.cuda.loop_limit = limit;
  options.interpreter.max_loop_time = limit.time;
}

absl::StatusOr<Devices> OpenDevices(const RunFlags& flags) {
  Devices devices;
  if (flags.count_traffic) devices.traffic = std::make_unique<TrafficLog>();
  DeviceOptions options{.host = {.threads = flags.common.compile.jobs,
                                 .check_memory = flags.check_memory,
                                 .traffic = devices.traffic.get(),
                                 .trace = flags.common.compile.trace}};
  LimitLoops(flags, /*is_reference=*/false, options);
  devices.kind =
      flags.platform.value_or(flags.check_memory ? DeviceKind::kHost : DeviceKind::kCuda);
  if (flags.compile_only) {
    // The GPU is only asked what it is.
    if (!flags.common.arch) devices.test = Device::Open(DeviceKind::kCuda);
    return devices;
  }
  devices.test = Device::Open(devices.kind, options);
  if (!flags.platform && !devices.test.ok()) {
    PrintNote("There is no CUDA device, so the kernels run on Host.");
    devices.kind = DeviceKind::kHost;
    devices.test = Device::Open(devices.kind, options);
  }
  const bool only_interprets =
      devices.kind == DeviceKind::kInterpreter && flags.reference == DeviceKind::kInterpreter;
  options.host.traffic = nullptr;
  LimitLoops(flags, /*is_reference=*/true, options);
  if (flags.reference && !only_interprets && devices.test.ok()) {
    HLOKIT_ASSIGN_OR_RETURN(devices.reference, Device::Open(*flags.reference, options));
    devices.reference_options = options.interpreter;
  }
  return devices;
}

}  // namespace

absl::StatusOr<ExitCode> RunHloModule(std::span<const std::string> arguments) {
  RunFlags flags;
  FlagSet set;
  AddRunFlags(set, flags);
  HLOKIT_ASSIGN_OR_RETURN(const std::vector<std::string> paths,
                          ParseCommandLine(set, arguments, flags.common));
  const std::vector<std::string> files = WithEachGraph(paths);
  if (flags.common.help) {
    PrintResult(absl::StrCat(kUsage, set.Help(), ExitCodeHelp()));
    return ExitCode::kSuccess;
  }
  flags.check_memory |= flags.count_traffic;
  if (flags.estimate_for != nullptr &&
      flags.common.arch.value_or(GpuArch()).sm > flags.estimate_for->sm)
    return Invalid("code for --arch=sm_", flags.common.arch->sm, " does not run on an ",
                   flags.estimate_for->name);
  HLOKIT_RETURN_IF_ERROR(CheckFlagsAgree(flags, files.size()));
  Trace trace;
  if (!flags.trace.empty()) flags.common.compile.trace = &trace;
  HLOKIT_ASSIGN_OR_RETURN(const Devices devices, OpenDevices(flags));

  ExitCode code = ExitCode::kSuccess;
  std::vector<ModuleReport> reports;
  for (int number = 0; number < std::ssize(files); ++number) {
    ModuleReport& report = reports.emplace_back(ModuleReport{.file = files[number]});
    const TraceSpan span(flags.common.compile.trace, "file", report.file);
    report.status = ModuleRun(flags, devices, report).Run(number);
    if (!report.status.ok()) code = Worse(code, PrintError(report.status));
  }
  const auto write = [&](const std::string& path, std::string_view contents) {
    const absl::Status written = WriteFileAtomically(path, contents);
    if (!written.ok()) code = Worse(code, PrintError(written));
  };
  if (!flags.common.report.empty())
    write(flags.common.report, ReportToJson("run_hlo_module", reports));
  if (!flags.trace.empty()) write(flags.trace, ToChromeTrace(trace));
  return code;
}

}  // namespace hlokit
