#ifndef HLOKIT_SUPPORT_HOST_MEMORY_H_
#define HLOKIT_SUPPORT_HOST_MEMORY_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"

namespace hlokit {

// This process's memory in RAM, without mapped files, whose pages the kernel drops as it likes.
int64_t ResidentBytes();

// What it can still allocate and touch, by the machine, its control group and `ulimit -v`.
int64_t AvailableBytes();

// ResourceExhausted, as `<what> needs 3.0 GiB of memory, ...`, unless that much is available. Linux
// would grant the allocation and then kill the process.
absl::Status CheckAvailable(int64_t bytes, std::string_view what);

}  // namespace hlokit

#endif  // HLOKIT_SUPPORT_HOST_MEMORY_H_
