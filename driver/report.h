#ifndef HLOKIT_DRIVER_REPORT_H_
#define HLOKIT_DRIVER_REPORT_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "emitters/compile/compile.h"

namespace hlokit {

// Raised when a field of --report goes away or changes its meaning. Adding one does not count.
inline constexpr int kReportFormatVersion = 1;

// The figures of a Compilation. docs/tools.md defines them.
struct CompileSummary {
  struct Fusion {
    std::string name;
    int64_t kernels = 0;
    Cost unfused;
    Cost cost;
    std::vector<Remark> remarks;
  };
  struct Count {
    std::string name;
    int64_t count = 0;
  };

  GpuArch arch;
  int64_t launches = 0;
  int64_t copies = 0;
  int64_t kernels = 0;
  int64_t units = 0;
  int64_t ptx_bytes = 0;
  int64_t cubin_bytes = 0;
  int64_t parameter_bytes = 0;
  int64_t result_bytes = 0;
  int64_t constant_bytes = 0;
  int64_t temp_bytes = 0;
  int64_t peak_bytes = 0;
  int64_t cut_bytes = 0;
  std::vector<Count> kernel_launches;
  std::vector<Count> library_calls;
  std::vector<Fusion> fusions;
};

// What a tool did with one module.
struct ModuleReport {
  std::string file;
  std::string module;
  // Empty unless it was meant to run.
  std::string_view platform;
  absl::Status status;
  std::vector<StageTime> times;
  PipelineLog passes;
  std::optional<CompileSummary> compiled;

  // Takes its times, its passes' log and its figures.
  void Add(const Compilation& compilation, GpuArch arch);
};

// For people: a few lines on kernels and memory, and one on times.
std::string FormatSummary(const CompileSummary& summary);
std::string FormatTimes(std::span<const StageTime> times);

// What --report writes.
std::string ReportToJson(std::string_view tool, std::span<const ModuleReport> modules);

}  // namespace hlokit

#endif  // HLOKIT_DRIVER_REPORT_H_
