#ifndef HLOKIT_SUPPORT_GZIP_H_
#define HLOKIT_SUPPORT_GZIP_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace hlokit {

inline bool IsGzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

// The contents of all members. It is InvalidArgument, without a place, if they are damaged, cut off
// or longer than `max_bytes`.
absl::StatusOr<std::string> Gunzip(std::string_view bytes, int64_t max_bytes);

}  // namespace hlokit

#endif  // HLOKIT_SUPPORT_GZIP_H_
