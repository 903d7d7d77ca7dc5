#ifndef HLOKIT_RUNTIME_HOST_BYTE_SET_H_
#define HLOKIT_RUNTIME_HOST_BYTE_SET_H_

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

namespace hlokit {

// A set of the bytes of an array, one bit each.
class ByteSet {
 public:
  explicit ByteSet(int64_t bytes) : words_((bytes + 63) / 64) {}

  void Clear() { std::ranges::fill(words_, 0); }

  void Insert(int64_t begin, int64_t end) {
    for (int64_t word = begin / 64; word * 64 < end; ++word) words_[word] |= Mask(word, begin, end);
  }

  // The first byte in [begin, end) that is in the set, and the first that is not.
  std::optional<int64_t> FirstPresent(int64_t begin, int64_t end) const {
    return First(begin, end, 0);
  }
  std::optional<int64_t> FirstAbsent(int64_t begin, int64_t end) const {
    return First(begin, end, kAll);
  }

 private:
  static constexpr uint64_t kAll = ~uint64_t{0};

  // The bits of `word` that lie in [begin, end).
  static uint64_t Mask(int64_t word, int64_t begin, int64_t end) {
    return (kAll << std::max<int64_t>(begin - word * 64, 0)) &
           (kAll >> std::max<int64_t>(word * 64 + 64 - end, 0));
  }

  std::optional<int64_t> First(int64_t begin, int64_t end, uint64_t flip) const {
    for (int64_t word = begin / 64; word * 64 < end; ++word) {
      const uint64_t found = (words_[word] ^ flip) & Mask(word, begin, end);
      if (found != 0) return word * 64 + std::countr_zero(found);
    }
    return std::nullopt;
  }

  std::vector<uint64_t> words_;
};

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HOST_BYTE_SET_H_
