#include "driver/chrome_trace.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "support/escape.h"

namespace hlokit {
namespace {

std::string ThreadLine(int thread) {
  return absl::StrFormat(R"({"name":"thread_name","ph":"M","pid":1,"tid":%d,"args":{"name":"%s"}})",
                         thread, thread == 0 ? "main" : absl::StrCat("worker ", thread));
}

std::string EventLine(const Trace::Event& event) {
  // Rounding both ends alike keeps an event inside the one that encloses it.
  const int64_t start = absl::ToInt64Microseconds(event.start);
  return absl::StrFormat(
      R"({"name":%s,"cat":"%s","ph":"X","pid":1,"tid":%d,"ts":%d,"dur":%d,"args":{%s}})",
      JsonString(event.name), event.category, event.thread, start,
      absl::ToInt64Microseconds(event.end) - start,
      event.detail.empty() ? "" : absl::StrCat(R"("detail":)", JsonString(event.detail)));
}

}  // namespace

std::string ToChromeTrace(const Trace& trace) {
  std::vector<Trace::Event> events = trace.events();
  std::ranges::stable_sort(
      events, {}, [](const Trace::Event& event) { return std::pair(event.start, -event.end); });
  std::vector<std::string> lines;
  for (int named = 0; const Trace::Event& event : events) {
    while (named <= event.thread) lines.push_back(ThreadLine(named++));
    lines.push_back(EventLine(event));
  }
  return absl::StrCat(R"({"otherData":{"format_version":)", kTraceFormatVersion,
                      R"(,"dropped_events":)", trace.dropped(), R"(},"traceEvents":[)", "\n",
                      absl::StrJoin(lines, ",\n"), "\n]}\n");
}

}  // namespace hlokit
