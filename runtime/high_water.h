#ifndef HLOKIT_RUNTIME_HIGH_WATER_H_
#define HLOKIT_RUNTIME_HIGH_WATER_H_

#include <cstdint>

namespace hlokit {

// The most bytes that a run's temporaries held at once. A value counts from the step that writes it
// to the last that touches it. Arguments, constants and results do not count.
struct HighWater {
  int64_t device_bytes = 0;
  int64_t host_bytes = 0;
};

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HIGH_WATER_H_
