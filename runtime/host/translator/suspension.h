#ifndef HLOKIT_RUNTIME_HOST_TRANSLATOR_SUSPENSION_H_
#define HLOKIT_RUNTIME_HOST_TRANSLATOR_SUSPENSION_H_

#include <string_view>

#include "llvm/IR/Function.h"
#include "runtime/host/abi/kernel_abi.h"

namespace hlokit::ptx {

// A call of `void(SyncPoint)` by this name marks where a thread waits.
inline constexpr std::string_view kSyncPointMark = "hlokit.sync_point";

// Makes the KernelEntry `entry` return at each mark, and resume there from a switch at its top. The
// values and variables that cross a mark go through the thread's frame. Sets the sync points and
// the frame's size in `kernel`.
//
// Cost: near-linear in the kernel's size.
void SuspendAtSyncPoints(llvm::Function& entry, HostKernel& kernel);

}  // namespace hlokit::ptx

#endif  // HLOKIT_RUNTIME_HOST_TRANSLATOR_SUSPENSION_H_
