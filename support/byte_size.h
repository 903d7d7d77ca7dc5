#ifndef HLOKIT_SUPPORT_BYTE_SIZE_H_
#define HLOKIT_SUPPORT_BYTE_SIZE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hlokit {

// "512 B", "1.5 MiB".
std::string FormatBytes(int64_t bytes);

// Reads "4096", "64K", "1.5GiB" or "2GB", in any case. KB, MB, GB and TB are powers of 1000; the
// other units are powers of 1024.
std::optional<int64_t> ParseBytes(std::string_view text);

// The sum of two sizes, which stops at a size that no machine has. One array can take 2^58 bytes,
// so plain sums could overflow.
constexpr int64_t AddBytes(int64_t a, int64_t b) {
  constexpr int64_t kMost = int64_t{1} << 61;
  return a + b < kMost ? a + b : kMost;
}

}  // namespace hlokit

#endif  // HLOKIT_SUPPORT_BYTE_SIZE_H_
