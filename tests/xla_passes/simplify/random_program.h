#ifndef HLOKIT_TESTS_XLA_PASSES_SIMPLIFY_RANDOM_PROGRAM_H_
#define HLOKIT_TESTS_XLA_PASSES_SIMPLIFY_RANDOM_PROGRAM_H_

#include <cstdint>
#include <memory>

#include "hlo/ir/module.h"

namespace hlokit {

struct RandomProgramOptions {
  int steps = 24;
  // The sizes that a dimension is drawn from.
  Dims sizes = {1, 2, 3, 4};
  int max_rank = 3;
  int64_t max_elements = 256;
};

// A valid module of f32 and s32 arrays in random layouts. Most ops read a recent result, so that
// the patterns of rules come up often. Loops, bitcasts, barriers and random draws are among them.
std::unique_ptr<Module> RandomProgram(uint64_t seed, const RandomProgramOptions& options = {});

}  // namespace hlokit

#endif  // HLOKIT_TESTS_XLA_PASSES_SIMPLIFY_RANDOM_PROGRAM_H_
