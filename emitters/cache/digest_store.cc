#include "emitters/cache/digest_store.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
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

// Stops at the first that is malformed, which the digest then shows.
void AppendFields(std::string_view text, std::vector<std::string>& fields) {
  for (size_t length = 0, colon = text.find(':'); colon != std::string_view::npos;
       colon = text.find(':')) {
    if (!absl::SimpleAtoi(text.substr(0, colon), &length)) return;
    text.remove_prefix(colon + 1);
    text.remove_prefix(fields.emplace_back(text.substr(0, length)).size());
  }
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
  std::vector<std::string> fields = {key};
  AppendFields(std::string_view(contents).substr(std::min(kDigestLength, contents.size())), fields);
  if (!contents.starts_with(DigestOf(fields))) return std::nullopt;
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  fields.erase(fields.begin());
  return fields;
}

absl::Status DigestStore::Put(const std::string& key, std::vector<std::string> fields) const {
  fields.insert(fields.begin(), key);
  std::string contents = DigestOf(fields);
  for (const std::string& field : std::span(fields).subspan(1)) {
    absl::StrAppend(&contents, field.size(), ":", field);
  }
  HLOKIT_RETURN_IF_ERROR(MakeDirectory(folder_));
  return WriteFileAtomically(absl::StrCat(folder_, "/", key), contents);
}

}  // namespace hlokit
