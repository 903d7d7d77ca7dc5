#ifndef HLOKIT_HLO_EVAL_INTERPRETER_H_
#define HLOKIT_HLO_EVAL_INTERPRETER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"

namespace hlokit {

struct InterpretOptions {
  // One execution of a while loop that would run its body more often is an error.
  int64_t max_loop_iterations = 1'000'000;
  // So is one that is still going after this long; see LoopLimit.
  absl::Duration max_loop_time = absl::InfiniteDuration();
  // A compiler may choose the last bits of sums, transcendental functions, complex arithmetic and
  // solvers. Trial 0 computes these in f64 and rounds once. Each other trial rounds them in a way
  // of its own, as a compiler might, which shows how far rounding can move a result.
  int rounding_trial = 0;
};

// The reference that compiled code is compared with: one instruction at a time, one rounding an
// instruction, and no indexing maps. `arguments` are the leaves of the entry's parameters, in
// order; the result is the leaves of its root.
//
// Needs:  a verified module.
// Errors: InvalidArgument if the arguments do not fit; Unimplemented, before anything runs, with a
//         line for each op that cannot; ResourceExhausted for a loop beyond its limit or an array
//         beyond this machine's memory.
// Cost:   a value is freed after its last use, and updated in place by it where possible.
//
// XLA leaves the values of its stateful random ops open. Here the `rng` and
// `rng-get-and-update-state` instructions that a run executes are numbered n = 0, 1, ..., going
// through each computation in order and into callees where they are called. Then
//
//   rng-get-and-update-state is u64[2] {0, n}, and
//   rng(a, b) maps each w of the u64 array that rng_philox makes from the state {n, 0, 0} to
//     uniform integers:  a + w % (b - a), in u64, or a if b == a
//     uniform floats:    r = convert(a + (b - a) * ((w >> 11) * 2^-53)), in f64, or a unless r < b
//     normal:            convert(a + b * (sqrt(-2 log u) * cos(2 pi v))), in f64,
//                        with u = ((w >> 32) + 1) * 2^-32 and v = (w mod 2^32) * 2^-32.
absl::StatusOr<std::vector<Literal>> Interpret(const Module& module,
                                               std::span<const Literal> arguments,
                                               const InterpretOptions& options = {});

// The leaves of one instruction's result, from the leaves of its operands in order: for constant
// folding. Fails as Interpret does, and for a parameter or an instruction with side effects.
absl::StatusOr<std::vector<Literal>> Evaluate(const Instruction& instruction,
                                              std::span<const Literal> operands,
                                              const InterpretOptions& options = {});

}  // namespace hlokit

#endif  // HLOKIT_HLO_EVAL_INTERPRETER_H_
