#ifndef HLOKIT_XLA_PASSES_COMMON_PRICES_H_
#define HLOKIT_XLA_PASSES_COMMON_PRICES_H_

#include "hlo/ir/computation.h"

namespace hlokit {

// What code costs LLVM and ptxas to compile. The unit is 0.05 ms on a Xeon at 2.6 GHz, about what a
// simple op adds to a typical kernel. `benchmarks/compile_time/run prices` measures them anew.

// An array that a kernel takes, or a value that it keeps for a later kernel.
inline constexpr double kArrayPrice = 8;
// A loop's blocks and counter, and one shuffle among the threads that share the loop.
inline constexpr double kLoopPrice = 8;
inline constexpr double kShufflePrice = 2;
// A call to a routine.
inline constexpr double kCallPrice = 8;
// ptxas takes more than linear time over a kernel whose price is much higher.
inline constexpr double kKernelPrice = 2500;

// One copy of the elementwise op's own code.
double ExpandedPrice(const Instruction& elementwise);

// Whether the op is so costly that a kernel which repeats it calls one copy, which is a routine.
bool IsRoutine(const Instruction& elementwise);
// Whether a kernel with that many uses of one routine calls it.
bool IsWorthCalling(const Instruction& routine, int64_t uses);

// What each further use of the op adds to a kernel.
double PriceOf(const Instruction& elementwise);
// The same for all the ops of a scalar computation, and at least 1.
double PriceOf(const Computation& combiner);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_COMMON_PRICES_H_
