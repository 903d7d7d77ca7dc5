#ifndef HLOKIT_SUPPORT_LOOP_LIMIT_H_
#define HLOKIT_SUPPORT_LOOP_LIMIT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "support/stopwatch.h"

namespace hlokit {

// When one execution of a while loop is given up as endless.
struct LoopLimit {
  // A loop over layers or microbatches may be slow, but it is short.
  static constexpr int64_t kIterationsBeforeTimeCounts = 1000;

  int64_t iterations = 10'000'000;
  absl::Duration time = absl::InfiniteDuration();

  // If a loop that wants another iteration may not have it: `has not ended after ...`.
  std::optional<std::string> Objection(int64_t done, const Stopwatch& since_start) const {
    if (done >= iterations) {
      return absl::StrCat("has not ended after ", done,
                          " iterations, the limit (max_loop_iterations)");
    }
    if (done < kIterationsBeforeTimeCounts || since_start.Elapsed() <= time) return std::nullopt;
    return absl::StrCat("has not ended after ", done, " iterations and ",
                        absl::ToDoubleSeconds(time), " s, the limit (max_loop_time)");
  }
};

}  // namespace hlokit

#endif  // HLOKIT_SUPPORT_LOOP_LIMIT_H_
