#ifndef HLOKIT_SUPPORT_ARCHIVE_H_
#define HLOKIT_SUPPORT_ARCHIVE_H_

#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

// Zip files, and tar files with or without gzip. Nothing is unpacked to disk, so the name of a
// member is only ever text.
namespace hlokit {

// By the file's first bytes. False if it cannot be read.
bool IsArchive(const std::string& path);

// Reads one member. An error is a cause without a place, and concerns that member alone.
using ReadMember = absl::FunctionRef<absl::StatusOr<std::string>()>;
using VisitMember = absl::FunctionRef<void(const std::string& name, ReadMember read)>;

// Visits each regular file in the archive's order. `visit` may call `read` once; a member that is
// not read takes no memory, and one of more than `max_bytes` is refused.
//
// A damaged archive is InvalidArgument, as `path:1:1: cause`, after the members before the damage.
absl::Status ForEachMember(const std::string& path, int64_t max_bytes, VisitMember visit);

}  // namespace hlokit

#endif  // HLOKIT_SUPPORT_ARCHIVE_H_
