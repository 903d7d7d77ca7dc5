// Times compiles inside one process, as XLA's are timed. Prints a line of JSON for each file.
//
// A compile goes from the text of a module to an executable. Nothing is kept from one to the next
// but what the process has initialized.

#include <algorithm>
#include <ctime>
#include <fstream>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "emitters/compile/compile.h"
#include "hlo/load_module.h"
#include "support/files.h"
#include "support/status_macros.h"
#include "support/stopwatch.h"
#include "tools/common/common_flags.h"
#include "tools/common/console.h"
#include "tools/common/flag_set.h"

namespace hlokit {
namespace {

// Of all threads. The assembler runs in this process, so there are no children to count.
double CpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

// The peak of this process so far, the pages of its code included. getrusage would give the
// parent's peak, if that was higher.
double PeakMegabytes() {
  std::ifstream status("/proc/self/status");
  double kilobytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kilobytes;
  }
  return kilobytes / 1024;
}

struct Samples {
  std::vector<double> cpu;
  std::vector<double> wall;
};

// The lower of the middle two, as on XLA's side.
double Median(std::vector<double> numbers) {
  std::ranges::sort(numbers);
  return numbers[(numbers.size() - 1) / 2];
}

absl::Status Sample(const std::string& file, const std::string& text, const CompileOptions& options,
                    Samples& samples) {
  const Stopwatch stopwatch;
  const double start = CpuSeconds();
  HLOKIT_ASSIGN_OR_RETURN(LoadedModule input, LoadModuleFromBytes(text, file));
  HLOKIT_RETURN_IF_ERROR(Compile(std::move(input.module), options).status());
  samples.cpu.push_back(CpuSeconds() - start);
  samples.wall.push_back(absl::ToDoubleSeconds(stopwatch.Elapsed()));
  return absl::OkStatus();
}

absl::Status Measure(const std::string& file, const CommonFlags& flags, int repeat) {
  HLOKIT_ASSIGN_OR_RETURN(const std::string text, ReadWholeFile(file));
  CompileOptions to_ptx = flags.compile;
  to_ptx.kernels.arch = flags.arch.value_or(GpuArch());
  to_ptx.kernels.ptx = true;
  // XLA leaves the calls to libraries and to the runtime alone too.
  to_ptx.runnable = false;
  CompileOptions to_cubin = to_ptx;
  to_cubin.kernels.cubin = true;

  Samples first, cubin, ptx;
  HLOKIT_RETURN_IF_ERROR(Sample(file, text, to_cubin, first));
  if (repeat == 0) cubin = first;
  for (int i = 0; i < std::max(repeat, 1); ++i) {
    HLOKIT_RETURN_IF_ERROR(Sample(file, text, to_ptx, ptx));
    if (repeat > 0) HLOKIT_RETURN_IF_ERROR(Sample(file, text, to_cubin, cubin));
  }
  PrintResult(absl::StrFormat(
      "{\"first_cpu_s\": %.6f, \"cpu_s\": %.6f, \"ptx_cpu_s\": %.6f, \"wall_s\": %.6f, "
      "\"max_rss_mb\": %.1f}\n",
      first.cpu[0], Median(cubin.cpu), Median(ptx.cpu), Median(cubin.wall), PeakMegabytes()));
  return absl::OkStatus();
}

absl::Status Run(std::span<const std::string> arguments) {
  CommonFlags flags;
  int repeat = 3;
  FlagSet set;
  set.AddCount("repeat", "Timed compiles after the first; 0 times the first.", 0, repeat);
  AddCommonFlags(set, flags);
  HLOKIT_ASSIGN_OR_RETURN(const std::vector<std::string> files,
                          ParseCommandLine(set, arguments, flags));
  if (flags.help) PrintResult(set.Help());
  for (const std::string& file : files) HLOKIT_RETURN_IF_ERROR(Measure(file, flags, repeat));
  return absl::OkStatus();
}

absl::StatusOr<ExitCode> Main(std::span<const std::string> arguments) {
  const absl::Status status = Run(arguments);
  return status.ok() ? ExitCode::kSuccess : PrintError(status);
}

}  // namespace
}  // namespace hlokit

int main(int argc, char** argv) { return hlokit::ToolMain(argc, argv, hlokit::Main); }
