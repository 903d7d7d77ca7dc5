#ifndef HLOKIT_SUPPORT_STOPWATCH_H_
#define HLOKIT_SUPPORT_STOPWATCH_H_

#include <chrono>
#include <string>
#include <utility>

#include "absl/time/time.h"

namespace hlokit {

struct StageTime {
  std::string stage;
  absl::Duration time;
};

// Measures wall time on a clock that never steps.
class Stopwatch {
 public:
  absl::Duration Elapsed() const { return absl::FromChrono(Clock::now() - start_); }

  // The time since the last lap, or since construction.
  absl::Duration Lap() {
    const Clock::time_point now = Clock::now();
    return absl::FromChrono(now - std::exchange(start_, now));
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace hlokit

#endif  // HLOKIT_SUPPORT_STOPWATCH_H_
