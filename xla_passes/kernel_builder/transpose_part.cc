#include <algorithm>
#include <bit>
#include <numeric>

#include "absl/algorithm/container.h"
#include "hlo/ir/op_table.h"
#include "xla_passes/indexing/index.h"
#include "xla_passes/kernel_builder/parts.h"

namespace hlokit {
namespace {

// Below this, most of a tile would be empty.
constexpr int64_t kMinExtent = 8;
// From this extent on, a side loses little to its last, partly filled tile.
constexpr int64_t kLongExtent = 128;
// A minor dimension of a sector or more is read well enough without tiles.
constexpr int64_t kMaxDepthBytes = 16;
constexpr int64_t kMaxDepth = 8;
constexpr int kWordBytes = 4;
constexpr int kMaxFillCopies = 4;
constexpr int kMaxThreads = 1024;

// A run of dimensions that stay together.
struct Axis {
  int64_t size = 1;
  int64_t input_stride = 0;
  int64_t output_stride = 0;
  bool operator==(const Axis&) const = default;
};

// Axes that are counted through as one, minor first.
using Axes = std::vector<Axis>;

int64_t ExtentOf(const Axes& axes) {
  int64_t extent = 1;
  for (const Axis& axis : axes) extent *= axis.size;
  return extent;
}

// What a transpose does to memory, whatever its ranks and layouts.
struct Permutation {
  int64_t depth = 1;  // Minor on both sides.
  Axes columns;       // Next in the output.
  Axes rows;          // Next in the input.
  Axes batches;
  bool operator==(const Permutation&) const = default;
};

// Minor first, in the output's order.
Axes AxesOf(const Instruction& hero) {
  const Shape& shape = hero.shape();
  const Dims input_strides = hero.operand(0)->shape().strides();
  const Dims output_strides = shape.strides();
  Axes axes;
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

// Moves to `side` the batch axis that follows it in the array whose strides are `stride`, if any.
bool Extend(Permutation& permutation, Axes& side, int64_t Axis::* stride) {
  Axes& batches = permutation.batches;
  const auto next = std::ranges::find(batches, ExtentOf(side) * permutation.depth, stride);
  if (next == batches.end()) return false;
  side.push_back(*next);
  batches.erase(next);
  return true;
}

bool FillsTilesPoorly(const Axes& side) {
  return ExtentOf(side) < kLongExtent && ExtentOf(side) % kWarpSize != 0;
}

// Empty unless `hero` is a transpose, or a copy to another layout, that tiles would help.
std::optional<Permutation> PermutationOf(const Instruction* hero) {
  if (hero == nullptr || (hero->op() != Op::kTranspose && hero->op() != Op::kCopy) ||
      hero->shape().type() != hero->operand(0)->shape().type()) {
    return std::nullopt;
  }
  Permutation permutation = {.batches = AxesOf(*hero)};
  auto& [depth, columns, rows, batches] = permutation;
  if (batches.size() < 2) return std::nullopt;
  if (batches[0].input_stride == 1) {
    depth = batches[0].size;
    batches.erase(batches.begin());
  }
  const auto extend_rows = [&] { return Extend(permutation, rows, &Axis::input_stride); };
  const auto extend_columns = [&] { return Extend(permutation, columns, &Axis::output_stride); };
  extend_rows();
  extend_columns();
  // Where both sides could take an axis, the shorter one does.
  while ((FillsTilesPoorly(rows) && ExtentOf(rows) <= ExtentOf(columns) && extend_rows()) ||
         (FillsTilesPoorly(columns) && extend_columns()) ||
         (FillsTilesPoorly(rows) && extend_rows())) {
  }
  const bool shallow = depth == 1 || (depth <= kMaxDepth &&
                                      depth * ByteWidth(hero->shape().type()) <= kMaxDepthBytes);
  const bool wide = std::min(ExtentOf(rows), ExtentOf(columns)) >= kMinExtent;
  return shallow && wide ? std::optional(permutation) : std::nullopt;
}

// The offsets of the elements that one thread takes at a time, in the array that it is
// following: the input if it goes along the rows, and else the output.
std::vector<Expr> AddVariables(NodeGraph& nodes, const Permutation& permutation,
                               const TransposeSchedule& schedule, bool along_rows) {
  const Expr batch = nodes.AddVariable(schedule.batches);
  const Expr row = nodes.AddVariable(schedule.rows / (along_rows ? schedule.lanes : 1));
  const Expr column = nodes.AddVariable(schedule.columns / (along_rows ? 1 : schedule.lanes));
  Expr offset = nodes.AddVariable(schedule.depth) +
                (along_rows ? row : column) * (schedule.lanes * permutation.depth);
  const auto advance = [&](Expr position, const Axes& axes) {
    for (const Axis& axis : axes) {
      const int64_t stride = along_rows ? axis.input_stride : axis.output_stride;
      offset = offset + Mod(position, axis.size) * stride;
      position = FloorDiv(position, axis.size);
    }
  };
  advance(along_rows ? column : row, along_rows ? permutation.columns : permutation.rows);
  advance(batch, permutation.batches);
  std::vector<Expr> offsets(schedule.lanes * permutation.depth / schedule.depth);
  for (int64_t i = 0; i < std::ssize(offsets); ++i) offsets[i] = offset + i;
  return offsets;
}

TransposeSchedule TileShape(const Permutation& permutation, const Body& plain) {
  TransposeSchedule schedule = {.batches = ExtentOf(permutation.batches),
                                .rows = ExtentOf(permutation.rows),
                                .columns = ExtentOf(permutation.columns),
                                .depth = static_cast<int>(permutation.depth)};
  // A depth that makes a vector goes to one thread, with a tile for each of its elements.
  if (std::has_single_bit(static_cast<unsigned>(schedule.depth)) &&
      IsSmall(plain, schedule.depth)) {
    schedule.depth = 1;
  }
  if (permutation.depth > 1) return schedule;
  // Narrow elements go a word at a time.
  int per_word = kWordBytes;
  for (const Node& node : plain.nodes) {
    if (PermutationOf(node.instruction) != permutation) continue;
    per_word = std::clamp(kWordBytes / ByteWidth(node.type), 1, per_word);
  }
  if (IsSmall(plain, per_word)) {
    schedule.lanes =
        static_cast<int>(std::gcd(std::gcd(schedule.rows, schedule.columns), per_word));
  }
  if (schedule.lanes > 1 && std::min(schedule.rows, schedule.columns) > kWarpSize) {
    schedule.tile_size = 2 * kWarpSize;
  }
  return schedule;
}

// Copies let loads overlap, which is of no use to a body that is busy computing or unpacking.
int FillCopies(const Body& fill) {
  const auto is_busy = [](const Node& node) {
    return node.kind == NodeKind::kElementwise
               ? !HasTrait(node.instruction->op(), Trait::kCheap)
               : node.kind == NodeKind::kLoad && BitWidth(node.type) < 8;
  };
  int copies = std::ranges::any_of(fill.nodes, is_busy) ? 1 : kMaxFillCopies;
  while (copies > 1 && !IsSmall(fill, copies)) copies /= 2;
  return copies;
}

// Few tiles leave the GPU idle, so each gets more threads, which then make fewer rounds. A large
// block has few registers for each thread.
int ThreadsFor(const TransposeSchedule& schedule, const Body& drain, const GpuTarget& target) {
  const bool is_small =
      IsSmall(schedule.fill, 2 * kMaxFillCopies) && IsSmall(drain, 2 * kMaxFillCopies);
  const int most = std::min(is_small ? kMaxThreads : 2 * kDefaultBlockSize,
                            schedule.tile_size * schedule.tile_size / schedule.lanes);
  int threads = kDefaultBlockSize;
  while (threads < most && schedule.BlockCount(threads) * threads <= target.resident_threads)
    threads *= 2;
  return threads;
}

}  // namespace

std::optional<Part> TransposePart(const KernelContext& kernel,
                                  std::span<const Traversal> traversals, const Part& plain,
                                  Unrolling unrolling) {
  // Tiling helps only a body that loads.
  const bool loads =
      CountOf(plain.body, NodeKind::kLoad) + CountOf(plain.body, NodeKind::kCall) > 0;
  if (!loads || !plain.body.loops.empty()) return std::nullopt;
  std::optional<Permutation> permutation;
  for (const Traversal& traversal : traversals) {
    if (traversal.kind != Traversal::Kind::kWhole) return std::nullopt;
    if (!permutation) permutation = PermutationOf(kernel.graph.HeroOf(traversal.value()));
  }
  if (!permutation) return std::nullopt;
  TransposeSchedule schedule = TileShape(*permutation, plain.body);
  // Parts of bytes would be stored by atomic operations.
  const auto splits_bytes = [&](const Traversal& traversal) {
    return traversal.array->shape().storage_bits() * schedule.lanes < 8;
  };
  if (std::ranges::any_of(traversals, splits_bytes)) return std::nullopt;

  // Any such transpose that is needed at the very element being stored gets a tile.
  BodyBuilder drain(kernel);
  const std::vector<Expr> to =
      AddVariables(drain.nodes(), *permutation, schedule, /*along_rows=*/false);
  std::vector<const Instruction*> tiles;
  drain.set_supplier([&](const Instruction& array, const Index& index) {
    if (array.shape().element_count() != traversals[0].points ||
        PermutationOf(&array) != permutation) {
      return kNoNode;
    }
    const auto lane = absl::c_find(to, OffsetOf(drain.indexer().context(), index, array.shape()));
    if (lane == to.end()) return kNoNode;
    if (!absl::c_contains(tiles, &array)) tiles.push_back(&array);
    const auto number =
        (absl::c_find(tiles, &array) - tiles.begin()) * std::ssize(to) + (lane - to.begin());
    return drain.nodes().Add({.kind = NodeKind::kStaged,
                              .type = array.shape().type(),
                              .ref = static_cast<int32_t>(number)});
  });

  // Outputs that nothing transposes are stored while the input is read, since they may share it.
  BodyBuilder fill(kernel);
  const std::vector<Expr> from =
      AddVariables(fill.nodes(), *permutation, schedule, /*along_rows=*/true);
  for (const Traversal& traversal : traversals) {
    const bool is_side_output = kernel.graph.HeroOf(traversal.value()) == nullptr;
    for (const Expr offset : is_side_output ? from : to) {
      (is_side_output ? fill : drain).Store(traversal, offset);
    }
  }
  if (tiles.empty()) return std::nullopt;
  std::vector<NodeId> elements;
  for (const Instruction* tile : tiles) {
    const Instruction& input = *tile->operand(0);
    for (const Expr offset : from) {
      elements.push_back(fill.Element(input, IndexAt(offset, input.shape())));
    }
  }
  schedule.fill = std::move(fill).Finish(std::move(elements));
  if (unrolling == Unrolling::kAllowed) schedule.fill_copies = FillCopies(schedule.fill);
  Body body = std::move(drain).Finish();
  schedule.threads = ThreadsFor(schedule, body, kernel.target);
  return Part{.schedule = std::move(schedule), .body = std::move(body), .hero = tiles[0]};
}

}  // namespace hlokit
