#ifndef HLOKIT_SUPPORT_PARALLEL_H_
#define HLOKIT_SUPPORT_PARALLEL_H_

#include <cstdint>

#include "absl/functional/function_ref.h"

namespace hlokit {

// The cores that this process may run on; at least 1.
int AvailableCores();

// Calls `task` once with each of 0 to count - 1, started in that order, on at most `jobs` threads.
// The caller's is one of them, so one task or one job starts no thread.
void ForEachInParallel(int64_t count, int jobs, absl::FunctionRef<void(int64_t)> task);

}  // namespace hlokit

#endif  // HLOKIT_SUPPORT_PARALLEL_H_
