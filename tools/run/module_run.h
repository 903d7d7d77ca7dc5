#ifndef HLOKIT_TOOLS_RUN_MODULE_RUN_H_
#define HLOKIT_TOOLS_RUN_MODULE_RUN_H_

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "driver/device.h"
#include "hlo/load_module.h"
#include "tools/common/report.h"
#include "tools/run/run_flags.h"
#include "tools/run/sensitivity.h"

namespace hlokit {

// The devices of one run_hlo_module command.
struct Devices {
  // What the test device counts, if it does.
  std::unique_ptr<TrafficLog> traffic;
  DeviceKind kind = DeviceKind::kHost;
  // Why not, if there is none of that kind.
  absl::StatusOr<Device> test;
  std::optional<Device> reference;
  InterpretOptions reference_options;
};

// What run_hlo_module does with one file: read, compile, run and compare. It prints its results as
// they come, and keeps its figures in the report.
class ModuleRun {
 public:
  ModuleRun(const RunFlags& flags, const Devices& devices, ModuleReport& report)
      : flags_(flags), devices_(devices), report_(report) {}

  // `number` is the file's place on the command line. A mismatch is FailedPrecondition.
  absl::Status Run(int number);

 private:
  // What the results are compared with.
  struct Answer {
    std::string_view source;
    std::vector<Literal> results;
    // Why results that are outside the default bounds pass all the same.
    std::string reservation;
  };

  absl::Status Read();
  absl::Status CompileForTest(int number, bool runs);
  absl::Status Estimate();
  absl::Status CheckMemory() const;
  absl::Status Load();
  absl::Status RunIterations();
  absl::StatusOr<std::vector<Literal>> RunTest(std::span<const Literal> arguments, bool is_new);
  absl::StatusOr<std::vector<Literal>> RunTimed(std::span<const Literal> arguments, bool is_new);
  absl::StatusOr<std::vector<Literal>> ArgumentsFor(int iteration) const;
  absl::StatusOr<std::vector<Literal>> RunReference(std::span<const Literal> arguments);
  // Prints and writes what the flags ask for.
  absl::Status Publish(std::span<const Literal> arguments, std::span<const Literal> results);
  absl::Status Compare(Answer& answer, std::span<const Literal> arguments,
                       std::span<const Literal> results);
  // Adds to `verdict` which kernel is at fault, or finds fault with one.
  absl::Status Isolate(std::span<const Literal> arguments, const absl::Status& verdict);
  // Adds the time since the last lap to that stage's, and to the trace.
  void Lap(std::string_view stage);

  const RunFlags& flags_;
  const Devices& devices_;
  ModuleReport& report_;
  Stopwatch stopwatch_;
  // The end of the last lap, on the clock of the trace.
  absl::Duration traced_until_;

  LoadedModule input_;
  // What errors call the file.
  std::string input_name_;
  CompileOptions options_;
  // Absent on the interpreter.
  std::optional<Compilation> compilation_;
  std::unique_ptr<LoadedExecutable> test_;
  // Only for several iterations on CUDA.
  std::unique_ptr<Workspace> workspace_;
  std::unique_ptr<LoadedExecutable> reference_;
  // The last is that of the reference, if there is one.
  std::vector<Answer> answers_;
  // For the current arguments, once a mismatch has called for it.
  std::optional<Sensitivity> sensitivity_;
};

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_RUN_MODULE_RUN_H_
