#ifndef HLOKIT_RUNTIME_HOST_KERNEL_ENTRY_H_
#define HLOKIT_RUNTIME_HOST_KERNEL_ENTRY_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/GlobalVariable.h"
#include "runtime/host/kernel_abi.h"

namespace hlokit {

inline constexpr unsigned kSharedAddressSpace = 3;

// Its size, and the alignment that a GPU would give it.
ModuleGlobal DescribeGlobal(const llvm::GlobalVariable& global);

// Moves the body of `kernel` into a new KernelEntry called `symbol`, and erases `kernel`.
//
// Parameters, shared arrays and special registers become loads from the ThreadState. At a barrier
// or shuffle the entry returns, and a switch at its top resumes there; the values that cross such a
// point go through the thread's frame.
//
// Needs:  no constant expression mentions a shared array.
// Yields: the kernel's description, but for `entry` and `tables`.
// Cost:   near-linear in the kernel's size.
absl::StatusOr<HostKernel> BuildKernelEntry(llvm::Function& kernel, std::string_view symbol);

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HOST_KERNEL_ENTRY_H_
