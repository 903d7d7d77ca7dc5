#include "xla_passes/common/sort_network.h"

#include <algorithm>
#include <bit>

namespace hlokit {
namespace {

constexpr uint64_t kTileBytes = uint64_t{32} * 1024;
constexpr uint64_t kMaxTile = 2048;
// Short rows share a block, so that each of its threads has a pair.
constexpr uint64_t kMinElementsPerBlock = 256;

}  // namespace

int SortPass::steps() const {
  if (distance > 0) return 1;
  int steps = 0;
  for (int64_t merge = first_merge; merge <= last_merge; merge *= 2) {
    steps += std::countr_zero(static_cast<uint64_t>(std::min<int64_t>(merge, tile)));
  }
  return steps;
}

std::vector<SortPass> SortPasses(const Instruction& sort) {
  uint64_t bytes = 0;
  for (const Instruction* operand : sort.operands()) bytes += ByteWidth(operand->shape().type());
  const uint64_t room = std::clamp<uint64_t>(std::bit_floor(kTileBytes / bytes), 1, kMaxTile);
  const int64_t length = sort.operand(0)->shape().dim(sort.dims(Attr::kDimensions)[0]);
  const uint64_t padded = std::bit_ceil(static_cast<uint64_t>(length));

  SortPass pass = {.tile = static_cast<int>(std::min(padded, room))};
  pass.tiles_per_block =
      std::max(static_cast<int>(std::min(room, kMinElementsPerBlock)) / pass.tile, 1);
  pass.last_merge = pass.tile;
  std::vector<SortPass> passes = {pass};
  for (int64_t merge = int64_t{2} * pass.tile; merge <= static_cast<int64_t>(padded); merge *= 2) {
    pass.first_merge = pass.last_merge = merge;
    for (pass.distance = merge / 2; pass.distance >= pass.tile; pass.distance /= 2) {
      passes.push_back(pass);
    }
    pass.distance = 0;
    if (pass.tile > 1) passes.push_back(pass);
  }
  return passes;
}

}  // namespace hlokit
