#include "xla_passes/program/packing.h"

#include <algorithm>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "hlo/data/random_stream.h"

namespace hlokit {
namespace {

std::vector<Block> RandomBlocks(int count, int steps, int longest, RandomStream& random) {
  std::vector<Block> blocks;
  for (int i = 0; i < count; ++i) {
    const int first = static_cast<int>(random.Below(steps));
    blocks.push_back({.bytes = 1 + random.Below(int64_t{1} << random.Below(20)),
                      .steps = {first, first + static_cast<int>(random.Below(longest))}});
  }
  return blocks;
}

// Compares every pair.
int CountFaults(const std::vector<Block>& blocks, const std::vector<Block>& spares,
                const Packing& packing) {
  int faults = 0;
  for (size_t i = 0; i < blocks.size(); ++i) {
    const auto [spare, offset] = packing.places[i];
    const int64_t end = offset + blocks[i].bytes;
    if (offset % (blocks[i].bytes < 256 ? 16 : 256) != 0) ++faults;
    if (end > (spare < 0 ? packing.arena_bytes : PaddedSize(spares[spare].bytes))) ++faults;
    if (spare >= 0 && !spares[spare].steps.Contains(blocks[i].steps)) ++faults;
    for (size_t j = 0; j < i; ++j) {
      const Packing::Place other = packing.places[j];
      if (other.spare == spare && blocks[i].steps.Overlaps(blocks[j].steps) && other.offset < end &&
          offset < other.offset + blocks[j].bytes) {
        ++faults;
      }
    }
  }
  return faults;
}

TEST_CASE("blocks that are live together share no byte") {
  RandomStream random(1);
  for (const int count : {0, 1, 2, 5, 20, 100, 500, 3000, 6000}) {
    const std::vector<Block> blocks = RandomBlocks(count, count + 1, 40, random);
    const std::vector<Block> spares = RandomBlocks(count % 7, 1, count + 1, random);
    CAPTURE(count);
    CHECK(CountFaults(blocks, spares, Pack(blocks, spares)) == 0);
  }
}

TEST_CASE("the arena stays near the most that is live at once") {
  RandomStream random(2);
  for (const int count : {100, 1000, 50000}) {
    const std::vector<Block> blocks = RandomBlocks(count, count, 100, random);
    std::vector<int64_t> live(count + 100);
    for (const auto& [bytes, steps] : blocks) {
      for (int step = steps.first; step <= steps.last; ++step) live[step] += bytes;
    }
    CAPTURE(count);
    CHECK(Pack(blocks, {}).arena_bytes <= std::ranges::max(live) * 4 / 3);
  }
}

TEST_CASE("spare memory is borrowed only while it is spare") {
  const std::vector<Block> blocks = {{1024, {1, 2}}, {1024, {3, 6}}};
  const std::vector<Block> spares = {{4096, {0, 5}}};
  const Packing packing = Pack(blocks, spares);
  CHECK(packing.places[0].spare == 0);
  CHECK(packing.places[1].spare == Packing::kArena);
  CHECK(packing.arena_bytes == 1024);
}

}  // namespace
}  // namespace hlokit
