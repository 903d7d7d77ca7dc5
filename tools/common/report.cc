#include "tools/common/report.h"

#include <map>
#include <ranges>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "hlo/analysis/roles.h"
#include "support/byte_size.h"
#include "tools/common/console.h"
#include "tools/common/json.h"

namespace hlokit {
namespace {

std::vector<CompileSummary::Count> CountCalls(const Program& program, Role role) {
  std::map<std::string_view, int64_t> counts;
  for (const ProgramStep& step : program.steps) {
    if (step.kind != ProgramStep::Kind::kLibraryCall || RoleOf(*step.instruction) != role) continue;
    ++counts[ExternalName(*step.instruction)];
  }
  std::vector<CompileSummary::Count> calls;
  calls.reserve(counts.size());
  for (const auto& [target, count] : counts) calls.push_back({std::string(target), count});
  return calls;
}

CompileSummary Summarize(const Compilation& compilation, GpuArch arch) {
  const Program& program = compilation.program;
  const BufferAssignment& buffers = compilation.buffers;
  CompileSummary summary{.arch = arch,
                         .launches = program.CountSteps(ProgramStep::Kind::kLaunch) +
                                     program.CountSteps(ProgramStep::Kind::kPtxCall),
                         .copies = program.CountSteps(ProgramStep::Kind::kCopy),
                         .transfers = program.CountSteps(ProgramStep::Kind::kTransfer),
                         .kernels = std::ssize(compilation.executable.kernels),
                         .units = std::ssize(compilation.executable.units),
                         .parameter_bytes = buffers.parameter_bytes,
                         .result_bytes = buffers.result_bytes,
                         .constant_bytes = buffers.constant_bytes(),
                         .temp_bytes = buffers.temp_bytes(),
                         .peak_bytes = buffers.peak.bytes,
                         .host_temp_bytes = buffers.host_temp_bytes,
                         .host_peak_bytes = buffers.host_peak.bytes,
                         .cut_bytes = program.CutBytes(),
                         .cache = compilation.cache,
                         .library_calls = CountCalls(program, Role::kLibraryCall),
                         .runtime_calls = CountCalls(program, Role::kRuntimeCall)};
  for (const CodeUnit& unit : compilation.executable.units) {
    summary.ptx_bytes += std::ssize(unit.ptx);
    summary.cubin_bytes += std::ssize(unit.cubin);
  }
  for (size_t i = 0; i < compilation.launch_counts.size(); ++i) {
    summary.kernel_launches.push_back(
        {compilation.executable.kernels[i].name, compilation.launch_counts[i]});
  }
  for (const FusionPlan& plan : program.plans) {
    summary.fusions.push_back(
        {plan.name, std::ssize(plan.kernels), plan.unfused, plan.cost, plan.remarks});
  }
  return summary;
}

void WriteCost(Json& json, std::string_view key, Cost cost) {
  json.attributeObject(key, [&] {
    WriteNumber(json, "code", cost.code);
    WriteNumber(json, "work", cost.work);
  });
}

void WriteTime(Json& json, const StageTime& time) {
  WriteText(json, "name", time.stage);
  json.attribute("microseconds", absl::ToInt64Microseconds(time.time));
}

void WriteRemark(Json& json, const Remark& remark) {
  WriteText(json, "decision", remark.decision);
  WriteText(json, "subject", remark.subject);
  WriteText(json, "reason", remark.reason);
  json.attributeObject("numbers", [&] {
    for (const auto& [name, number] : remark.numbers) WriteNumber(json, name, number);
  });
}

void WriteFusion(Json& json, const CompileSummary::Fusion& fusion) {
  WriteText(json, "name", fusion.name);
  json.attribute("kernels", fusion.kernels);
  WriteCost(json, "unfused", fusion.unfused);
  WriteCost(json, "planned", fusion.cost);
  WriteObjects(json, "remarks", fusion.remarks, WriteRemark);
}

void WriteCall(Json& json, const CompileSummary::Count& call) {
  WriteText(json, "target", call.name);
  json.attribute("count", call.count);
}

void WriteKernel(Json& json, const CompileSummary::Count& kernel) {
  WriteText(json, "name", kernel.name);
  json.attribute("launches", kernel.count);
}

void WriteTraffic(Json& json, const KernelTraffic& kernel) {
  WriteText(json, "name", kernel.kernel);
  json.attribute("launches", kernel.launches);
  json.attribute("sectors", kernel.traffic.sectors);
  json.attribute("ideal_sectors", kernel.traffic.ideal_sectors);
  json.attribute("distinct_sectors", kernel.traffic.distinct_sectors);
  json.attribute("shared_requests", kernel.traffic.shared_requests);
  json.attribute("bank_conflicts", kernel.traffic.bank_conflicts);
}

void WriteKernelEstimate(Json& json, const KernelEstimate& kernel) {
  const LaunchCounts& counts = kernel.counts;
  WriteText(json, "name", kernel.kernel);
  WriteText(json, "instruction", kernel.label);
  WriteText(json, "limit", kernel.time.limit);
  const std::pair<std::string_view, double> figures[] = {
      {"launches", kernel.launches},
      {"blocks", counts.blocks},
      {"threads", counts.threads_per_block},
      {"registers", counts.registers},
      {"spilled_bytes", kernel.spilled_bytes},
      {"instructions", counts.instructions},
      {"longest_thread", counts.longest_thread},
      {"sectors", counts.sectors},
      {"bank_conflicts", counts.bank_conflicts},
      {"memory_bytes", counts.memory_bytes},
      {"estimated_seconds", kernel.time.seconds},
      {"roofline_seconds", kernel.time.roofline_seconds}};
  for (const auto& [name, figure] : figures) WriteNumber(json, name, figure);
}

void WriteEstimate(Json& json, const TimeEstimate& estimate) {
  WriteText(json, "gpu", estimate.gpu.name);
  WriteNumber(json, "estimated_seconds", estimate.seconds);
  WriteNumber(json, "launch_seconds", estimate.gpu.launch_seconds);
  WriteNumber(json, "copies", estimate.copies);
  WriteNumber(json, "read_backs", estimate.read_backs);
  json.attribute("open_loops", estimate.open_loops);
  WriteObjects(json, "kernels", estimate.kernels, WriteKernelEstimate);
}

void WriteSummary(Json& json, const CompileSummary& summary) {
  WriteText(json, "arch", absl::StrCat("sm_", summary.arch.sm));
  const std::pair<std::string_view, int64_t> figures[] = {
      {"launches", summary.launches},
      {"copies", summary.copies},
      {"transfers", summary.transfers},
      {"kernels", summary.kernels},
      {"units", summary.units},
      {"ptx_bytes", summary.ptx_bytes},
      {"cubin_bytes", summary.cubin_bytes},
      {"parameter_bytes", summary.parameter_bytes},
      {"result_bytes", summary.result_bytes},
      {"constant_bytes", summary.constant_bytes},
      {"temp_bytes", summary.temp_bytes},
      {"peak_bytes", summary.peak_bytes},
      {"host_temp_bytes", summary.host_temp_bytes},
      {"host_peak_bytes", summary.host_peak_bytes},
      {"cut_bytes", summary.cut_bytes},
      {"cache_hits", summary.cache.hits},
      {"cache_misses", summary.cache.misses},
  };
  for (const auto& [name, figure] : figures) json.attribute(name, figure);
  WriteObjects(json, "kernel_launches", summary.kernel_launches, WriteKernel);
  WriteObjects(json, "library_calls", summary.library_calls, WriteCall);
  WriteObjects(json, "runtime_calls", summary.runtime_calls, WriteCall);
  WriteObjects(json, "fusions", summary.fusions, WriteFusion);
}

void WriteModule(Json& json, const ModuleReport& report) {
  WriteText(json, "file", report.file);
  WriteText(json, "module", report.module);
  json.attribute("exit_code", static_cast<int>(ExitCodeOf(report.status)));
  if (!report.status.ok()) WriteText(json, "error", report.status.message());
  if (!report.platform.empty()) WriteText(json, "platform", report.platform);
  WriteObjects(json, "stages", report.times, WriteTime);
  WriteObjects(json, "passes", report.passes.times, WriteTime);
  WriteObjects(json, "remarks", report.passes.remarks, WriteRemark);
  if (report.compiled) WriteSummary(json, *report.compiled);
  if (report.traffic) WriteObjects(json, "traffic", *report.traffic, WriteTraffic);
  if (report.estimate)
    json.attributeObject("estimate", [&] { WriteEstimate(json, *report.estimate); });
  if (report.device_times.empty()) return;
  json.attributeArray("device_seconds", [&] {
    for (const absl::Duration time : report.device_times) json.value(absl::ToDoubleSeconds(time));
  });
}

}  // namespace

void ModuleReport::Add(const Compilation& compilation, GpuArch arch) {
  const PipelineLog& log = compilation.passes;
  passes.times.insert(passes.times.end(), log.times.begin(), log.times.end());
  passes.remarks.insert(passes.remarks.end(), log.remarks.begin(), log.remarks.end());
  times.insert(times.end(), compilation.times.begin(), compilation.times.end());
  compiled = Summarize(compilation, arch);
  if (const absl::Status& problem = compilation.cache.problem; !problem.ok()) {
    PrintWarning(absl::StrCat("--kernel_cache_dir: ", problem.message()));
  }
}

std::string FormatSummary(const CompileSummary& summary) {
  std::string text = absl::StrFormat(
      "  launches: %d (distinct kernels: %d, for sm_%d; copies: %d)\n"
      "  memory: temporaries %s, cuts %s, parameters %s, results %s, constants %s\n",
      summary.launches, summary.kernels, summary.arch.sm, summary.copies,
      FormatBytes(summary.temp_bytes), FormatBytes(summary.cut_bytes),
      FormatBytes(summary.parameter_bytes), FormatBytes(summary.result_bytes),
      FormatBytes(summary.constant_bytes));
  if (summary.transfers > 0) {
    absl::StrAppendFormat(&text, "  offloaded: temporaries on the host %s (transfers: %d)\n",
                          FormatBytes(summary.host_temp_bytes), summary.transfers);
  }
  if (const KernelCacheUse& cache = summary.cache; cache.hits + cache.misses > 0) {
    absl::StrAppend(&text, "  kernel cache: hits ", cache.hits, ", misses ", cache.misses, "\n");
  }
  for (const auto& [target, count] : summary.library_calls) {
    absl::StrAppend(&text, "  left to a vendor library: ", target, " (calls: ", count, ")\n");
  }
  for (const auto& [target, count] : summary.runtime_calls) {
    absl::StrAppend(&text, "  left to the runtime: ", target, " (calls: ", count, ")\n");
  }
  return text;
}

std::string FormatTraffic(std::span<const KernelTraffic> kernels) {
  std::string text;
  for (const auto& [kernel, launches, traffic] : kernels) {
    absl::StrAppendFormat(&text,
                          "  traffic of %s: launches %d, sectors %d (ideal %d, distinct %d), "
                          "shared requests %d, bank conflicts %d\n",
                          kernel, launches, traffic.sectors, traffic.ideal_sectors,
                          traffic.distinct_sectors, traffic.shared_requests,
                          traffic.bank_conflicts);
  }
  return text;
}

std::string FormatEstimate(const TimeEstimate& estimate) {
  constexpr size_t kMostKernelsShown = 10;
  constexpr double kMicroseconds = 1e6;
  std::string text = absl::StrFormat(
      "  estimated time on an %s: %.1f us (copies: %.0f, read-backs: %.0f)\n", estimate.gpu.name,
      estimate.seconds * kMicroseconds, estimate.copies, estimate.read_backs);
  if (estimate.open_loops > 0)
    absl::StrAppend(&text,
                    "    loops that count for one trip, since their trips depend on the data: ",
                    estimate.open_loops, "\n");
  std::vector<KernelEstimate> kernels = estimate.kernels;
  std::ranges::stable_sort(kernels, std::greater(), [](const KernelEstimate& kernel) {
    return kernel.launches * kernel.time.seconds;
  });
  for (const KernelEstimate& kernel : kernels | std::views::take(kMostKernelsShown)) {
    const LaunchCounts& counts = kernel.counts;
    absl::StrAppendFormat(
        &text,
        "    %s: %.0f x %.1f us estimated, limited by %s (roofline %.1f us); %d blocks of %d, %d "
        "registers, %.0f instructions, longest thread %d, %.0f sectors\n",
        kernel.label, kernel.launches, kernel.time.seconds * kMicroseconds, kernel.time.limit,
        kernel.time.roofline_seconds * kMicroseconds, counts.blocks, counts.threads_per_block,
        counts.registers, counts.instructions, counts.longest_thread, counts.sectors);
  }
  if (kernels.size() > kMostKernelsShown)
    absl::StrAppend(&text, "    --report has the other ", kernels.size() - kMostKernelsShown,
                    " kernels\n");
  return text;
}

std::string FormatDeviceTimes(std::vector<absl::Duration> times) {
  std::ranges::sort(times);
  return absl::StrFormat("  device time in us: median %.1f, least %.1f, of %d runs\n",
                         absl::ToDoubleMicroseconds(times[(times.size() - 1) / 2]),
                         absl::ToDoubleMicroseconds(times.front()), times.size());
}

std::string FormatTimes(std::span<const StageTime> times) {
  const auto append_time = [](std::string* out, const StageTime& time) {
    absl::StrAppendFormat(out, "%s %.1f", time.stage, absl::ToDoubleMilliseconds(time.time));
  };
  return absl::StrCat("  time in ms: ", absl::StrJoin(times, ", ", append_time), "\n");
}

std::string ReportToJson(std::string_view tool, std::span<const ModuleReport> modules) {
  return JsonObject([&](Json& json) {
    json.attribute("format_version", kReportFormatVersion);
    WriteText(json, "tool", tool);
    WriteObjects(json, "modules", modules, WriteModule);
  });
}

}  // namespace hlokit
