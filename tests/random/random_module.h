#ifndef HLOKIT_TESTS_RANDOM_RANDOM_MODULE_H_
#define HLOKIT_TESTS_RANDOM_RANDOM_MODULE_H_

#include <cstdint>
#include <memory>
#include <string>

#include "hlo/ir/module.h"

namespace hlokit::random {

// What a test wants to meet often.
enum class Profile : uint8_t {
  kEverything,
  // The entry is one fusion.
  kFusion,
  // Tiny arrays of few types, so that the patterns of rewrite rules come up.
  kRewrites,
  // Arrays that are too large for `fuse` to pack together.
  kLargeArrays,
  // Updates, views and control flow on arrays of one type, so that any two may share memory.
  kBuffers,
  // Only the ops that move indices, on s32.
  kMoves,
};

struct RandomModuleOptions {
  Profile profile = Profile::kEverything;
  // How many steps (steps.h) the entry takes. If 0, a random number.
  int steps = 0;
  // Keeps to the ops and types that XLA:CPU has, and to results that XLA defines.
  bool portable = false;
};

// A valid module named `random_SEED`, of any ops, types, layouts and control flow.
//
// It ends on any arguments, and every right way to compute it gives the same results, NaN for NaN.
// So no comparison needs a tolerance, behind which a fault could hide.
std::unique_ptr<Module> RandomModule(uint64_t seed, const RandomModuleOptions& options = {});

// The text of a module of Profile::kFusion.
std::string RandomFusion(uint64_t seed, int steps);

}  // namespace hlokit::random

#endif  // HLOKIT_TESTS_RANDOM_RANDOM_MODULE_H_
