#ifndef HLOKIT_EMITTERS_BACKEND_ASSEMBLER_H_
#define HLOKIT_EMITTERS_BACKEND_ASSEMBLER_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace hlokit {

// The cubin that `ptxas -O3 -arch=sm_<sm>` would write, made in this process. Thread-safe.
absl::StatusOr<std::string> Assemble(std::string_view ptx, int sm, bool line_info = false);

}  // namespace hlokit

#endif  // HLOKIT_EMITTERS_BACKEND_ASSEMBLER_H_
