#include "benchmarks/gpu/time_modules.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <deque>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "driver/estimate.h"
#include "emitters/compile/compile.h"
#include "hlo/data/npy.h"
#include "hlo/data/random_arguments.h"
#include "hlo/load_module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "runtime/cuda/cuda_stream.h"
#include "runtime/run_steps.h"
#include "support/status_macros.h"
#include "support/stopwatch.h"
#include "tools/common/flag_set.h"

namespace hlokit {
namespace {

constexpr char kDriver[] = "libcuda.so.1";
constexpr int kRounds = 5;
// A round has fewer runs if they would take longer than this, or need more memory than that.
constexpr absl::Duration kRoundTime = absl::Milliseconds(50);
constexpr int64_t kRoundBytes = int64_t{8} << 30;
// Clearing the gate takes any GPU longer than this for each MiB.
constexpr absl::Duration kGateTimePerMebibyte = absl::Nanoseconds(100);

struct Settings {
  int runs = 16;
  int gate_mebibytes = 1024;
  std::string inputs;
};

// Times work on one stream with a pair of events.
class Timer {
 public:
  static absl::StatusOr<Timer> Create(const CudaContext& context, int gate_mebibytes) {
    Timer timer(context.driver(), gate_mebibytes);
    HLOKIT_ASSIGN_OR_RETURN(timer.stream_, context.CreateStream());
    HLOKIT_ASSIGN_OR_RETURN(timer.gate_, context.Allocate(timer.gate_bytes()));
    for (CudaHandle<CUevent>& handle : timer.events_) {
      HLOKIT_ASSIGN_OR_RETURN(handle, context.CreateEvent(CU_EVENT_DEFAULT));
    }
    return timer;
  }

  CUstream stream() const { return stream_.get(); }

