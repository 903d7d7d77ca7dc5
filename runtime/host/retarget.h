#ifndef HLOKIT_RUNTIME_HOST_RETARGET_H_
#define HLOKIT_RUNTIME_HOST_RETARGET_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "llvm/IR/Module.h"
#include "runtime/executable.h"
#include "runtime/host/kernel_abi.h"

namespace hlokit {

// Rewrites an NVPTX module into one that the x86 back end can compile.
//
// Needs:      `module` is valid and has the x86 data layout; no two of `kernels` have one name.
// Guarantees: floating-point operations are neither fused nor approximated. The only exports are
//             the kernels' entries, as KernelSymbol(i), and the tables that the result lists, as
//             TableSymbol(i). Whatever Host does not model is an Unimplemented error that names it.
// Yields:     a description of each of `kernels`, without addresses.
absl::StatusOr<std::vector<HostKernel>> RetargetToHost(llvm::Module& module,
                                                       std::span<const Kernel* const> kernels,
                                                       bool check_memory);

std::string KernelSymbol(size_t index);
std::string TableSymbol(size_t index);

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HOST_RETARGET_H_
