#ifndef HLOKIT_RUNTIME_VERIFY_EXECUTABLE_H_
#define HLOKIT_RUNTIME_VERIFY_EXECUTABLE_H_

#include "absl/status/status.h"
#include "runtime/executable.h"

namespace hlokit {

// Checks all that a platform relies on without looking at code: indices are in range, slices lie
// inside their allocations, no step writes a constant, and launches fit a GPU's limits.
// Fails with InvalidArgument. Cost: linear in the steps and their arguments.
absl::Status VerifyExecutable(const Executable& executable);

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_VERIFY_EXECUTABLE_H_
