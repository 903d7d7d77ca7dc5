#ifndef HLOKIT_RUNTIME_HOST_COMPILE_UNIT_H_
#define HLOKIT_RUNTIME_HOST_COMPILE_UNIT_H_

#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "llvm/Support/MemoryBuffer.h"
#include "runtime/executable.h"
#include "runtime/host/abi/kernel_abi.h"
#include "runtime/host/translator/translator.h"

namespace hlokit {

struct HostObject {
  // x86-64 ELF, with the exports that ptx::Translate describes.
  std::unique_ptr<llvm::MemoryBuffer> file;
  std::vector<HostKernel> kernels;
};

// Compiles `kernels`, which have distinct names, from their PTX. Thread-safe.
//
// Small grids get unoptimized code for any x86-64, which is made several times faster; large ones
// get optimized code for this CPU. Both compute the same values.
absl::StatusOr<HostObject> CompileUnitForHost(const CodeUnit& unit,
                                              std::span<const Kernel* const> kernels,
                                              const ptx::TranslationOptions& options);

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HOST_COMPILE_UNIT_H_
