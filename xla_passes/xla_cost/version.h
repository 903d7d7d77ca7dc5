#ifndef HLOKIT_XLA_PASSES_XLA_COST_VERSION_H_
#define HLOKIT_XLA_PASSES_XLA_COST_VERSION_H_

#include <cstdint>

namespace hlokit {

// The two generations of XLA:GPU's partitioner and inliner, by the jaxlib that ships them.
enum class XlaVersion : uint8_t {
  // Groups by opcode, and inlines without a limit on size.
  k050,
  // Since February 2025: groups by indexing map, and inlines only single calls, up to a size.
  kCurrent,
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_XLA_COST_VERSION_H_
