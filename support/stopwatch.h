#ifndef HLOKIT_SUPPORT_STOPWATCH_H_
#define HLOKIT_SUPPORT_STOPWATCH_H_

#include <chrono>
#include <ctime>
#include <string>
#include <utility>

#include "absl/time/time.h"

namespace hlokit {

struct StageTime {
  std::string stage;
  absl::Duration time;
  // Of the thread that ran the stage. Unlike `time`, it hardly depends on the machine's load.
  absl::Duration cpu_time;
};

// What the calling thread has used so far.
inline absl::Duration ThreadCpuTime() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return absl::DurationFromTimespec(now);
}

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

// Times stages that one thread runs one after another.
class StageTimer {
 public:
  // The stage that began when the last one finished, or at construction.
  StageTime Finish(std::string stage) {
    const absl::Duration cpu_now = ThreadCpuTime();
    return {std::move(stage), wall_.Lap(), cpu_now - std::exchange(cpu_start_, cpu_now)};
  }

 private:
  Stopwatch wall_;
  absl::Duration cpu_start_ = ThreadCpuTime();
};

}  // namespace hlokit

#endif  // HLOKIT_SUPPORT_STOPWATCH_H_
