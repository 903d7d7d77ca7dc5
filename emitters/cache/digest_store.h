#ifndef HLOKIT_EMITTERS_CACHE_DIGEST_STORE_H_
#define HLOKIT_EMITTERS_CACHE_DIGEST_STORE_H_

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace hlokit {

// 64 hexadecimal digits of BLAKE3. Where one field ends and the next begins counts too.
std::string DigestOf(std::span<const std::string> fields);

// A directory that maps digests to lists of strings, one file each:
//
//   directory/v1/KEY = DigestOf(KEY, body), then the body: each field as `length:bytes`
//
// Any number of threads and processes may use it at once, without locks: a file appears by being
// renamed. One that is cut short, altered or misnamed fails its digest, and counts as absent.
class DigestStore {
 public:
  explicit DigestStore(std::string_view directory);

  // A hit renews the file's modification time, so that old files are the unused ones.
  std::optional<std::vector<std::string>> Find(const std::string& key) const;
  absl::Status Put(const std::string& key, std::span<const std::string> fields) const;

 private:
  std::string folder_;
};

}  // namespace hlokit

#endif  // HLOKIT_EMITTERS_CACHE_DIGEST_STORE_H_
