#include "support/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <array>
#include <clocale>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "support/byte_size.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

constexpr size_t kChunkBytes = 1 << 16;

using Reader = std::unique_ptr<archive, decltype(&archive_read_free)>;

// If the file cannot be opened, reading the first header fails.
Reader Open(const std::string& path) {
  Reader reader(archive_read_new(), archive_read_free);
  archive_read_support_filter_gzip(reader.get());
  archive_read_support_format_tar(reader.get());
  archive_read_support_format_zip(reader.get());
  archive_read_open_filename(reader.get(), path.c_str(), kChunkBytes);
  return reader;
}

absl::Status ErrorOf(archive* reader) {
  const char* message = archive_error_string(reader);
  return Invalid(message != nullptr ? message : "it is cut short");
}

// Memory grows with the bytes that are there, and not with the size that a header claims.
absl::StatusOr<std::string> ReadData(archive* reader, int64_t max_bytes) {
  std::string bytes;
  std::array<char, kChunkBytes> chunk;
  while (std::ssize(bytes) <= max_bytes) {
    const la_ssize_t count = archive_read_data(reader, chunk.data(), chunk.size());
    if (count == 0) return bytes;
    if (count < 0) return ErrorOf(reader);
    bytes.append(chunk.data(), count);
  }
  return Invalid("it is larger than ", FormatBytes(max_bytes));
}

}  // namespace

bool IsArchive(const std::string& path) {
  archive_entry* entry = nullptr;
  const int result = archive_read_next_header(Open(path).get(), &entry);
  return result == ARCHIVE_OK || result == ARCHIVE_WARN;
}

absl::Status ForEachMember(const std::string& path, int64_t max_bytes, VisitMember visit) {
  // libarchive converts the names of members to the locale's encoding, and drops one that it
  // cannot.
  const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const absl::Cleanup restore = [utf8, previous = uselocale(utf8)] {
    uselocale(previous);
    if (utf8 != nullptr) freelocale(utf8);
  };
  Reader reader = Open(path);
  int headers = 0;
  archive_entry* entry = nullptr;
  const auto unreadable = [&] {
    return InvalidFile(path, "cannot read the archive: ", ErrorOf(reader.get()).message());
  };
  for (int result; (result = archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF;) {
    if (result != ARCHIVE_OK && result != ARCHIVE_WARN) return unreadable();
    ++headers;
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr)
      continue;
    const char* name = archive_entry_pathname(entry);
    visit(name != nullptr ? name : "?", [&] { return ReadData(reader.get(), max_bytes); });
    // A damaged member ends libarchive's reader, but a new reader can seek past it in a zip file.
    if (archive_errno(reader.get()) != 0 && archive_format(reader.get()) == ARCHIVE_FORMAT_ZIP) {
      reader = Open(path);
      for (int i = 0; i < headers; ++i) archive_read_next_header(reader.get(), &entry);
    }
  }
  // A whole tar file has an end block where its next header would be.
  const bool lacks_end =
      archive_format(reader.get()) != ARCHIVE_FORMAT_ZIP &&
      archive_filter_bytes(reader.get(), 0) == archive_read_header_position(reader.get());
  return lacks_end ? unreadable() : absl::OkStatus();
}

}  // namespace hlokit
