#include "hlo/data/scatter_indices.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <utility>

#include "hlo/ir/attribute.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/op.h"

namespace hlokit {
namespace {

// The starts to choose from along one indexed dimension: 0, step, ..., (count - 1) * step.
struct Axis {
  int64_t count;
  int64_t step;
};

// `count` cells of a grid of `total`, in ascending order.
std::vector<int64_t> AscendingCells(int64_t count, int64_t total, bool unique,
                                    RandomStream& random) {
  std::vector<int64_t> cells(count);
  const int64_t share = std::max<int64_t>(total / count, 1);
  for (int64_t i = 0; i < count; ++i) {
    cells[i] = unique ? i * share + random.Below(share) : random.Below(total);
  }
  std::ranges::sort(cells);
  return cells;
}

// The position of each index vector's first element, by its coordinates in the batching dimensions.
std::map<Dims, std::vector<int64_t>> VectorsByBatch(const Instruction& scatter,
                                                    const Shape& indices) {
  const int64_t vector_dim = scatter.integer(Attr::kIndexVectorDim);
  const Dims strides = Shape::Array(indices.type(), indices.dims()).strides();
  std::map<Dims, std::vector<int64_t>> batches;
  for (int64_t i = 0, count = indices.element_count(); i < count; ++i) {
    const auto coordinate = [&](int64_t d) { return i / strides[d] % indices.dim(d); };
    if (vector_dim < indices.rank() && coordinate(vector_dim) != 0) continue;
    Dims batch;
    for (const int64_t d : scatter.dims(Attr::kScatterIndicesBatchingDims)) {
      batch.push_back(coordinate(d));
    }
    batches[batch].push_back(i);
  }
  return batches;
}

}  // namespace

Dims ScatterExtents(const Instruction& scatter) {
  const Shape& updates = scatter.operands().back()->shape();
  Dims extents(scatter.operand(0)->shape().rank(), 1);
  const int64_t* window_dim = scatter.dims(Attr::kUpdateWindowDims).data();
  for (size_t d = 0; d < extents.size(); ++d) {
    const auto lists = [&](Attr key) { return std::ranges::count(scatter.dims(key), d) > 0; };
    if (lists(Attr::kInsertedWindowDims) || lists(Attr::kInputBatchingDims)) continue;
    extents[d] = updates.dim(*window_dim++);
  }
  return extents;
}

bool NeedsUniqueIndices(const Instruction& scatter) {
  const auto is_parameter = [](const Instruction* value) { return value->op() == Op::kParameter; };
  const Instruction* root = scatter.callee(Attr::kToApply)->root();
  return scatter.flag(Attr::kUniqueIndices) || is_parameter(root) ||
         (root->op() == Op::kTuple && std::ranges::any_of(root->operands(), is_parameter));
}

std::vector<int64_t> PromisedIndices(const Instruction& scatter, int64_t max_index,
                                     RandomStream& random) {
  const bool unique = NeedsUniqueIndices(scatter);
  const Dims extents = ScatterExtents(scatter);
  std::vector<Axis> axes;
  int64_t total = 1;
  for (const int64_t d : scatter.dims(Attr::kScatterDimsToOperandDims)) {
    const int64_t step = unique ? std::max<int64_t>(extents[d], 1) : 1;
    const int64_t last = scatter.operand(0)->shape().dim(d) - extents[d];
    axes.push_back({std::clamp<int64_t>(last, 0, max_index) / step + 1, step});
    total *= axes.back().count;
  }

  const Shape& shape = scatter.operand(scatter.operand_count() / 2)->shape();
  const int64_t vector_dim = scatter.integer(Attr::kIndexVectorDim);
  int64_t vector_stride = 1;
  for (int64_t d = vector_dim + 1; d < shape.rank(); ++d) vector_stride *= shape.dim(d);
  std::vector<int64_t> indices(shape.element_count());
  for (const auto& [batch, vectors] : VectorsByBatch(scatter, shape)) {
    std::vector<int64_t> cells = AscendingCells(std::ssize(vectors), total, unique, random);
    if (!scatter.flag(Attr::kIndicesAreSorted)) {
      for (int64_t i = std::ssize(cells); i > 1; --i) {
        std::swap(cells[i - 1], cells[random.Below(i)]);
      }
    }
    for (size_t i = 0; i < vectors.size(); ++i) {
      // The first axis takes whatever is left, so cells beyond the grid stay distinct and ordered.
      for (int64_t a = std::ssize(axes) - 1, rest = cells[i]; a >= 0; --a) {
        indices[vectors[i] + a * vector_stride] =
            (a == 0 ? rest : rest % axes[a].count) * axes[a].step;
        rest /= axes[a].count;
      }
    }
  }
  return indices;
}

}  // namespace hlokit
