#include <algorithm>
#include <numeric>

#include "absl/algorithm/container.h"
#include "xla_passes/indexing/index.h"
#include "xla_passes/planner/parts.h"

namespace hlokit {
namespace {

// Below this, most of a tile would be empty.
constexpr int64_t kMinExtent = 16;
// A minor dimension of a sector or more is read well enough without tiles.
constexpr int64_t kMaxDepthBytes = 16;
constexpr int64_t kMaxDepth = 8;

// A run of dimensions that stay together.
struct Axis {
  int64_t size = 1;
  int64_t input_stride = 0;
  int64_t output_stride = 0;
  bool operator==(const Axis&) const = default;
};

// What a transpose does to memory, whatever its ranks and layouts.
struct Permutation {
  Axis depth;
  Axis column;  // Minor in the output.
  Axis row;     // Minor in the input.
  std::vector<Axis> batch;
  bool operator==(const Permutation&) const = default;
};

// Minor first, in the output's order.
std::vector<Axis> AxesOf(const Instruction& hero) {
  const Shape& shape = hero.shape();
  const Dims input_strides = hero.operand(0)->shape().strides();
  const Dims output_strides = shape.strides();
  std::vector<Axis> axes;
  for (const int64_t d : shape.layout().minor_to_major) {
    if (shape.dim(d) == 1) continue;
    const int64_t stride =
        input_strides[hero.op() == Op::kCopy ? d : hero.dims(Attr::kDimensions)[d]];
    if (!axes.empty() && axes.back().input_stride * axes.back().size == stride) {
      axes.back().size *= shape.dim(d);
    } else {
      axes.push_back({shape.dim(d), stride, output_strides[d]});
    }
  }
  return axes;
}

// Empty unless `hero` is a transpose, or a copy to another layout, that tiles would help.
std::optional<Permutation> PermutationOf(const Instruction* hero) {
  if (hero == nullptr || (hero->op() != Op::kTranspose && hero->op() != Op::kCopy)) {
    return std::nullopt;
  }
  std::vector<Axis> axes = AxesOf(*hero);
  if (axes.size() < 2) return std::nullopt;
  const auto take = [&](int64_t Axis::* stride, int64_t value) {
    const auto found = std::ranges::find(axes, value, stride);
    const Axis axis = *found;
    axes.erase(found);
    return axis;
  };
  Permutation permutation;
  if (axes[0].input_stride == 1) permutation.depth = take(&Axis::input_stride, 1);
  const int64_t depth = permutation.depth.size;
  permutation.column = take(&Axis::output_stride, depth);
  permutation.row = take(&Axis::input_stride, depth);
  permutation.batch = std::move(axes);
  const bool shallow = depth == 1 || (depth <= kMaxDepth &&
                                      depth * ByteWidth(hero->shape().type()) <= kMaxDepthBytes);
  const bool wide = std::min(permutation.row.size, permutation.column.size) * depth >= kMinExtent;
  return shallow && wide ? std::optional(permutation) : std::nullopt;
}

// The offsets of the `lanes` elements that one thread takes at a time.
struct Offsets {
  std::vector<Expr> input;
  std::vector<Expr> output;
};

Offsets AddVariables(NodeGraph& nodes, const Permutation& permutation,
                     const TransposeSchedule& schedule, bool along_rows) {
  const int row_lanes = along_rows ? schedule.lanes : 1;
  const int column_lanes = along_rows ? 1 : schedule.lanes;
  Expr batch = nodes.AddVariable(schedule.batches);
  const Expr row = nodes.AddVariable(schedule.rows / row_lanes) * row_lanes;
  const Expr column = nodes.AddVariable(schedule.columns / column_lanes) * column_lanes;
  Expr input = nodes.AddVariable(schedule.depth);
  Expr output = input;
  const auto advance = [&](Expr position, const Axis& axis) {
    input = input + position * axis.input_stride;
    output = output + position * axis.output_stride;
  };
  advance(row, permutation.row);
  advance(column, permutation.column);
  for (const Axis& axis : permutation.batch) {
    advance(Mod(batch, axis.size), axis);
    batch = FloorDiv(batch, axis.size);
  }
  const Axis& along = along_rows ? permutation.row : permutation.column;
  Offsets offsets;
  for (int lane = 0; lane < schedule.lanes; ++lane) {
    offsets.input.push_back(input + lane * along.input_stride);
    offsets.output.push_back(output + lane * along.output_stride);
  }
  return offsets;
}

TransposeSchedule TileShape(const Permutation& permutation, const Instruction& hero,
                            const Body& plain) {
  TransposeSchedule schedule = {.rows = permutation.row.size,
                                .columns = permutation.column.size,
                                .depth = static_cast<int>(permutation.depth.size)};
  for (const Axis& axis : permutation.batch) schedule.batches *= axis.size;
  // Narrow elements go a word at a time.
  const int per_word = std::max(4 / ByteWidth(hero.shape().type()), 1);
  if (schedule.depth == 1 && IsSmall(plain, per_word)) {
    schedule.lanes =
        static_cast<int>(std::gcd(std::gcd(schedule.rows, schedule.columns), per_word));
  }
  if (schedule.lanes > 1 && std::min(schedule.rows, schedule.columns) > kWarpSize) {
    schedule.tile_size = 2 * kWarpSize;
  }
  return schedule;
}

}  // namespace

std::optional<Part> TransposePart(const Stage& stage, std::span<const Traversal> traversals,
                                  const Part& plain) {
  if (!plain.body.loops.empty()) return std::nullopt;
  const Instruction* first = nullptr;
  for (const Traversal& traversal : traversals) {
    if (traversal.kind != Traversal::Kind::kWhole || traversal.array->shape().storage_bits() < 8) {
      return std::nullopt;
    }
    const Instruction* hero = stage.graph.HeroOf(traversal.value());
    if (first == nullptr && PermutationOf(hero)) first = hero;
  }
  const std::optional<Permutation> permutation = PermutationOf(first);
  if (!permutation) return std::nullopt;
  TransposeSchedule schedule = TileShape(*permutation, *first, plain.body);

  // Any such transpose that is needed at the very element being stored gets a tile.
  BodyBuilder drain(stage);
  const Offsets to = AddVariables(drain.nodes(), *permutation, schedule, /*along_rows=*/false);
  std::vector<const Instruction*> tiles;
  drain.set_supplier([&](const Instruction& array, const Index& index) {
    if (array.shape().element_count() != traversals[0].points ||
        PermutationOf(&array) != permutation) {
      return kNoNode;
    }
    const auto lane =
        absl::c_find(to.output, OffsetOf(drain.indexer().context(), index, array.shape()));
    if (lane == to.output.end()) return kNoNode;
    if (!absl::c_contains(tiles, &array)) tiles.push_back(&array);
    const auto number =
        (absl::c_find(tiles, &array) - tiles.begin()) * schedule.lanes + (lane - to.output.begin());
    return drain.nodes().Add({.kind = NodeKind::kStaged,
                              .type = array.shape().type(),
                              .ref = static_cast<int32_t>(number)});
  });

  // Outputs that nothing transposes are stored while the input is read, since they may share it.
  BodyBuilder fill(stage);
  const Offsets from = AddVariables(fill.nodes(), *permutation, schedule, /*along_rows=*/true);
  for (const Traversal& traversal : traversals) {
    const bool is_side_output = stage.graph.HeroOf(traversal.value()) == nullptr;
    for (const Expr offset : is_side_output ? from.input : to.output) {
      (is_side_output ? fill : drain).Store(traversal, offset);
    }
  }
  if (tiles.empty()) return std::nullopt;
  std::vector<NodeId> elements;
  for (const Instruction* tile : tiles) {
    for (const Expr offset : from.output) {
      elements.push_back(fill.Element(*tile, IndexAt(offset, tile->shape())));
    }
  }
  schedule.fill = std::move(fill).Finish(std::move(elements));
  return Part{std::move(schedule), std::move(drain).Finish()};
}

}  // namespace hlokit