  // Keeps the device busy for that long, so that later work queues up and the host's speed does not
  // count. That also empties the device's cache.
  absl::Status Stall(absl::Duration time) const {
    for (int64_t i = 0; i <= time / (gate_mebibytes_ * kGateTimePerMebibyte); ++i) {
      HLOKIT_RETURN_IF_ERROR(
          HLOKIT_CUDA_CALL(driver_, cuMemsetD8Async, gate_.get(), 0, gate_bytes(), stream()));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<double> Microseconds(absl::FunctionRef<absl::Status()> issue) const {
    HLOKIT_RETURN_IF_ERROR(HLOKIT_CUDA_CALL(driver_, cuEventRecord, events_[0].get(), stream()));
    HLOKIT_RETURN_IF_ERROR(issue());
    HLOKIT_RETURN_IF_ERROR(HLOKIT_CUDA_CALL(driver_, cuEventRecord, events_[1].get(), stream()));
    HLOKIT_RETURN_IF_ERROR(HLOKIT_CUDA_CALL(driver_, cuStreamSynchronize, stream()));
    float milliseconds = 0;
    HLOKIT_RETURN_IF_ERROR(HLOKIT_CUDA_CALL(driver_, cuEventElapsedTime, &milliseconds,
                                            events_[0].get(), events_[1].get()));
    return 1000.0 * milliseconds;
  }

 private:
  Timer(const CudaDriver& driver, int gate_mebibytes)
      : driver_(driver), gate_mebibytes_(gate_mebibytes) {}

  int64_t gate_bytes() const { return int64_t{gate_mebibytes_} << 20; }

  const CudaDriver& driver_;
  int gate_mebibytes_;
  CudaHandle<CUstream> stream_;
  CudaHandle<CUdeviceptr> gate_;
  std::array<CudaHandle<CUevent>, 2> events_;
};

// A program on the device, with copies of its memory that each hold the arguments.
class Subject {
 public:
  Subject(const CudaContext& context, const Timer& timer, DeviceProgram program)
      : context_(context), timer_(timer), program_(std::move(program)) {}

  absl::Status Measure(std::span<const Literal> arguments, int most_runs,
                       llvm::json::Object& figures) {
    if (program_.map.host_bytes() > 0) {
      HLOKIT_ASSIGN_OR_RETURN(pinned_, context_.AllocatePinned(program_.map.host_bytes()));
    }
    HLOKIT_RETURN_IF_ERROR(AddCopy(arguments));

    HLOKIT_ASSIGN_OR_RETURN(const double once, timer_.Microseconds([&] { return Issue(0); }));
    const int64_t runs = std::clamp<int64_t>(
        std::min(kRoundTime / absl::Microseconds(once),
                 kRoundBytes / std::max<int64_t>(program_.map.workspace_bytes(), 1)),
        1, most_runs);
    for (int i = 0; i < runs; ++i) HLOKIT_RETURN_IF_ERROR(AddCopy(arguments));
    figures["runs"] = runs;
    HLOKIT_ASSIGN_OR_RETURN(figures["warm_us"], Median(/*rotates=*/false));
    HLOKIT_ASSIGN_OR_RETURN(figures["rotating_us"], Median(/*rotates=*/true));
    return absl::OkStatus();
  }

 private:
  absl::Status AddCopy(std::span<const Literal> arguments) {
    HLOKIT_ASSIGN_OR_RETURN(workspaces_.emplace_back(),
                            context_.Allocate(program_.map.workspace_bytes()));
    copies_.emplace_back(context_, program_, workspaces_.back().get(), pinned_, timer_.stream());
    HLOKIT_RETURN_IF_ERROR(WriteArguments(program_.executable, arguments, copies_.back()));
    // The first run loads the kernels, and the second records the graphs.
    HLOKIT_RETURN_IF_ERROR(Issue(copies_.size() - 1));
    return Issue(copies_.size() - 1);
  }

  absl::Status Issue(size_t copy) {
    const Stopwatch stopwatch;
    const absl::Status status =
        IssueSteps(program_.executable, copies_[copy], {.time = absl::Seconds(5)});
    issue_time_ = stopwatch.Elapsed();
    return status;
  }

  // Of one run, over the rounds. Each round starts with a run that is not timed.
  absl::StatusOr<double> Median(bool rotates) {
    std::array<double, kRounds> times = {};
    for (double& time : times) {
      HLOKIT_RETURN_IF_ERROR(timer_.Stall(std::min(issue_time_ * copies_.size(), kRoundTime / 5)));
      HLOKIT_RETURN_IF_ERROR(Issue(0));
      HLOKIT_ASSIGN_OR_RETURN(time, timer_.Microseconds([&] {
        for (size_t i = 1; i < copies_.size(); ++i) HLOKIT_RETURN_IF_ERROR(Issue(rotates ? i : 0));
        return absl::OkStatus();
      }));
    }
    std::ranges::sort(times);
    return times[kRounds / 2] / (copies_.size() - 1);
  }

  const CudaContext& context_;
  const Timer& timer_;
  const DeviceProgram program_;
  PinnedMemory pinned_;
  std::vector<CudaHandle<CUdeviceptr>> workspaces_;
  std::deque<CudaStream> copies_;
  // What the host took for the last run.
  absl::Duration issue_time_;
};

absl::Status TimeModule(const CudaContext& context, const Timer& timer, const std::string& file,
                        const std::string& inputs, int most_runs, llvm::json::Object& figures) {
  HLOKIT_ASSIGN_OR_RETURN(LoadedModule loaded, LoadModule(file));
  HLOKIT_ASSIGN_OR_RETURN(const std::vector<Literal> arguments, RandomArguments(*loaded.module, 0));
  HLOKIT_ASSIGN_OR_RETURN(
      Compilation compilation,
      Compile(std::move(loaded.module),
              {.kernels = {.arch = TargetFor(context.arch()), .ptx = true, .cubin = true}}));
  if (!inputs.empty()) HLOKIT_RETURN_IF_ERROR(WriteArguments(inputs, arguments));
  figures["launches"] = compilation.program.CountSteps(ProgramStep::Kind::kLaunch);
  figures["bytes"] = compilation.buffers.parameter_bytes + compilation.buffers.result_bytes;
  // Beside the measured times, this calibrates the model of the GPU.
  if (const auto* gpu = std::ranges::find(kGpuModels, context.arch().sm, &GpuModel::sm);
      gpu != std::end(kGpuModels)) {
    if (const auto estimate = EstimateTime(compilation, arguments, *gpu); estimate.ok())
      figures["estimated_us"] = 1e6 * estimate->seconds;
  }
  HLOKIT_ASSIGN_OR_RETURN(DeviceProgram program,
                          DeviceProgram::Upload(context, std::move(compilation.executable)));
  return Subject(context, timer, std::move(program)).Measure(arguments, most_runs, figures);
}

absl::Status Run(std::span<const std::string> arguments) {
  Settings settings;
  FlagSet set;
  set.AddCount("runs", "The most in one round.", 1, settings.runs);
  set.AddCount("gate_mebibytes", "Memory to clear, to stall the device.", 1,
               settings.gate_mebibytes);
  set.AddText("inputs", "DIR", "Gets the arguments of the n-th file, in DIR/n.", settings.inputs);
  CommandLine line;
  HLOKIT_RETURN_IF_ERROR(set.Parse(arguments, line));
  HLOKIT_ASSIGN_OR_RETURN(const auto context, CudaContext::Open(kDriver, 0));
  return context->Enter([&]() -> absl::Status {
    HLOKIT_ASSIGN_OR_RETURN(const Timer timer, Timer::Create(*context, settings.gate_mebibytes));
    for (size_t i = 0; i < line.files.size(); ++i) {
      const std::string inputs =
          settings.inputs.empty() ? "" : absl::StrCat(settings.inputs, "/", i);
      llvm::json::Object figures{{"inputs", inputs}};
      const absl::Status status =
          TimeModule(*context, timer, line.files[i], inputs, settings.runs, figures);
      if (!status.ok()) figures["error"] = llvm::json::fixUTF8(status.message());
      PrintResult(llvm::formatv("{0}\n", llvm::json::Value(std::move(figures))).str());
      std::fflush(stdout);
      // A fault ruins the context.
      if (absl::IsInternal(status)) return status;
    }
    return absl::OkStatus();
  });
}

}  // namespace

absl::StatusOr<ExitCode> TimeModules(std::span<const std::string> arguments) {
  const absl::Status status = Run(arguments);
  return status.ok() ? ExitCode::kSuccess : PrintError(status);
}

}  // namespace hlokit
