#include "hlo/ir/literal.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "hlo/ir/float_format.h"

namespace hlokit {
namespace {

static_assert(std::endian::native == std::endian::little);

template <typename Word>
uint64_t LoadAs(const std::byte* words, int64_t i) {
  Word word;
  std::memcpy(&word, words + i * sizeof(Word), sizeof(Word));
  return word;
}

uint64_t Load(const std::byte* words, int64_t i, int width) {
  if (width == 4) return LoadAs<uint32_t>(words, i);
  if (width == 8) return LoadAs<uint64_t>(words, i);
  return width == 2 ? LoadAs<uint16_t>(words, i) : LoadAs<uint8_t>(words, i);
}

template <typename Word>
void StoreAs(std::byte* words, int64_t i, uint64_t bits) {
  std::memcpy(words + i * sizeof(Word), &bits, sizeof(Word));
}

void Store(std::byte* words, int64_t i, int width, uint64_t bits) {
  if (width == 4) return StoreAs<uint32_t>(words, i, bits);
  if (width == 8) return StoreAs<uint64_t>(words, i, bits);
  return width == 2 ? StoreAs<uint16_t>(words, i, bits) : StoreAs<uint8_t>(words, i, bits);
}

uint64_t ZeroExtend(uint64_t bits, int width) { return bits << (64 - width) >> (64 - width); }

int64_t SignExtend(uint64_t bits, int width) {
  return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}

// Calls visit(i, position) for the i-th element in row-major order and its position in memory.
template <typename Visit>
void ForEachPosition(const Shape& shape, Visit visit) {
  const Dims strides = shape.strides();
  Dims index(shape.rank(), 0);
  int64_t position = 0;
  for (int64_t i = 0, count = shape.element_count(); i < count; ++i) {
    visit(i, position);
    for (int d = shape.rank() - 1; d >= 0; --d) {
      position += strides[d];
      if (++index[d] < shape.dim(d)) break;
      position -= strides[d] * shape.dim(d);
      index[d] = 0;
    }
  }
}

bool LiesLikeALiteral(const Shape& shape) {
  return shape.storage_bits() == BitWidth(shape.type()) && shape.storage_bits() >= 8 &&
         std::ranges::is_sorted(shape.layout().minor_to_major, std::ranges::greater());
}

}  // namespace

Literal::Literal(Shape shape)
    : shape_(std::move(shape)), bytes_(shape_.element_count() * ByteWidth(shape_.type())) {}

int64_t Literal::size() const { return static_cast<int64_t>(bytes_.size()) / ByteWidth(type()); }

uint64_t Literal::GetBits(int64_t i) const {
  const int width = BitWidth(type());
  return ZeroExtend(Load(bytes_.data(), i, (width + 7) / 8), width);
}

void Literal::SetBits(int64_t i, uint64_t bits) {
  const int width = BitWidth(type());
  bits = IsSignedInteger(type()) ? SignExtend(bits, width) : ZeroExtend(bits, width);
  if (type() == ElementType::kPred) bits = bits != 0 ? 1 : 0;
  Store(bytes_.data(), i, (width + 7) / 8, bits);
}

int64_t Literal::GetInteger(int64_t i) const {
  const uint64_t bits = GetBits(i);
  return IsSignedInteger(type()) ? SignExtend(bits, BitWidth(type())) : static_cast<int64_t>(bits);
}

void Literal::SetInteger(int64_t i, int64_t value) { SetBits(i, value); }

double Literal::GetFloat(int64_t i) const { return DecodeFloat(type(), GetBits(i)); }

void Literal::SetFloat(int64_t i, double value) { SetBits(i, EncodeFloat(type(), value)); }

std::complex<double> Literal::GetComplex(int64_t i) const {
  const ElementType part = ComponentType(type());
  return {DecodeFloat(part, Load(bytes_.data(), 2 * i, ByteWidth(part))),
          DecodeFloat(part, Load(bytes_.data(), 2 * i + 1, ByteWidth(part)))};
}

void Literal::SetComplex(int64_t i, std::complex<double> value) {
  const ElementType part = ComponentType(type());
  Store(bytes_.data(), 2 * i, ByteWidth(part), EncodeFloat(part, value.real()));
  Store(bytes_.data(), 2 * i + 1, ByteWidth(part), EncodeFloat(part, value.imag()));
}

bool Literal::IsSplat() const {
  const size_t width = ByteWidth(type());
  return !bytes_.empty() &&
         std::memcmp(bytes_.data(), bytes_.data() + width, bytes_.size() - width) == 0;
}

void WriteInLayout(const Literal& literal, const Shape& shape, std::span<std::byte> memory) {
  if (LiesLikeALiteral(shape)) {
    std::ranges::copy(literal.bytes(), memory.begin());
    return;
  }
  const int bits = shape.storage_bits();
  const int width = ByteWidth(shape.type());
  std::ranges::fill(memory, std::byte{0});
  ForEachPosition(shape, [&](int64_t i, int64_t position) {
    const int64_t bit = position * bits;
    if (bits < 8) {
      memory[bit / 8] |= static_cast<std::byte>(literal.GetBits(i) << (bit % 8));
    } else {
      std::memcpy(&memory[bit / 8], &literal.bytes()[i * width], width);
    }
  });
}

Literal ReadFromLayout(const Shape& shape, std::span<const std::byte> memory) {
  Literal literal(shape);
  if (LiesLikeALiteral(shape) && shape.type() != ElementType::kPred) {
    std::ranges::copy(memory.first(literal.bytes().size()), literal.bytes().begin());
    return literal;
  }
  const int bits = shape.storage_bits();
  const int width = ByteWidth(shape.type());
  ForEachPosition(shape, [&](int64_t i, int64_t position) {
    const int64_t bit = position * bits;
    if (width == 1) {
      literal.SetBits(
          i, ZeroExtend(static_cast<uint64_t>(memory[bit / 8]) >> (bit % 8), std::min(bits, 8)));
    } else {
      std::memcpy(&literal.bytes()[i * width], &memory[bit / 8], width);
    }
  });
  return literal;
}

}  // namespace hlokit
