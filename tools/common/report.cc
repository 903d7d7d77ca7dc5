#include "tools/common/report.h"

#include <map>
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
