#ifndef HLOKIT_RUNTIME_HOST_LAUNCH_H_
#define HLOKIT_RUNTIME_HOST_LAUNCH_H_

#include <span>

#include "absl/status/status.h"
#include "runtime/executable.h"
#include "runtime/host/abi/kernel_abi.h"
#include "runtime/host/thread_pool.h"
#include "runtime/host/traffic.h"

namespace hlokit {

// Runs all blocks of `kernel`. The caller starts alone and calls in `pool` only once the grid has
// proved slow enough to pay for waking it.
absl::Status RunGrid(const Kernel& kernel, const HostKernel& code, std::span<void* const> arguments,
                     ThreadPool& pool);

// Runs all blocks in order under a MemoryChecker, and adds their traffic to `log` unless it is
// null. Needs: `code` was compiled for that.
absl::Status RunGridChecked(const Kernel& kernel, const HostKernel& code,
                            std::span<void* const> arguments, const LaunchStep& launch,
                            TrafficLog* log);

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HOST_LAUNCH_H_
