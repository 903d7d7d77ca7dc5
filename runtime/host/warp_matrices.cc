#include "runtime/host/warp_matrices.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace hlokit {
namespace {

// The PTX ISA spreads a block of 8 rows of 4 words over a warp, so that lane 4 * row + word has
// that word. A larger matrix takes one register for each such block.
constexpr int kRows = 8;
constexpr int kWords = 4;

using Warp = std::span<ThreadState, kWarpLanes>;

uint32_t Half(uint32_t word, int which) { return word >> (16 * which) & 0xffff; }

// Lane 8 * block + row has loaded that row.
void LoadMatrices(Warp warp, bool is_transposed) {
  std::array<std::array<uint32_t, kWords>, kWarpLanes> rows;
  for (int lane = 0; lane < kWarpLanes; ++lane)
    std::copy_n(warp[lane].fragments.begin(), kWords, rows[lane].begin());
  for (int lane = 0; lane < kWarpLanes; ++lane) {
    const int row = lane / kWords;
    const int word = lane % kWords;
    for (int block = 0; block < kWarpLanes / kRows; ++block) {
      const auto across = [&](int i) {
        return Half(rows[block * kRows + 2 * word + i][row / 2], row % 2);
      };
      warp[lane].fragments[block] =
          is_transposed ? across(0) | across(1) << 16 : rows[block * kRows + row][word];
    }
  }
}

// The one or two elements of a register.
std::array<double, 2> Decode(uint32_t word, SyncPoint kind) {
  constexpr uint32_t kTf32Bits = 0xffffe000;
  if (kind == SyncPoint::kMultiplyTf32) return {std::bit_cast<float>(word & kTf32Bits), 0};
  const auto element = [&](int which) -> double {
    const uint32_t bits = Half(word, which);
    if (kind == SyncPoint::kMultiplyBF16) return std::bit_cast<float>(bits << 16);
    return std::bit_cast<_Float16>(static_cast<uint16_t>(bits));
  };
  return {element(0), element(1)};
}

// The registers are four of A, two of B, and four of C. A has its blocks column by column, and each
// row of B's blocks is a column of the product.
void Multiply(Warp warp, SyncPoint kind) {
  constexpr int kFirstOfB = 4;
  constexpr int kFirstOfC = 6;
  using Line = std::array<double, 4 * kWords>;
  std::array<Line, 2 * kRows> a;
  std::array<Line, kRows> b;
  for (int lane = 0; lane < kWarpLanes; ++lane) {
    const auto place = [&](int fragment, Line& line, int block) {
      std::ranges::copy(Decode(warp[lane].fragments[fragment], kind),
                        &line[2 * (block * kWords + lane % kWords)]);
    };
    for (int i = 0; i < kFirstOfB; ++i) place(i, a[i % 2 * kRows + lane / kWords], i / 2);
    for (int i = 0; i < 2; ++i) place(kFirstOfB + i, b[lane / kWords], i);
  }
  for (int lane = 0; lane < kWarpLanes; ++lane) {
    for (int i = 0; i < 4; ++i) {
      const Line& row = a[i / 2 * kRows + lane / kWords];
      const Line& column = b[lane % kWords * 2 + i % 2];
      const double sum = std::bit_cast<float>(warp[lane].fragments[kFirstOfC + i]);
      warp[lane].fragments[i] = std::bit_cast<uint32_t>(
          static_cast<float>(std::transform_reduce(row.begin(), row.end(), column.begin(), sum)));
    }
  }
}

}  // namespace

void ExchangeFragments(Warp warp, SyncPoint kind) {
  if (kind >= SyncPoint::kMultiplyF16) return Multiply(warp, kind);
  LoadMatrices(warp, kind == SyncPoint::kLoadMatrixTransposed);
}

}  // namespace hlokit
