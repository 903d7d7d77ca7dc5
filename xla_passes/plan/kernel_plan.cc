#include "xla_passes/plan/kernel_plan.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "support/arithmetic.h"

namespace hlokit {
namespace {

constexpr int kMaxWarpsPerBlock = 16;
constexpr int kBankBytes = 4;
constexpr int kAllBanksBytes = 32 * kBankBytes;

int Log2(int power_of_two) { return std::countr_zero(static_cast<unsigned>(power_of_two)); }

// How many of a point's threads one warp holds, if the point has that many.
int Slots(const ReductionSchedule& schedule) { return kWarpSize / schedule.adjacent_points; }

// Works on both constant and mutable plans.
template <typename BodyType, typename PartType>
void AppendBodies(PartType& part, std::vector<BodyType*>& bodies) {
  if (auto* tiles = std::get_if<TransposeSchedule>(&part.schedule)) bodies.push_back(&tiles->fill);
  if (auto* sort = std::get_if<SortSchedule>(&part.schedule)) bodies.push_back(&sort->offsets);
  if (auto* product = std::get_if<MatmulSchedule>(&part.schedule)) {
    bodies.insert(bodies.end(), {&product->left, &product->right});
  }
  bodies.push_back(&part.body);
}

template <typename BodyType, typename KernelType>
std::vector<BodyType*> AllBodies(KernelType& kernel) {
  std::vector<BodyType*> bodies;
  for (auto& part : kernel.parts) AppendBodies(part, bodies);
  for (auto& function : kernel.functions) bodies.push_back(&function.body);
  return bodies;
}

struct Describer {
  std::string operator()(const LoopSchedule& loop) const {
    return absl::StrCat("loop over ", loop.points, " points");
  }
  std::string operator()(const ReductionSchedule& reduction) const {
    const bool is_row = reduction.adjacent_points == 1;
    const bool is_full =
        (is_row ? reduction.threads_per_point : reduction.adjacent_points) >= kWarpSize;
    return absl::StrCat(
        is_row ? (is_full ? "row" : "multi-row") : (is_full ? "column" : "small-column"),
        " reduction over ", reduction.points, " points, ", reduction.threads_per_point,
        " threads each, ", reduction.adjacent_points, " abreast");
  }
  std::string operator()(const TransposeSchedule& tiles) const {
    return absl::StrCat("transpose of ", tiles.batches, "x", tiles.rows, "x", tiles.columns, "x",
                        tiles.depth, " in tiles of ", tiles.tile_size, ", ", tiles.lanes,
                        " at a time, in ", tiles.fill_copies, " copies");
  }
  std::string operator()(const ScatterSchedule& scatter) const {
    constexpr const char* kModes[] = {"unique", "atomic", "sorted", "serial"};
    return absl::StrCat(kModes[static_cast<int>(scatter.mode)], " scatter of ", scatter.updates,
                        " windows of ", scatter.window, "x", scatter.lanes, ", in runs of ",
                        scatter.run);
  }
  std::string operator()(const MatmulSchedule& product) const {
    return absl::StrCat(product.batches, " ", ElementTypeName(product.type), " matrix products of ",
                        product.rows, "x", product.steps, "x", product.columns, " in tiles of ",
                        product.tile_size, ", along ", product.left_along_steps ? "steps" : "rows",
                        ", ", product.right_along_steps ? "steps" : "columns", " and ",
                        product.result_along_rows ? "rows" : "columns");
  }
  std::string operator()(const SortSchedule& sort) const {
    const SortPass& pass = sort.pass;
    const std::string rows = absl::StrCat("sort of ", sort.rows, " rows of ", sort.length,
                                          ", merges ", pass.first_merge, " to ", pass.last_merge);
    if (pass.distance > 0) return absl::StrCat(rows, " at distance ", pass.distance);
    return absl::StrCat(rows, " in ", pass.tiles_per_block, " tiles of ", pass.tile);
  }
};

// Each array is aligned for vectors.
int64_t ArrayBytes(ElementType type, int64_t size) {
  return CeilDiv(size * ByteWidth(type), 16) * 16;
}

}  // namespace

int ReductionSchedule::warps() const { return std::max(threads_per_point / Slots(*this), 1); }
int ReductionSchedule::first_shuffles() const {
  return Log2(std::min(threads_per_point, Slots(*this)));
}
int ReductionSchedule::shared_reads() const {
  return warps() == 1 ? 0 : std::max(warps() / Slots(*this), 1);
}
int ReductionSchedule::second_shuffles() const { return Log2(std::min(warps(), Slots(*this))); }
int ReductionSchedule::merges() const {
  return first_shuffles() + std::max(shared_reads() - 1, 0) + second_shuffles();
}

// Each group starts as many banks after the last as its piece of one row can span.
int TransposeSchedule::pitch(ElementType type) const {
  const int piece = lanes * depth * ByteWidth(type);
  const int64_t banks = CeilDiv(piece + kBankBytes - std::gcd(piece, kBankBytes), kBankBytes);
  const int64_t whole_rounds = CeilDiv(int64_t{tile_size} * piece, kAllBanksBytes);
  return static_cast<int>((whole_rounds * kAllBanksBytes + banks * kBankBytes) / ByteWidth(type));
}

int64_t ScatterSchedule::threads() const {
  return mode == Mode::kSerial ? 1 : CeilDiv(updates, run) * window;
}

int64_t SortSchedule::pairs_per_row() const {
  return CeilDiv(length, 2 * pass.distance) * pass.distance;
}

int64_t KernelPlan::blocks() const {
  int64_t total = 0;
  for (const Part& part : parts) total += part.blocks;
  return total;
}

std::vector<const Body*> BodiesOf(const Part& part) {
  std::vector<const Body*> bodies;
  AppendBodies(part, bodies);
  return bodies;
}

std::vector<const Body*> BodiesOf(const KernelPlan& kernel) {
  return AllBodies<const Body>(kernel);
}
std::vector<Body*> BodiesOf(KernelPlan& kernel) { return AllBodies<Body>(kernel); }

int64_t SharedBytes(const Part& part) {
  int64_t bytes = 0;
  if (const auto* tiles = std::get_if<TransposeSchedule>(&part.schedule)) {
    for (size_t i = 0; i < tiles->fill.results.size(); i += tiles->lanes) {
      const ElementType type = tiles->fill.nodes[tiles->fill.results[i]].type;
      bytes += ArrayBytes(type, tiles->tile_elements(type));
    }
  }
  if (const auto* product = std::get_if<MatmulSchedule>(&part.schedule)) {
    return 2 * ArrayBytes(product->type,
                          int64_t{MatmulSchedule::kStepsPerTile} * product->pitch()) +
           ArrayBytes(product->type, int64_t{product->tile_size} * (product->tile_size + 1));
  }
  if (const auto* sort = std::get_if<SortSchedule>(&part.schedule);
      sort != nullptr && sort->pass.distance == 0) {
    for (const NodeId result : part.body.results) {
      bytes += ArrayBytes(part.body.nodes[result].type,
                          int64_t{sort->pass.tile} * sort->pass.tiles_per_block);
    }
  }
  const auto* threads = std::get_if<ReductionSchedule>(&part.schedule);
  if (threads == nullptr || threads->warps() == 1) return bytes;
  for (const Loop& loop : part.body.loops) {
    for (const Reduction& reduction : loop.reductions) {
      for (size_t i = 0; loop.cooperative && i < reduction.inits.size(); ++i) {
        const ElementType type = reduction.combiner->parameters()[i]->shape().type();
        bytes += ArrayBytes(type, int64_t{kMaxWarpsPerBlock} * threads->adjacent_points);
      }
    }
  }
  return bytes;
}

std::string Describe(const Schedule& schedule) { return std::visit(Describer(), schedule); }

}  // namespace hlokit
