#ifndef HLOKIT_HLO_EVAL_RANDOM_H_
#define HLOKIT_HLO_EVAL_RANDOM_H_

#include <cstdint>
#include <vector>

#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"

namespace hlokit::eval {

// The new state and the bits, as XLA:CPU gives them. The default algorithm is Philox.
// Needs: a state of u64[2] or u64[3], and an output of integers or floats.
std::vector<Literal> RngBitGenerator(const Instruction& generator, const Literal& state);

// The two stateful ops, as interpreter.h defines them for the `draw`-th of a run.
Literal Rng(const Instruction& rng, const Literal& a, const Literal& b, uint64_t draw);
Literal RngGetAndUpdateState(const Instruction& instruction, uint64_t draw);

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_RANDOM_H_
