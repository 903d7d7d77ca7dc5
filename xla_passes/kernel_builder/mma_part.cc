#include <algorithm>
#include <numeric>
#include <optional>

#include "hlo/analysis/folds.h"
#include "hlo/ir/dot_algorithm.h"
#include "support/arithmetic.h"
#include "xla_passes/kernel_builder/parts.h"
#include "xla_passes/kernel_builder/tiled_product.h"

namespace hlokit {
namespace {

constexpr int kFirstSm = 80;
constexpr int kLargeTile = 128;
// Large tiles load half as much, but make a quarter of the blocks.
constexpr int64_t kMinLargeTiles = 96;
constexpr int kMaxEpilogueLanes = 4;

}  // namespace

std::optional<ElementType> TensorCoreType(const Instruction& product, const GpuTarget& target) {
  if (target.sm < kFirstSm || AccumulatorType(product) != ElementType::kF32) return std::nullopt;
  const std::optional<DotAlgorithm> algorithm = DotAlgorithmOf(product).value_or(std::nullopt);
  if (algorithm && algorithm->rounds_to_tf32) return ElementType::kF32;
  const auto both = [&](auto holds) {
    return holds(product.operand(0)->shape().type()) && holds(product.operand(1)->shape().type());
  };
  if (both([](ElementType type) { return type == ElementType::kF16; })) return ElementType::kF16;
  // A bf16 holds any narrower float exactly.
  if (both([](ElementType type) {
        return type == ElementType::kBF16 || (IsFloat(type) && BitWidth(type) <= 8);
      }))
    return ElementType::kBF16;
  return std::nullopt;
}

std::optional<Part> MmaPart(const KernelContext& kernel, std::span<const Traversal> traversals) {
  const Instruction* hero = TiledProductOf(kernel, traversals[0]);
  const std::optional<ElementType> type =
      hero == nullptr ? std::nullopt : TensorCoreType(*hero, kernel.target);
  if (!type) return std::nullopt;
  TiledProduct product(*hero);
  if (product.IsResultAlongRows()) product.Transpose();
  MmaSchedule schedule = {
      .batches = product.batches(),
      .rows = product.rows(),
      .columns = product.columns(),
      .steps = product.steps(),
      .type = *type,
      .lanes = static_cast<int>(std::gcd(product.columns(), kMaxEpilogueLanes))};
  if (std::min(schedule.rows, schedule.columns) > schedule.tile_size &&
      product.TileCount(kLargeTile) >= kMinLargeTiles)
    schedule.tile_size = kLargeTile;

  BodyBuilder epilogue(kernel);
  const Expr batch = epilogue.nodes().AddVariable(schedule.batches);
  const Expr row = epilogue.nodes().AddVariable(schedule.rows);
  const Expr group = epilogue.nodes().AddVariable(schedule.columns / schedule.lanes);
  std::vector<Index> indices(schedule.lanes);
  for (int lane = 0; lane < schedule.lanes; ++lane)
    indices[lane] = product.IndexAt(batch, row, group * schedule.lanes + lane);
  if (!product.StoreEpilogue(epilogue, traversals, indices, ElementType::kF32) ||
      !product.BuildOperand(kernel, /*is_left=*/true, schedule.chunk_size(), type, schedule.left,
                            schedule.left_along_steps) ||
      !product.BuildOperand(kernel, /*is_left=*/false, schedule.chunk_size(), type, schedule.right,
                            schedule.right_along_steps)) {
    return std::nullopt;
  }
  return Part{.schedule = std::move(schedule), .body = std::move(epilogue).Finish(), .hero = hero};
}

}  // namespace hlokit
