#ifndef HLOKIT_SUPPORT_TRACE_H_
#define HLOKIT_SUPPORT_TRACE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "support/stopwatch.h"

namespace hlokit {

// What each thread did, and when. Thread-safe.
class Trace {
 public:
  struct Event {
    // A literal, such as "pass".
    std::string_view category;
    std::string name;
    std::string detail;
    // Numbered as they appear; the one that made the trace is 0.
    int thread = 0;
    // Wall time, from when the trace was made.
    absl::Duration start, end;
  };

  // A loop can launch kernels without end, so a category keeps only its first so many events.
  static constexpr int64_t kMaxEventsPerCategory = 100'000;

  absl::Duration Now() const { return clock_.Elapsed(); }
  // Fills in the event's thread, which is the caller's.
  void Add(Event event);

  // In the order in which they were added.
  std::vector<Event> events() const;
  int64_t dropped() const;

 private:
  struct Count {
    std::string_view category;
    int64_t events = 0;
  };

  const Stopwatch clock_;
  mutable absl::Mutex mutex_;
  std::vector<Event> events_;
  std::vector<Count> counts_;
  std::vector<std::thread::id> threads_ = {std::this_thread::get_id()};
  int64_t dropped_ = 0;
};

// An event that lasts as long as this object. With a null trace it does nothing.
class TraceSpan {
 public:
  TraceSpan(Trace* trace, std::string_view category, std::string_view name,
            std::string_view detail = "");
  TraceSpan(const TraceSpan&) = delete;
  TraceSpan& operator=(const TraceSpan&) = delete;
  ~TraceSpan();

 private:
  Trace* trace_;
  Trace::Event event_;
};

}  // namespace hlokit

#endif  // HLOKIT_SUPPORT_TRACE_H_
