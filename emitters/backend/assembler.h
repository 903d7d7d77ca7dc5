#ifndef HLOKIT_EMITTERS_BACKEND_ASSEMBLER_H_
#define HLOKIT_EMITTERS_BACKEND_ASSEMBLER_H_

#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace hlokit {

// The cubin that `ptxas -O3 -arch=sm_<sm>` would write, made in this process. Thread-safe.
// ptxas 12.9 crashes on a few valid kernels, and those get the cubin of `-O1`.
absl::StatusOr<std::string> Assemble(std::string_view ptx, int sm, bool line_info = false);

// What the assembler gives each thread of a kernel.
struct KernelResources {
  int registers = 0;
  int64_t spilled_bytes = 0;
};
// By the kernel's name, for the PTX's own target. It takes as long as Assemble.
absl::StatusOr<std::map<std::string, KernelResources>> ResourcesOf(std::string_view ptx);

}  // namespace hlokit

#endif  // HLOKIT_EMITTERS_BACKEND_ASSEMBLER_H_
