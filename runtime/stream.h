#ifndef HLOKIT_RUNTIME_STREAM_H_
#define HLOKIT_RUNTIME_STREAM_H_

#include <cstddef>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/executable.h"
#include "support/status_macros.h"
#include "support/stopwatch.h"

namespace hlokit {

// What a platform provides for one run: its memory, and operations that take effect in order.
// An operation may return before it has happened, and its failure may surface in a later one.
// Slices come from a verified executable; only a launch is ever given an empty one.
class Stream {
 public:
  virtual ~Stream() = default;

  // Sets `slice` to the bytes that `fill` writes.
  virtual absl::Status Write(const BufferSlice& slice,
                             absl::FunctionRef<void(std::span<std::byte>)> fill) = 0;
  // Waits for earlier operations, then shows `slice` to `use`.
  virtual absl::Status Read(const BufferSlice& slice,
                            absl::FunctionRef<void(std::span<const std::byte>)> use) = 0;
  // Needs: the kernel's grid is not empty.
  virtual absl::Status Launch(const LaunchStep& launch) = 0;
  // Needs: the slices do not overlap.
  virtual absl::Status Copy(const BufferSlice& from, const BufferSlice& to) = 0;
  virtual absl::Status Zero(const BufferSlice& slice) = 0;
  // Waits for earlier operations.
  virtual absl::Status Wait() = 0;

  // Has the effect of `issue`, which launches, copies and zeroes, and does the same whenever it
  // comes with that `first` step. So a platform may record it once, and replay it.
  virtual absl::Status Repeatable(const Step& /*first*/, absl::FunctionRef<absl::Status()> issue) {
    return issue();
  }

  // Waits for what `issue` issues, and returns how long the device took over that.
  virtual absl::StatusOr<absl::Duration> Time(absl::FunctionRef<absl::Status()> issue) {
    const Stopwatch stopwatch;
    HLOKIT_RETURN_IF_ERROR(issue());
    HLOKIT_RETURN_IF_ERROR(Wait());
    return stopwatch.Elapsed();
  }
};

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_STREAM_H_
