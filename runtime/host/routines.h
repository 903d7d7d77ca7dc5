#ifndef HLOKIT_RUNTIME_HOST_ROUTINES_H_
#define HLOKIT_RUNTIME_HOST_ROUTINES_H_

#include <cstdint>
#include <string_view>
#include <vector>

namespace hlokit {

struct Routine {
  std::string_view symbol;
  uintptr_t address;
};

// The arithmetic that compiled kernels may call: PTX instructions that LLVM IR cannot express, as
// `ptx.<instruction>`, and the library functions that the x86 back end relies on. Nothing is looked
// up in the process, so it does not matter how the program was linked.
std::vector<Routine> ArithmeticRoutines();

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HOST_ROUTINES_H_
