#ifndef HLOKIT_SUPPORT_FILES_H_
#define HLOKIT_SUPPORT_FILES_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

// Every error here is InvalidArgument, as `path:1:1: cause`.
namespace hlokit {

// `-` is standard input.
absl::StatusOr<std::string> ReadWholeFile(const std::string& path);

// Replaces the file in one step, so that a full disk or an interrupt leaves the old one whole.
// A device or a pipe is simply written to.
absl::Status WriteFileAtomically(const std::string& path, std::string_view contents);

// With its parents. It may exist already.
absl::Status MakeDirectory(const std::string& path);

// `name` with `_` for all but ASCII letters and digits, cut to at most `max_length`.
std::string PlainName(std::string_view name, size_t max_length);

}  // namespace hlokit

#endif  // HLOKIT_SUPPORT_FILES_H_
