#ifndef HLOKIT_HLO_IR_LITERAL_H_
#define HLOKIT_HLO_IR_LITERAL_H_

#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hlo/ir/shape.h"

namespace hlokit {

// The value of one array. A tuple's value is the list of its leaves' literals.
//
// Elements are in logical row-major order whatever the shape's layout says, and take whole bytes:
// s2 and s4 are sign-extended, other narrow types zero-extended, and pred is 0 or 1. That is also
// how a .npy file holds them.
class Literal {
 public:
  // All bits zero. A token has no elements.
  explicit Literal(Shape shape);

  const Shape& shape() const { return shape_; }
  ElementType type() const { return shape_.type(); }
  int64_t size() const;

  std::span<const std::byte> bytes() const { return bytes_; }
  std::span<std::byte> bytes() { return bytes_; }

  // The low BitWidth(type()) bits of element `i`. Not for complex types.
  uint64_t GetBits(int64_t i) const;
  void SetBits(int64_t i, uint64_t bits);
  // Integers and pred, extended by their signedness. Setting wraps; a pred is true unless
  // its low byte is 0.
  int64_t GetInteger(int64_t i) const;
  void SetInteger(int64_t i, int64_t value);
  // Floats. Setting rounds to nearest.
  double GetFloat(int64_t i) const;
  void SetFloat(int64_t i, double value);
  std::complex<double> GetComplex(int64_t i) const;
  void SetComplex(int64_t i, std::complex<double> value);

  // Whether there are elements and all have the same bits.
  bool IsSplat() const;

  bool operator==(const Literal&) const = default;

 private:
  Shape shape_;
  std::vector<std::byte> bytes_;
};

// Writes `literal` as a device holds an array of `shape`: in its layout's order, and packed.
// Needs: equal types and dimensions; `memory` has shape.byte_size() bytes.
void WriteInLayout(const Literal& literal, const Shape& shape, std::span<std::byte> memory);

// The inverse of WriteInLayout.
Literal ReadFromLayout(const Shape& shape, std::span<const std::byte> memory);

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_LITERAL_H_
