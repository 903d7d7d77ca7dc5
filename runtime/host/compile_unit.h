#ifndef HLOKIT_RUNTIME_HOST_COMPILE_UNIT_H_
#define HLOKIT_RUNTIME_HOST_COMPILE_UNIT_H_

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "llvm/Support/MemoryBuffer.h"
#include "runtime/executable.h"
#include "runtime/host/kernel_abi.h"

namespace hlokit {

struct HostObject {
  // x86-64 ELF, with the exports that RetargetToHost describes.
  std::unique_ptr<llvm::MemoryBuffer> file;
  std::vector<HostKernel> kernels;
};

// Compiles `kernels`, which are all in `bitcode` and have distinct names. Thread-safe.
//
// Small grids get unoptimized code for any x86-64, which is made several times faster; large ones
// get optimized code for this CPU. Both compute the same values.
absl::StatusOr<HostObject> CompileUnitForHost(std::string_view bitcode,
                                              std::span<const Kernel* const> kernels,
                                              bool check_memory);

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HOST_COMPILE_UNIT_H_
