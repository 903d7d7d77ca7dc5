#ifndef HLOKIT_TESTS_XLA_PASSES_REMAT_RANDOM_STEP_H_
#define HLOKIT_TESTS_XLA_PASSES_REMAT_RANDOM_STEP_H_

#include <cstdint>
#include <string>

namespace hlokit {

struct RandomStepOptions {
  int blocks = 4;
  // Whether blocks may get a mark, a barrier or a trip to the host.
  bool has_marks = false;
};

// The text of something like a training step: random blocks run forward, and then in reverse each
// is computed again, or not, and its values are folded into a running gradient.
std::string RandomStep(uint64_t seed, const RandomStepOptions& options);

}  // namespace hlokit

#endif  // HLOKIT_TESTS_XLA_PASSES_REMAT_RANDOM_STEP_H_
