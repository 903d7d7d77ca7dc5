#include "support/trace.h"

#include <algorithm>
#include <utility>

namespace hlokit {

void Trace::Add(Event event) {
  const absl::MutexLock lock(mutex_);
  auto count = std::ranges::find(counts_, event.category, &Count::category);
  if (count == counts_.end()) count = counts_.insert(count, {event.category});
  if (++count->events > kMaxEventsPerCategory) {
    ++dropped_;
    return;
  }
  auto thread = std::ranges::find(threads_, std::this_thread::get_id());
  if (thread == threads_.end()) thread = threads_.insert(thread, std::this_thread::get_id());
  event.thread = static_cast<int>(thread - threads_.begin());
  events_.push_back(std::move(event));
}

std::vector<Trace::Event> Trace::events() const {
  const absl::MutexLock lock(mutex_);
  return events_;
}

int64_t Trace::dropped() const {
  const absl::MutexLock lock(mutex_);
  return dropped_;
}

TraceSpan::TraceSpan(Trace* trace, std::string_view category, std::string_view name,
                     std::string_view detail)
    : trace_(trace) {
  if (trace_ == nullptr) return;
  event_ = {.category = category,
            .name = std::string(name),
            .detail = std::string(detail),
            .start = trace_->Now()};
}

TraceSpan::~TraceSpan() {
  if (trace_ == nullptr) return;
  event_.end = trace_->Now();
  trace_->Add(std::move(event_));
}

}  // namespace hlokit
