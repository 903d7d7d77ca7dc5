#ifndef HLOKIT_TESTS_FUZZ_ACCEPTED_MODULE_H_
#define HLOKIT_TESTS_FUZZ_ACCEPTED_MODULE_H_

#include <string_view>

#include "hlo/load_module.h"

namespace hlokit {

// Aborts unless `bytes` are either refused with a place, or are a module that reads back from its
// text and its proto, and on which the passes and the planner find no fault of their own.
void ReadAndExercise(std::string_view bytes, InputFormat format);

}  // namespace hlokit

#endif  // HLOKIT_TESTS_FUZZ_ACCEPTED_MODULE_H_
