#ifndef HLOKIT_RUNTIME_HOST_WARP_MATRICES_H_
#define HLOKIT_RUNTIME_HOST_WARP_MATRICES_H_

#include <span>

#include "runtime/host/abi/kernel_abi.h"

namespace hlokit {

// Does the `ldmatrix` or the `mma` at which all lanes of `warp` wait. An `mma` rounds each result
// once, to nearest; a GPU may keep fewer bits.
void ExchangeFragments(std::span<ThreadState, kWarpLanes> warp, SyncPoint kind);

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HOST_WARP_MATRICES_H_
