#ifndef HLOKIT_TESTS_RANDOM_RANDOM_MODULE_H_
#define HLOKIT_TESTS_RANDOM_RANDOM_MODULE_H_

#include <cstdint>
#include <memory>

#include "hlo/ir/module.h"

namespace hlokit::random {

struct RandomModuleOptions {
  // Keeps to the ops and types that XLA:CPU has, and to results that XLA defines.
  bool portable = false;
};

// A valid module named `random_SEED`, of any ops, types, layouts and control flow.
//
// It ends on any arguments, and every right way to compute it gives the same results, NaN for NaN.
// So no comparison needs a tolerance, behind which a fault could hide.
std::unique_ptr<Module> RandomModule(uint64_t seed, const RandomModuleOptions& options = {});

}  // namespace hlokit::random

#endif  // HLOKIT_TESTS_RANDOM_RANDOM_MODULE_H_
