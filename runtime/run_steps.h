#ifndef HLOKIT_RUNTIME_RUN_STEPS_H_
#define HLOKIT_RUNTIME_RUN_STEPS_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/literal.h"
#include "runtime/executable.h"
#include "runtime/stream.h"
#include "support/loop_limit.h"

namespace hlokit {

// The part of a run that all platforms share: checks and writes the arguments, walks the steps and
// reads the results. Control flow is decided here, on the CPU.
//
// Needs: `executable` is verified.
// Fails with InvalidArgument if the arguments do not match the parameters, and with
// ResourceExhausted if a while loop passes `loop_limit`.
absl::StatusOr<std::vector<Literal>> RunSteps(const Executable& executable,
                                              std::span<const Literal> arguments, Stream& stream,
                                              LoopLimit loop_limit);

// The parts of that. IssueSteps waits for the stream only where control flow needs it.
absl::Status WriteArgument(const Executable& executable, size_t number, const Literal& argument,
                           Stream& stream);
absl::Status WriteArguments(const Executable& executable, std::span<const Literal> arguments,
                            Stream& stream);
absl::Status IssueSteps(const Executable& executable, Stream& stream, LoopLimit loop_limit);
absl::StatusOr<std::vector<Literal>> ReadResults(const Executable& executable, Stream& stream);

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_RUN_STEPS_H_
