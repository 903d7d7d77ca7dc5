// Times copies from the host to a GPU, from pinned memory and from pageable, and prints a line of
// JSON for each size. Without a GPU it prints one line that says so, and exits with 3.
//
//   tools/bazel run //benchmarks/host_to_device

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "runtime/cuda/context.h"
#include "support/status_macros.h"
#include "support/stopwatch.h"
#include "tools/common/console.h"
#include "tools/common/flag_set.h"

namespace hlokit {
namespace {

constexpr int64_t kLeastBytes = int64_t{1} << 12;

struct Settings {
  int mebibytes = 256;
  int repeats = 20;
};

// The best of several.
absl::StatusOr<double> SecondsToCopy(const CudaDriver& driver, CUstream stream, CUdeviceptr to,
                                     const void* from, int64_t bytes, int repeats) {
  absl::Duration best = absl::InfiniteDuration();
  for (int i = 0; i < repeats; ++i) {
    const Stopwatch stopwatch;
    HLOKIT_RETURN_IF_ERROR(HLOKIT_CUDA_CALL(driver, cuMemcpyHtoDAsync, to, from, bytes, stream));
    HLOKIT_RETURN_IF_ERROR(HLOKIT_CUDA_CALL(driver, cuStreamSynchronize, stream));
    best = std::min(best, stopwatch.Elapsed());
  }
  return absl::ToDoubleSeconds(std::max(best, absl::Nanoseconds(1)));
}

absl::Status Measure(const CudaContext& context, const Settings& settings) {
  const int64_t most = int64_t{settings.mebibytes} << 20;
  HLOKIT_ASSIGN_OR_RETURN(const auto device, context.Allocate(most));
  HLOKIT_ASSIGN_OR_RETURN(const PinnedMemory pinned, context.AllocatePinned(most));
  HLOKIT_ASSIGN_OR_RETURN(const auto stream, context.CreateStream());
  std::memset(pinned.memory.get(), 1, most);
  const std::vector<std::byte> pageable(most, std::byte{1});
  for (int64_t bytes = kLeastBytes; bytes <= most; bytes *= 4) {
    const auto seconds = [&](const void* from) {
      return SecondsToCopy(context.driver(), stream.get(), device.get(), from, bytes,
                           settings.repeats);
    };
    HLOKIT_ASSIGN_OR_RETURN(const double from_pinned, seconds(pinned.memory.get()));
    HLOKIT_ASSIGN_OR_RETURN(const double from_pageable, seconds(pageable.data()));
    PrintResult(absl::StrFormat(
        R"({"bytes": %d, "pinned_gb_per_s": %.2f, "pageable_gb_per_s": %.2f, "ratio": %.2f})"
        "\n",
        bytes, bytes / from_pinned / 1e9, bytes / from_pageable / 1e9,
        from_pageable / from_pinned));
  }
  return absl::OkStatus();
}

absl::StatusOr<ExitCode> Run(std::span<const std::string> arguments) {
  Settings settings;
  FlagSet set;
  set.AddCount("mebibytes", "The largest copy.", 1, settings.mebibytes);
  set.AddCount("repeats", "Of each copy.", 1, settings.repeats);
  CommandLine line;
  if (const absl::Status parsed = set.Parse(arguments, line); !parsed.ok())
    return PrintError(parsed);

  const auto context = CudaContext::Open("libcuda.so.1", 0);
  if (!context.ok()) {
    PrintResult(absl::StrFormat(
        "{\"measured\": false, \"reason\": \"this needs a GPU: %s\"}\n",
        absl::StrReplaceAll(context.status().message(), {{"\"", "'"}, {"\\", "/"}})));
    return ExitCode::kCannotRunHere;
  }
  const absl::Status status = (*context)->Enter([&] { return Measure(**context, settings); });
  return status.ok() ? ExitCode::kSuccess : PrintError(status);
}

}  // namespace
}  // namespace hlokit

int main(int argc, char** argv) { return hlokit::ToolMain(argc, argv, hlokit::Run); }
