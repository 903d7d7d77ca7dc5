#include "hlo/eval/random.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "absl/numeric/int128.h"
#include "hlo/eval/index_space.h"
#include "hlo/ir/attribute.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

// Both generators are from Salmon et al., "Parallel random numbers: as easy as 1, 2, 3" (2011).
namespace hlokit::eval {
namespace {

uint32_t Low(uint64_t x) { return static_cast<uint32_t>(x); }
uint32_t High(uint64_t x) { return static_cast<uint32_t>(x >> 32); }
uint64_t Pair(uint32_t low, uint32_t high) { return low | uint64_t{high} << 32; }

// Threefry-2x32, with 20 rounds.
uint64_t ThreeFry(uint64_t key, uint64_t counter) {
  constexpr std::array kRotations = {13, 15, 26, 6, 17, 29, 16, 24};
  const std::array<uint32_t, 3> keys = {Low(key), High(key), Low(key) ^ High(key) ^ 0x1BD11BDA};
  uint32_t x = Low(counter) + keys[0];
  uint32_t y = High(counter) + keys[1];
  for (uint32_t round = 0; round < 20; ++round) {
    x += y;
    y = std::rotl(y, kRotations[round % 8]) ^ x;
    if (round % 4 == 3) {
      const uint32_t injection = round / 4 + 1;
      x += keys[injection % 3];
      y += keys[(injection + 1) % 3] + injection;
    }
  }
  return Pair(x, y);
}

// Philox-4x32, with 10 rounds.
absl::uint128 Philox(uint64_t key, absl::uint128 counter) {
  uint64_t low = absl::Uint128Low64(counter);
  uint64_t high = absl::Uint128High64(counter);
  for (int round = 0; round < 10; ++round) {
    const uint64_t p = uint64_t{0xD2511F53} * Low(low);
    const uint64_t q = uint64_t{0xCD9E8D57} * Low(high);
    low = Pair(High(q) ^ High(low) ^ Low(key), Low(q));
    high = Pair(High(p) ^ High(high) ^ High(key), Low(p));
    key = Pair(Low(key) + 0x9E3779B9, High(key) + 0xBB67AE85);
  }
  return absl::MakeUint128(high, low);
}

// Each block fills consecutive elements, and those narrower than 32 bits take a word each.
// Returns the number of blocks used, as FillWithThreeFry does.
uint64_t FillWithPhilox(uint64_t key, absl::uint128 counter, Literal& bits) {
  const int word_bits = std::max(32, BitWidth(bits.type()));
  const int64_t size = bits.size();
  uint64_t blocks = 0;
  for (int64_t i = 0; i < size; ++blocks) {
    const absl::uint128 block = Philox(key, counter + blocks);
    for (int shift = 0; shift < 128 && i < size; shift += word_bits) {
      bits.SetBits(i++, absl::Uint128Low64(block >> shift));
    }
  }
  return blocks;
}

// A block fills one element of 64 bits, or two neighbours along the first dimension of even size
// (failing that, the first longest).
uint64_t FillWithThreeFry(uint64_t key, uint64_t counter, Literal& bits) {
  const int64_t size = bits.size();
  if (BitWidth(bits.type()) == 64 || size <= 1) {
    for (int64_t i = 0; i < size; ++i) bits.SetBits(i, ThreeFry(key, counter + i));
    return size;
  }
  const Dims& dims = bits.shape().dims();
  auto paired = std::ranges::find_if(dims, [](int64_t dim) { return dim % 2 == 0; });
  if (paired == dims.end()) paired = std::ranges::max_element(dims);
  const int64_t d = paired - dims.begin();
  Dims halved = dims;
  halved[d] = (dims[d] + 1) / 2;
  View firsts = View::Of(dims);
  const int64_t to_second = firsts.strides[d];
  firsts.strides[d] *= 2;
  uint64_t blocks = 0;
  ForEachIndex(halved, [&](DimSpan index) {
    const uint64_t block = ThreeFry(key, counter + blocks++);
    bits.SetBits(firsts.At(index), Low(block));
    if (2 * index[d] + 1 < dims[d]) bits.SetBits(firsts.At(index) + to_second, High(block));
  });
  return blocks;
}

double StandardNormal(uint64_t word) {
  const double radius = std::sqrt(-2 * std::log((High(word) + 1.0) * 0x1p-32));
  return radius * std::cos(2 * std::numbers::pi * (Low(word) * 0x1p-32));
}

}  // namespace

std::vector<Literal> RngBitGenerator(const Instruction& generator, const Literal& state) {
  Literal next = state;
  Literal bits(generator.shape().elements()[1]);
  const uint64_t key = state.GetBits(0);
  if (generator.text(Attr::kAlgorithm) == "rng_three_fry") {
    next.SetBits(1, state.GetBits(1) + FillWithThreeFry(key, state.GetBits(1), bits));
  } else {
    // A state of two words lends its key to the counter's high half.
    const bool has_high_half = state.size() > 2;
    absl::uint128 counter =
        absl::MakeUint128(has_high_half ? state.GetBits(2) : key, state.GetBits(1));
    counter += FillWithPhilox(key, counter, bits);
    next.SetBits(1, absl::Uint128Low64(counter));
    if (has_high_half) next.SetBits(2, absl::Uint128High64(counter));
  }
  std::vector<Literal> results;
  results.push_back(std::move(next));
  results.push_back(std::move(bits));
  return results;
}

Literal Rng(const Instruction& rng, const Literal& a, const Literal& b, uint64_t draw) {
  Literal words(rng.shape().WithType(ElementType::kU64));
  FillWithPhilox(draw, 0, words);
  Literal result(rng.shape());
  const bool is_normal = rng.text(Attr::kDistribution) == "rng_normal";
  for (int64_t i = 0, size = result.size(); i < size; ++i) {
    const uint64_t word = words.GetBits(i);
    if (!IsFloat(result.type())) {
      const auto low = static_cast<uint64_t>(a.GetInteger(0));
      const uint64_t range = b.GetInteger(0) - low;
      result.SetInteger(i, static_cast<int64_t>(low + (range == 0 ? 0 : word % range)));
    } else if (is_normal) {
      result.SetFloat(i, a.GetFloat(0) + b.GetFloat(0) * StandardNormal(word));
    } else {
      const double unit = static_cast<double>(word >> 11) * 0x1p-53;
      result.SetFloat(i, a.GetFloat(0) + (b.GetFloat(0) - a.GetFloat(0)) * unit);
      if (!(result.GetFloat(i) < b.GetFloat(0))) result.SetFloat(i, a.GetFloat(0));
    }
  }
  return result;
}

Literal RngGetAndUpdateState(const Instruction& instruction, uint64_t draw) {
  Literal state(instruction.shape());
  state.SetBits(1, draw);
  return state;
}

}  // namespace hlokit::eval
