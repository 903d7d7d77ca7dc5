#ifndef HLOKIT_TESTS_RANDOM_HOST_TRIAL_H_
#define HLOKIT_TESTS_RANDOM_HOST_TRIAL_H_

#include "absl/status/statusor.h"
#include "emitters/compile/compile.h"
#include "tests/random/trial.h"

namespace hlokit::random {

// With the IR verified. Host does not use the NVPTX back end, so one trial in eleven is assembled.
CompileOptions HostOptionsOf(const Trial& trial);

// Runs on Host with every access checked, and compares with the interpreter.
absl::Status CheckOnHost(const Trial& trial, const Executable& executable);

// Trial::CheckHlo, and then the above.
absl::Status CheckEverything(const Module& module);

}  // namespace hlokit::random

#endif  // HLOKIT_TESTS_RANDOM_HOST_TRIAL_H_
