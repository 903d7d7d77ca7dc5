// Makes a failed CHECK or a LOG(FATAL) throw, so that RunContained can report it.
//
// Both start by constructing a LogMessageFatal, and Abseil has no hook that can stop what follows.
// So the shared libraries bring constructors of their own. Their version script keeps these from
// everyone else, the host included; nothing else may link this file.

#include <stdexcept>

#include "absl/base/log_severity.h"
#include "absl/log/internal/log_message.h"
#include "absl/strings/str_cat.h"

namespace {

// Has a result so that it can run before the base class is constructed.
[[noreturn]] const char* Throw(const char* file, int line, const char* condition) {
  throw std::logic_error(absl::StrCat(file, ":", line, ": check failed: ", condition));
}

}  // namespace

absl::log_internal::LogMessageFatal::LogMessageFatal(const char* file, int line)
    : LogMessageFatal(file, line, "unreachable") {}

absl::log_internal::LogMessageFatal::LogMessageFatal(const char* file, int line,
                                                     const char* failure_msg)
    : LogMessage(Throw(file, line, failure_msg), line, absl::LogSeverity::kError) {}
