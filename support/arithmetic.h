#ifndef HLOKIT_SUPPORT_ARITHMETIC_H_
#define HLOKIT_SUPPORT_ARITHMETIC_H_

#include <cstdint>
#include <span>

namespace hlokit {

// Division that rounds down or up, where C++ rounds towards zero. Needs: n > 0.
constexpr int64_t FloorDiv(int64_t a, int64_t n) { return a / n - (a % n < 0 ? 1 : 0); }
constexpr int64_t CeilDiv(int64_t a, int64_t n) { return -FloorDiv(-a, n); }

// Needs: the product does not overflow, as that of a shape's dimensions does not.
constexpr int64_t Product(std::span<const int64_t> factors) {
  int64_t product = 1;
  for (const int64_t factor : factors) product *= factor;
  return product;
}

}  // namespace hlokit

#endif  // HLOKIT_SUPPORT_ARITHMETIC_H_
