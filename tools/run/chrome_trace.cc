#include "tools/run/chrome_trace.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tools/common/json.h"

namespace hlokit {
namespace {

void WriteThread(Json& json, int thread) {
  WriteText(json, "name", "thread_name");
  WriteText(json, "ph", "M");
  json.attribute("pid", 1);
  json.attribute("tid", thread);
  json.attributeObject("args", [&] {
    WriteText(json, "name", thread == 0 ? "main" : absl::StrCat("worker ", thread));
  });
}

void WriteEvent(Json& json, const Trace::Event& event) {
  // Rounding both ends alike keeps an event inside the one that encloses it.
  const int64_t start = absl::ToInt64Microseconds(event.start);
  WriteText(json, "name", event.name);
  WriteText(json, "cat", event.category);
  WriteText(json, "ph", "X");
  json.attribute("pid", 1);
  json.attribute("tid", event.thread);
  json.attribute("ts", start);
  json.attribute("dur", absl::ToInt64Microseconds(event.end) - start);
  json.attributeObject("args", [&] {
    if (!event.detail.empty()) WriteText(json, "detail", event.detail);
  });
}

}  // namespace

std::string ToChromeTrace(const Trace& trace) {
  std::vector<Trace::Event> events = trace.events();
  std::ranges::stable_sort(
      events, {}, [](const Trace::Event& event) { return std::pair(event.start, -event.end); });
  const auto write_fields = [&](Json& json) {
    json.attributeObject("otherData", [&] {
      json.attribute("format_version", kTraceFormatVersion);
      json.attribute("dropped_events", trace.dropped());
    });
    json.attributeArray("traceEvents", [&] {
      for (int named = 0; const Trace::Event& event : events) {
        while (named <= event.thread) json.object([&] { WriteThread(json, named++); });
        json.object([&] { WriteEvent(json, event); });
      }
    });
  };
  return JsonObject(write_fields, /*indent=*/0);
}

}  // namespace hlokit
