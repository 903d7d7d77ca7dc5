#ifndef HLOKIT_RUNTIME_HOST_WARP_EXCHANGE_H_
#define HLOKIT_RUNTIME_HOST_WARP_EXCHANGE_H_

#include <cstdint>
#include <optional>
#include <span>

#include "runtime/host/abi/kernel_abi.h"

namespace hlokit {

// A set of lanes, one bit each.
using Lanes = uint32_t;

struct AbsentSource {
  int reader;
  int source;
};

// Does the ballot or the shuffle at which the `members` of `warp` wait. A lane that reads one which
// is no member keeps its own value, where a GPU's is undefined; the first such read is returned.
std::optional<AbsentSource> ExchangeInWarp(std::span<ThreadState> warp, Lanes members,
                                           SyncPoint kind);

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HOST_WARP_EXCHANGE_H_
