#ifndef HLOKIT_SUPPORT_ARITHMETIC_H_
#define HLOKIT_SUPPORT_ARITHMETIC_H_

#include <cstdint>

namespace hlokit {

// Division that rounds down or up, where C++ rounds towards zero. Needs: n > 0.
constexpr int64_t FloorDiv(int64_t a, int64_t n) { return a / n - (a % n < 0 ? 1 : 0); }
constexpr int64_t CeilDiv(int64_t a, int64_t n) { return -FloorDiv(-a, n); }

}  // namespace hlokit

#endif  // HLOKIT_SUPPORT_ARITHMETIC_H_
