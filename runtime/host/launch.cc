#include "runtime/host/launch.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <utility>

#include "absl/synchronization/mutex.h"
#include "runtime/host/block_runner.h"
#include "runtime/host/memory_checker.h"
#include "runtime/host/traffic_counter.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

constexpr std::chrono::microseconds kTimeWorthSharing(100);
// Enough pieces that a slow core does not keep the others waiting.
constexpr int64_t kChunksPerThread = 16;

absl::Status RunInParallel(const Kernel& kernel, const HostKernel& code,
                           std::span<void* const> arguments, int64_t first, ThreadPool& pool) {
  const int64_t end = kernel.block_count();
  const int64_t chunk = std::max<int64_t>(1, (end - first) / (kChunksPerThread * pool.threads()));
  std::atomic<int64_t> next = first;
  absl::Mutex mutex;
  absl::Status result;
  pool.Share(end - first - 1, [&] {
    BlockRunner runner(kernel, code, arguments);
    for (int64_t begin = next.fetch_add(chunk); begin < end; begin = next.fetch_add(chunk)) {
      const absl::Status status = runner.Run(begin, std::min(begin + chunk, end));
      if (status.ok()) continue;
      next = end;
      const absl::MutexLock lock(mutex);
      result.Update(status);
    }
  });
  return result;
}

}  // namespace

absl::Status RunGrid(const Kernel& kernel, const HostKernel& code, std::span<void* const> arguments,
                     ThreadPool& pool) {
  const int64_t blocks = kernel.block_count();
  BlockRunner runner(kernel, code, arguments);
  if (blocks <= 2 || pool.threads() == 1) return runner.Run(0, blocks);

  // The batches double, so the clock is read a logarithmic number of times.
  const auto deadline = std::chrono::steady_clock::now() + kTimeWorthSharing;
  int64_t done = 0;
  do {
    const int64_t end = std::min(2 * done + 1, blocks);
    HLOKIT_RETURN_IF_ERROR(runner.Run(done, end));
    if (end == blocks) return absl::OkStatus();
    done = end;
  } while (std::chrono::steady_clock::now() < deadline);
  return RunInParallel(kernel, code, arguments, done, pool);
}

absl::Status RunGridChecked(const Kernel& kernel, const HostKernel& code,
                            std::span<void* const> arguments, const LaunchStep& launch,
                            TrafficLog* log) {
  MemoryChecker checker(kernel, code, launch, arguments);
  TrafficCounter traffic;
  BlockRunner runner(kernel, code, arguments, &checker, log != nullptr ? &traffic : nullptr);
  HLOKIT_RETURN_IF_ERROR(runner.Run(0, kernel.block_count()));
  if (log != nullptr) log->Add(kernel.name, traffic.Finish());
  return checker.CheckAllWritten();
}

}  // namespace hlokit
