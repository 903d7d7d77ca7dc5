#ifndef HLOKIT_TOOLS_RUN_CHROME_TRACE_H_
#define HLOKIT_TOOLS_RUN_CHROME_TRACE_H_

#include <string>

#include "support/trace.h"

namespace hlokit {

// Raised when a category of --trace goes away or changes its meaning.
inline constexpr int kTraceFormatVersion = 1;

// The JSON that Perfetto and chrome://tracing open. An event precedes those that it encloses.
std::string ToChromeTrace(const Trace& trace);

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_RUN_CHROME_TRACE_H_
