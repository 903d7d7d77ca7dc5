#ifndef HLOKIT_RUNTIME_RUN_STEPS_H_
#define HLOKIT_RUNTIME_RUN_STEPS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/literal.h"
#include "runtime/executable.h"
#include "runtime/stream.h"

namespace hlokit {

// The part of a run that all platforms share: checks and writes the arguments, walks the steps and
// reads the results. Control flow is decided here, on the CPU.
//
// Needs: `executable` is verified.
// Fails with InvalidArgument if the arguments do not match the parameters, and with
// ResourceExhausted if a while loop wants more than `max_while_iterations` in one go.
absl::StatusOr<std::vector<Literal>> RunSteps(const Executable& executable,
                                              std::span<const Literal> arguments, Stream& stream,
                                              int64_t max_while_iterations);

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_RUN_STEPS_H_
