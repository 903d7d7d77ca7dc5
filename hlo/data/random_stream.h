#ifndef HLOKIT_HLO_DATA_RANDOM_STREAM_H_
#define HLOKIT_HLO_DATA_RANDOM_STREAM_H_

#include <cstdint>

namespace hlokit {

// SplitMix64. The standard distributions would give other values under another library.
class RandomStream {
 public:
  explicit RandomStream(uint64_t seed) : state_(seed) {}

  uint64_t Next() {
    uint64_t x = state_ += 0x9e3779b97f4a7c15;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }

  // In [0, limit). Needs: limit > 0.
  int64_t Below(int64_t limit) {
    return static_cast<int64_t>(Next() % static_cast<uint64_t>(limit));
  }

  // In [low, high).
  double Between(double low, double high) {
    return low + (high - low) * (static_cast<double>(Next() >> 11) * 0x1p-53);
  }

 private:
  uint64_t state_;
};

}  // namespace hlokit

#endif  // HLOKIT_HLO_DATA_RANDOM_STREAM_H_
