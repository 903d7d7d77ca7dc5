#ifndef HLOKIT_INTEGRATION_C_CONTAIN_H_
#define HLOKIT_INTEGRATION_C_CONTAIN_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace hlokit {

// Runs `work` for a host that we know nothing about, and waits for it. The work gets a thread with
// a large stack and the default floating-point modes; XLA's own threads may flush denormals.
// An exception comes back as Internal, or as ResourceExhausted if memory ran out.
absl::Status RunContained(absl::FunctionRef<absl::Status()> work);

}  // namespace hlokit

#endif  // HLOKIT_INTEGRATION_C_CONTAIN_H_
