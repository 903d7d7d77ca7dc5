#include "emitters/cache/digest_store.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <system_error>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "support/files.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

// Raised when the layout of a file changes. Each version has a folder of its own.
constexpr int kFormatVersion = 1;
constexpr size_t kDigestLength = size_t{2} * LLVM_BLAKE3_OUT_LEN;

std::optional<std::vector<std::string>> ParseFields(std::string_view text) {
  std::vector<std::string> fields;
  while (!text.empty()) {
    const size_t colon = text.find(':');
    size_t length = 0;
    if (colon == std::string_view::npos || !absl::SimpleAtoi(text.substr(0, colon), &length) ||
        length >= text.size() - colon) {
      return std::nullopt;
    }
    fields.emplace_back(text.substr(colon + 1, length));
    text.remove_prefix(colon + 1 + length);
  }
  return fields;
}

}  // namespace

std::string DigestOf(std::span<const std::string> fields) {
  llvm::BLAKE3 hasher;
  for (const std::string& field : fields) {
    hasher.update(absl::StrCat(field.size(), ":"));
    hasher.update(field);
  }
  return llvm::toHex(hasher.final(), /*LowerCase=*/true);
}

DigestStore::DigestStore(std::string_view directory)
    : folder_(absl::StrCat(directory, "/v", kFormatVersion)) {}

std::optional<std::vector<std::string>> DigestStore::Find(const std::string& key) const {
  const std::string path = absl::StrCat(folder_, "/", key);
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) {
    return std::nullopt;
  }
  const std::string contents = ReadWholeFile(path).value_or("");
  const std::string body = contents.substr(std::min(kDigestLength, contents.size()));
  if (!contents.starts_with(DigestOf(std::array{key, body}))) return std::nullopt;
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return ParseFields(body);
}

absl::Status DigestStore::Put(const std::string& key, std::span<const std::string> fields) const {
  std::string body;
  for (const std::string& field : fields) absl::StrAppend(&body, field.size(), ":", field);
  HLOKIT_RETURN_IF_ERROR(MakeDirectory(folder_));
  return WriteFileAtomically(absl::StrCat(folder_, "/", key),
                             DigestOf(std::array{key, body}) + body);
}

}  // namespace hlokit
