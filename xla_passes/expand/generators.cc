#include "xla_passes/expand/generators.h"

#include <algorithm>
#include <array>

#include "support/arithmetic.h"

namespace hlokit::expand {
namespace {

using enum ElementType;

Value Low(Value x) { return Convert(x, kU32); }
Value High(Value x) { return Convert(x >> 32, kU32); }

Value Pair(Value low, Value high) {
  const Value shifted = Convert(high, kU64) << 32;
  return shifted | Convert(low, kU64);
}

Value RotateLeft(Value x, int bits) {
  const Value shifted = x << bits;
  return shifted | (x >> (32 - bits));
}

// Philox-4x32, with 10 rounds.
Values PhiloxBlocks(Value key, WideCounter counters) {
  Values x = {Low(counters.low), High(counters.low), Low(counters.high), High(counters.high)};
  Values keys = {Low(key), High(key)};
  for (int round = 0; round < 10; ++round) {
    const Value p = Convert(x[0], kU64) * 0xD2511F53;
    const Value q = Convert(x[2], kU64) * 0xCD9E8D57;
    x = {High(q) ^ x[1] ^ keys[0], Low(q), High(p) ^ x[3] ^ keys[1], Low(p)};
    keys = {keys[0] + 0x9E3779B9, keys[1] + 0xBB67AE85};
  }
  return x;
}

// Threefry-2x32, with 20 rounds.
Values ThreeFryBlocks(Value key, Value counters) {
  constexpr std::array kRotations = {13, 15, 26, 6, 17, 29, 16, 24};
  Values keys = {Low(key), High(key)};
  keys.push_back(keys[0] ^ keys[1] ^ 0x1BD11BDA);
  Value x = Low(counters) + keys[0];
  Value y = High(counters) + keys[1];
  for (int round = 0; round < 20; ++round) {
    x = x + y;
    y = RotateLeft(y, kRotations[round % 8]) ^ x;
    if (round % 4 == 3) {
      const int injection = round / 4 + 1;
      x = x + keys[injection % 3];
      y = y + (keys[(injection + 1) % 3] + injection);
    }
  }
  return {x, y};
}

}  // namespace

WideCounter WideCounter::Plus(Operand steps) const {
  const Value sum = low + steps;
  return {.low = sum, .high = Convert(Compare(sum, "LT", low), kU64) + high};
}

// A block fills consecutive elements.
RandomWords Philox(Value key, WideCounter counter, const Shape& shape) {
  const bool is_wide = BitWidth(shape.type()) == 64;
  const int64_t size = shape.element_count();
  const int64_t per_block = is_wide ? 2 : 4;
  const int64_t blocks = (size + per_block - 1) / per_block;
  Values words = PhiloxBlocks(key, counter.Plus(Iota(key.computation(), kU64, {blocks})));
  if (is_wide) words = {Pair(words[0], words[1]), Pair(words[2], words[3])};
  const Value stream = Reshape(Stack(words, 1), {blocks * per_block});
  return {Reshape(Slice(stream, 0, 0, size), shape.dims()), blocks};
}

// A block fills one element of 64 bits, or two neighbours along the first dimension of even size
// (failing that, the first longest).
RandomWords ThreeFry(Value key, Value counter, const Shape& shape) {
  const auto generate = [&](int64_t blocks) {
    return ThreeFryBlocks(key, Iota(key.computation(), kU64, {blocks}) + counter);
  };
  const Dims& dims = shape.dims();
  const bool is_wide = BitWidth(shape.type()) == 64;
  if (const int64_t size = shape.element_count(); is_wide || size <= 1) {
    const Values words = generate(size);
    return {Reshape(is_wide ? Pair(words[0], words[1]) : words[0], dims), size};
  }
  auto paired = std::ranges::find_if(dims, [](int64_t dim) { return dim % 2 == 0; });
  if (paired == dims.end()) paired = std::ranges::max_element(dims);
  const int64_t d = paired - dims.begin();
  const int64_t outer = Product(std::span(dims).first(d));
  const int64_t pairs = (dims[d] + 1) / 2;
  const int64_t inner = Product(std::span(dims).subspan(d + 1));
  Values words = generate(outer * pairs * inner);
  for (Value& word : words) word = Reshape(word, {outer, pairs, inner});
  const Value whole_pairs = Reshape(Stack(words, 2), {outer, 2 * pairs, inner});
  return {Reshape(Slice(whole_pairs, 1, 0, dims[d]), dims), outer * pairs * inner};
}

}  // namespace hlokit::expand
