#include <algorithm>
#include <optional>

#include "hlo/analysis/folds.h"
#include "support/arithmetic.h"
#include "xla_passes/kernel_builder/parts.h"
#include "xla_passes/kernel_builder/tiled_product.h"

namespace hlokit {
namespace {

// Large tiles load half as much, but make a quarter of the blocks.
constexpr int64_t kMinLargeTiles = 64;

}  // namespace

const Instruction* TiledProductOf(const KernelContext& kernel, const Traversal& traversal) {
  const Instruction* hero = kernel.graph.HeroOf(traversal.value());
  if (traversal.kind != Traversal::Kind::kWhole || hero == nullptr || !IsContraction(*hero) ||
      kernel.Loads(*hero))
    return nullptr;
  return TiledProduct(*hero).IsWorthTiles() ? hero : nullptr;
}

std::optional<Part> MatmulPart(const KernelContext& kernel, std::span<const Traversal> traversals) {
  const Instruction* hero = TiledProductOf(kernel, traversals[0]);
  if (hero == nullptr) return std::nullopt;
  const TiledProduct product(*hero);
  MatmulSchedule schedule = {.batches = product.batches(),
                             .rows = product.rows(),
                             .columns = product.columns(),
                             .steps = product.steps(),
                             .type = AccumulatorType(*hero),

                             .result_along_rows = product.IsResultAlongRows()};
  const int large = 2 * schedule.tile_size;
  if (ByteWidth(schedule.type) <= 4 &&
      std::min(schedule.rows, schedule.columns) > schedule.tile_size &&
      product.TileCount(large) >= kMinLargeTiles)
    schedule.tile_size = large;

  BodyBuilder epilogue(kernel);
  const Expr batch = epilogue.nodes().AddVariable(schedule.batches);
  const Expr row = epilogue.nodes().AddVariable(schedule.rows);
  const Index index = product.IndexAt(batch, row, epilogue.nodes().AddVariable(schedule.columns));
  if (!product.StoreEpilogue(epilogue, traversals, {&index, 1}, schedule.type) ||
      !product.BuildOperand(kernel, /*is_left=*/true, schedule.chunk_size(), std::nullopt,
                            schedule.left, schedule.left_along_steps) ||
      !product.BuildOperand(kernel, /*is_left=*/false, schedule.chunk_size(), std::nullopt,
                            schedule.right, schedule.right_along_steps)) {
    return std::nullopt;
  }
  return Part{.schedule = std::move(schedule), .body = std::move(epilogue).Finish(), .hero = hero};
}

}  // namespace hlokit
