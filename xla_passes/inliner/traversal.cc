#include "xla_passes/inliner/traversal.h"

#include <algorithm>

#include "hlo/analysis/folds.h"
#include "xla_passes/indexing/index.h"

namespace hlokit {
namespace {

// Each piece gets a copy of what follows the concatenate. So an array is stored in pieces only if
// that epilogue has fewer than kEpiloguePerPiece + kEpilogueInAll / pieces instructions.
constexpr int kEpiloguePerPiece = 4;
constexpr int kEpilogueInAll = 96;

bool HasSameBytes(const Instruction& user) {
  const Op op = user.op();
  if (op != Op::kBitcast && op != Op::kReshape && op != Op::kCopy) return false;
  const Instruction& operand = *user.operand(0);
  return KeepsOffsets(user, operand) && user.shape().type() == operand.shape().type() &&
         user.shape().storage_bits() == operand.shape().storage_bits();
}

const Instruction& SkipViews(const Instruction& array) {
  const Instruction* source = &array;
  while (HasSameBytes(*source)) source = source->operand(0);
  return *source;
}

bool UpdatesParameter(const Instruction& array) {
  const Instruction& update = SkipViews(array);
  return update.op() == Op::kDynamicUpdateSlice && update.shape() == update.operand(0)->shape() &&
         SameBytesParameter(*update.operand(0)) != nullptr;
}

// The instructions that `array` computes besides its hero. A shared operand counts once for each
// use, and counting stops at `limit`.
int EpilogueSize(const FusionGraph& graph, const Instruction& array, int limit) {
  const Instruction* hero = graph.HeroOf(array);
  int size = 0;
  std::vector<const Instruction*> pending = {&array};
  while (!pending.empty() && size < limit) {
    const Instruction* instruction = pending.back();
    pending.pop_back();
    if (instruction == hero) continue;
    if (graph.HeroOf(*instruction) != hero) {
      size += graph.TreeSize(*instruction);
      continue;
    }
    ++size;
    pending.insert(pending.end(), instruction->operands().begin(), instruction->operands().end());
  }
  return size;
}

bool IsWorthPieces(const FusionGraph& graph, const Instruction& array) {
  const Instruction* hero = graph.HeroOf(array);
  // Pieces of a packed array could meet inside a byte.
  if (hero == nullptr || hero->op() != Op::kConcatenate || array.shape().storage_bits() < 8) {
    return false;
  }
  const int limit = kEpiloguePerPiece + kEpilogueInAll / hero->operand_count();
  return EpilogueSize(graph, array, limit) < limit;
}

std::vector<Traversal> Pieces(const Instruction& array, const Instruction& concatenate) {
  std::vector<Traversal> pieces;
  int64_t origin = 0;
  for (const Instruction* operand : concatenate.operands()) {
    pieces.push_back({.kind = Traversal::Kind::kPiece,
                      .array = &array,
                      .points = operand->shape().element_count(),
                      .guide = &concatenate,
                      .piece = operand,
                      .origin = origin});
    origin += operand->shape().dim(concatenate.dims(Attr::kDimensions)[0]);
  }
  return pieces;
}

// The index of the `point`-th element of `box`, counting in the memory order of `shape`.
Index IndexInBox(Expr point, const Shape& box, const Shape& shape) {
  Index index(shape.rank());
  SpreadDigits(point, shape.layout().minor_to_major, box.dims(), index);
  return index;
}

}  // namespace

Traversal WholeTraversal(const Instruction& array) {
  return {.array = &array, .points = array.shape().element_count()};
}

const Instruction* SameBytesParameter(const Instruction& array) {
  const Instruction& source = SkipViews(array);
  return source.op() == Op::kParameter ? &source : nullptr;
}

const Instruction* InitialParameter(const Instruction& scatter_array) {
  const Instruction& operand = InitialTraversal(scatter_array).value();
  return operand.shape() == scatter_array.shape() ? SameBytesParameter(operand) : nullptr;
}

Traversal InitialTraversal(const Instruction& scatter_array) {
  Traversal traversal = WholeTraversal(scatter_array);
  traversal.source = ProducerOf(scatter_array).operand(scatter_array.integer(Attr::kIndex));
  return traversal;
}

std::vector<Traversal> BestTraversals(const FusionGraph& graph, const Instruction& array) {
  if (array.shape().element_count() == 0) return {};
  if (UpdatesParameter(array)) {
    const Instruction& update = SkipViews(array);
    return {{.kind = Traversal::Kind::kUpdate,
             .array = &array,
             .points = update.operand(1)->shape().element_count(),
             .guide = &update}};
  }
  if (IsWorthPieces(graph, array)) return Pieces(array, *graph.HeroOf(array));
  // The ops after a dot or a convolution keep kWhole, which the matmul schedule needs.
  const Instruction* hero = graph.HeroOf(array);
  const bool follows_product =
      hero != nullptr && HasSteps(*hero) && graph.LoopDepth(*hero) == graph.LoopDepth(array);
  if (const Instruction* reduce = follows_product ? nullptr : graph.ReduceAlong(array)) {
    return {{.kind = Traversal::Kind::kRows,
             .array = &array,
             .points = ArrayShapeOf(*reduce).element_count(),
             .steps = StepCount(*reduce),
             .guide = reduce}};
  }
  return {WholeTraversal(array)};
}

Index IndexOf(Indexer& indexer, const Traversal& traversal, Expr point, Expr step, Reads& starts) {
  const Shape& shape = traversal.array->shape();
  if (traversal.kind == Traversal::Kind::kWhole) return IndexAt(point, shape);

  const Instruction& guide = *traversal.guide;
  const Shape* space = &guide.shape();
  Index index;
  if (traversal.kind == Traversal::Kind::kPiece) {
    index = IndexInBox(point, traversal.piece->shape(), *space);
    Expr& position = index[guide.dims(Attr::kDimensions)[0]];
    position = position + traversal.origin;
  } else if (traversal.kind == Traversal::Kind::kUpdate) {
    index = IndexInBox(point, guide.operand(1)->shape(), *space);
    std::ranges::transform(index, indexer.UpdateOrigin(guide, starts), index.begin(), std::plus());
  } else {
    index = indexer.ReadsOf(guide, IndexAt(point, ArrayShapeOf(guide)), step).back().index;
    space = &guide.operand(0)->shape();
  }
  return Reshaped(indexer.context(), index, space->dims(), space->layout().minor_to_major,
                  shape.dims(), shape.layout().minor_to_major);
}

LoopKey KeyOfSteps(const FusionGraph& graph, const Instruction& instruction, const Index& index,
                   int parent) {
  return {.parent = parent,
          .depth = graph.LoopDepth(instruction),
          .steps = StepCount(instruction),
          .runtime_index = DependenceOf(index).on_runtime_value ? index : Index()};
}

LoopKey KeyOfSteps(const FusionGraph& graph, const Traversal& rows) {
  return {.depth = std::max(graph.LoopDepth(*rows.array) + 1, graph.LoopDepth(*rows.guide)),
          .steps = rows.steps};
}

}  // namespace hlokit
