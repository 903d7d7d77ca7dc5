#include "support/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "support/interrupts.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

absl::Status FileError(std::string_view path, std::string_view action, int error) {
  return InvalidFile(path, "cannot ", action, ": ", std::generic_category().message(error));
}

// The first is Protobuf's own. A pipe may be endless, and all that has come is held in memory.
constexpr int64_t kMaxFileBytes = (int64_t{2} << 30) - 1;
constexpr int64_t kMaxPipeBytes = int64_t{256} << 20;

// As in Linux.
constexpr int kMaxLinks = 40;

// Each of these returns an errno, or 0.

int ReadAll(int file, std::string& contents) {
  struct stat status;
  if (fstat(file, &status) != 0) return errno;
  const int64_t limit = S_ISREG(status.st_mode) ? kMaxFileBytes : kMaxPipeBytes;
  if (status.st_size > limit) return EFBIG;
  contents.reserve(status.st_size);
  std::array<char, 1 << 16> chunk;
  while (true) {
    const ssize_t count = read(file, chunk.data(), chunk.size());
    if (count == 0) return 0;
    if (std::ssize(contents) + count > limit) return EFBIG;
    if (count > 0) contents.append(chunk.data(), count);
    if (count < 0 && errno != EINTR) return errno;
  }
}

int WriteAll(const std::string& path, int flags, std::string_view contents) {
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666);
  if (file < 0) return errno;
  int error = 0;
  while (!contents.empty() && error == 0) {
    const ssize_t count = write(file, contents.data(), contents.size());
    if (count >= 0) contents.remove_prefix(count);
    if (count < 0 && errno != EINTR) error = errno;
  }
  return close(file) != 0 && error == 0 ? errno : error;
}

int Replace(const std::string& path, std::string_view contents) {
  struct stat old;
  const bool exists = stat(path.c_str(), &old) == 0;
  // A shell has opened the file behind /dev/stdout, perhaps for appending.
  const bool is_descriptor = path.starts_with("/dev/std") || path.starts_with("/dev/fd/");
  if (exists && (is_descriptor || !S_ISREG(old.st_mode))) return WriteAll(path, O_APPEND, contents);
  if (exists && access(path.c_str(), W_OK) != 0) return errno;

  // What a symbolic link points to is replaced, and the link stays.
  std::error_code failure;
  std::filesystem::path target = path;
  for (int links = 0; std::filesystem::is_symlink(target, failure); ++links) {
    if (links == kMaxLinks) return ELOOP;
    target = target.parent_path() / std::filesystem::read_symlink(target, failure);
  }
  static std::atomic<int> drafts = 0;
  const DeferInterrupts until_draft_is_gone;
  std::string draft;
  int error = EEXIST;
  // A process that was killed may have left its draft.
  while (error == EEXIST) {
    draft = target.parent_path() / absl::StrCat(".hlokit-", getpid(), "-", drafts++, ".tmp");
    error = WriteAll(draft, O_CREAT | O_EXCL, contents);
  }
  if (error == 0 && exists && chmod(draft.c_str(), old.st_mode) != 0) error = errno;
  if (error == 0 && std::rename(draft.c_str(), target.c_str()) != 0) error = errno;
  if (error != 0) unlink(draft.c_str());
  return error;
}

}  // namespace

absl::StatusOr<std::string> ReadWholeFile(const std::string& path) {
  const int file = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return FileError(path, "read", errno);
  std::string contents;
  const int error = ReadAll(file, contents);
  close(file);
  if (error == 0) return contents;
  const std::string_view name = path == "-" ? "<stdin>" : std::string_view(path);
  if (error != EFBIG) return FileError(name, "read", error);
  return InvalidFile(name,
                     "the input is past the limit of 2 GiB for a file, or 256 MiB for a pipe");
}

absl::Status WriteFileAtomically(const std::string& path, std::string_view contents) {
  const int error = Replace(path, contents);
  return error == 0 ? absl::OkStatus() : FileError(path, "write", error);
}

absl::Status MakeDirectory(const std::string& path) {
  std::error_code failure;
  std::filesystem::create_directories(path, failure);
  return failure ? FileError(path, "create the directory", failure.value()) : absl::OkStatus();
}

std::string PlainName(std::string_view name, size_t max_length) {
  std::string plain(name.substr(0, max_length));
  std::ranges::replace_if(plain, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  return plain;
}

}  // namespace hlokit
