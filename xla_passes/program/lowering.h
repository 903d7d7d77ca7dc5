#ifndef HLOKIT_XLA_PASSES_PROGRAM_LOWERING_H_
#define HLOKIT_XLA_PASSES_PROGRAM_LOWERING_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "hlo/ir/module.h"
#include "xla_passes/program/module_plans.h"
#include "xla_passes/program/program.h"

namespace hlokit {

// How deep calls, loops and conditionals may nest.
inline constexpr int kMaxControlDepth = 256;
// How many steps, buffers and views a program may have with every call expanded.
inline constexpr int64_t kMaxProgramSize = int64_t{1} << 23;

// Turns the entry into steps, in the order of each computation's instructions.
//
// Needs:      a verified module, which must outlive the program.
// Guarantees: a parameter is overwritten only if `input_output_alias` donates it; a buffer is
//             updated in place, in a loop too, if nothing reads its old value afterwards.
// Errors:     those of PlanModule; ResourceExhausted past the limits above.
// Cost:       near-linear in the program's size.
absl::StatusOr<Program> LowerToProgram(const Module& module, const ProgramOptions& options);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_PROGRAM_LOWERING_H_
