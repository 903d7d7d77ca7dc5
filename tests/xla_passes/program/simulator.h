#ifndef HLOKIT_TESTS_XLA_PASSES_PROGRAM_SIMULATOR_H_
#define HLOKIT_TESTS_XLA_PASSES_PROGRAM_SIMULATOR_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/literal.h"
#include "xla_passes/program/buffer_assignment.h"
#include "xla_passes/program/program.h"

namespace hlokit {

// Runs a program on plain bytes at the assigned addresses, with the interpreter in place of the
// kernels. It knows nothing of liveness: a buffer that is reused too early gives a wrong result.
//
// Fails if an address is misaligned or outside its allocation, if a step writes over another of its
// own buffers, or if one writes to a constant or to a parameter that is not donated.
absl::StatusOr<std::vector<Literal>> Simulate(const Program& program,
                                              const BufferAssignment& assignment,
                                              std::span<const Literal> arguments);

}  // namespace hlokit

#endif  // HLOKIT_TESTS_XLA_PASSES_PROGRAM_SIMULATOR_H_
