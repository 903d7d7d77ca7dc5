#ifndef HLOKIT_TESTS_EMITTERS_KERNEL_CHECK_H_
#define HLOKIT_TESTS_EMITTERS_KERNEL_CHECK_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "emitters/compile/compile.h"
#include "hlo/data/compare.h"

namespace hlokit {

struct KernelCheck {
  PlanOptions plan;
  GpuArch arch;
  Tolerance tolerance = Tolerance::Exact();
  // Random ones if empty.
  std::optional<std::vector<Literal>> arguments;
  // Host does not use the NVPTX back end, so only assembling shows that it accepts a kernel.
  bool assemble = true;
};

// Compiles HLO text with its fusions as written; a file without ENTRY is one fusion.
Compilation CompileOrFail(std::string_view text, const KernelCheck& check = {});

// Runs on Host with every access checked.
absl::StatusOr<std::vector<Literal>> RunChecked(const Executable& executable,
                                                const std::vector<Literal>& arguments);

// Compiles, runs and fails the test unless the results are the interpreter's.
Compilation CheckKernels(std::string_view text, const KernelCheck& check = {});

// All that `hlo-opt --stage=plan` would print.
std::string PlanText(const Compilation& compilation);
int64_t LaunchCount(const Compilation& compilation);

// Sizes on both sides of a vector, a warp and a block.
inline constexpr int64_t kBoundarySizes[] = {0,   1,   2,   3,   4,   5,   31,   32,  33,
                                             127, 128, 129, 255, 256, 257, 1024, 1025};

}  // namespace hlokit

#endif  // HLOKIT_TESTS_EMITTERS_KERNEL_CHECK_H_
