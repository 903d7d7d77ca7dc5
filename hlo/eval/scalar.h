#ifndef HLOKIT_HLO_EVAL_SCALAR_H_
#define HLOKIT_HLO_EVAL_SCALAR_H_

#include <bit>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "hlo/ir/element_type.h"
#include "hlo/ir/float_format.h"
#include "hlo/ir/literal.h"

namespace hlokit::eval {

using Complex = std::complex<double>;

// One element of any type: the bytes that a Literal holds for it. Bits beyond those mean nothing.
struct Scalar {
  uint64_t low = 0;
  uint64_t high = 0;
};

// memcpy of one element. Constant sizes keep it a single move instead of a library call.
inline void CopyElement(void* to, const void* from, int width) {
  if (width == 4) {
    std::memcpy(to, from, 4);
  } else if (width == 2) {
    std::memcpy(to, from, 2);
  } else if (width == 1) {
    std::memcpy(to, from, 1);
  } else if (width == 8) {
    std::memcpy(to, from, 8);
  } else {
    std::memcpy(to, from, 16);
  }
}

// Reads the elements of a literal, which must outlive it.
class Reader {
 public:
  explicit Reader(const Literal& literal)
      : data_(literal.bytes().data()), width_(ByteWidth(literal.type())) {}

  Scalar operator[](int64_t i) const {
    if (width_ == 4) return {Load<uint32_t>(i)};
    if (width_ == 2) return {Load<uint16_t>(i)};
    if (width_ == 1) return {Load<uint8_t>(i)};
    if (width_ == 8) return {Load<uint64_t>(i)};
    return Load<Scalar>(i);
  }

 private:
  template <typename T>
  T Load(int64_t i) const {
    T value;
    std::memcpy(&value, data_ + i * sizeof(T), sizeof(T));
    return value;
  }

  const std::byte* data_;
  int width_;
};

std::vector<Reader> ReadersOf(std::span<const Literal* const> literals);

// Writes the elements of a literal, which must outlive it.
class Writer {
 public:
  explicit Writer(Literal& literal)
      : data_(literal.bytes().data()), width_(ByteWidth(literal.type())) {}

  void Set(int64_t i, Scalar value) const {
    static_assert(std::endian::native == std::endian::little);
    CopyElement(data_ + i * width_, &value, width_);
  }

 private:
  std::byte* data_;
  int width_;
};

// An integer type, or pred as an unsigned integer of one bit. Its values are held in 64 bits,
// extended by their signedness.
struct IntegerType {
  explicit IntegerType(ElementType type)
      : bits(type == ElementType::kPred ? 1 : BitWidth(type)), is_signed(IsSignedInteger(type)) {}

  uint64_t ZeroExtend(uint64_t x) const { return x << (64 - bits) >> (64 - bits); }
  int64_t SignExtend(uint64_t x) const {
    return static_cast<int64_t>(x << (64 - bits)) >> (64 - bits);
  }
  // The value of this type that is congruent to `x`.
  uint64_t Wrap(uint64_t x) const { return is_signed ? SignExtend(x) : ZeroExtend(x); }

  uint64_t max() const { return ZeroExtend(~uint64_t{0}) >> (is_signed ? 1 : 0); }
  uint64_t min() const { return is_signed ? ~max() : 0; }
  bool Less(uint64_t a, uint64_t b) const {
    return is_signed ? static_cast<int64_t>(a) < static_cast<int64_t>(b) : a < b;
  }

  int bits;
  bool is_signed;
};

// The exact value of a float.
inline double ToReal(ElementType type, Scalar x) {
  if (type == ElementType::kF32) return std::bit_cast<float>(static_cast<uint32_t>(x.low));
  if (type == ElementType::kF64) return std::bit_cast<double>(x.low);
  if (type == ElementType::kBF16) return std::bit_cast<float>(static_cast<uint32_t>(x.low << 16));
  return DecodeFloat(type, x.low);
}

// The result of arithmetic in a float type: types narrower than f32 round what f32 would hold.
inline Scalar FromReal(ElementType type, double x) {
  if (type == ElementType::kF64) return {std::bit_cast<uint64_t>(x)};
  const auto single = static_cast<float>(x);
  if (type == ElementType::kF32) return {std::bit_cast<uint32_t>(single)};
  return {EncodeFloat(type, single)};
}

Complex ToComplex(ElementType type, Scalar x);
Scalar FromComplex(ElementType type, Complex z);

// A key that orders floats as -NaN < -inf < ... < -0 < +0 < ... < +inf < +NaN.
int64_t TotalOrderKey(ElementType type, Scalar x);

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_SCALAR_H_
