#include "hlo/eval/gather_scatter.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "hlo/eval/index_space.h"
#include "hlo/eval/scalar.h"
#include "hlo/ir/attribute.h"
#include "hlo/ir/shape.h"

namespace hlokit::eval {
namespace {

// Both ops pair windows of an operand with those of a stack: a gather's result, or a scatter's
// updates. They differ in what they call the dimension numbers.
struct Names {
  Attr stack_window_dims;
  Attr dropped_dims;
  Attr indexed_dims;
  Attr operand_batching_dims;
  Attr indices_batching_dims;
};

constexpr Names kGatherNames = {Attr::kOffsetDims, Attr::kCollapsedSliceDims, Attr::kStartIndexMap,
                                Attr::kOperandBatchingDims, Attr::kStartIndicesBatchingDims};
constexpr Names kScatterNames = {Attr::kUpdateWindowDims, Attr::kInsertedWindowDims,
                                 Attr::kScatterDimsToOperandDims, Attr::kInputBatchingDims,
                                 Attr::kScatterIndicesBatchingDims};

// One window, whose start is clamped into the operand.
struct Window {
  Dims sizes;
  View in_operand;
  View in_stack;
  bool was_clamped = false;
};

template <typename Visit>
void ForEachWindow(const Instruction& instruction, const Names& names, const Shape& operand,
                   const Literal& indices, const Shape& stack, Visit visit) {
  if (operand.element_count() == 0 || stack.element_count() == 0) return;
  const Dims& stack_window_dims = instruction.dims(names.stack_window_dims);
  const Dims& indexed_dims = instruction.dims(names.indexed_dims);
  const Dims& operand_batching = instruction.dims(names.operand_batching_dims);
  const Dims& indices_batching = instruction.dims(names.indices_batching_dims);
  const int64_t vector_dim = instruction.integer(Attr::kIndexVectorDim);
  const Dims operand_window_dims =
      OtherDims(operand.rank(), Join(instruction.dims(names.dropped_dims), operand_batching));
  const Dims stack_batch_dims = OtherDims(stack.rank(), stack_window_dims);

  const Dims operand_strides = View::Of(operand.dims()).strides;
  const Dims stack_strides = View::Of(stack.dims()).strides;
  const Dims index_strides = View::Of(indices.shape().dims()).strides;
  const int64_t vector_stride = vector_dim < indices.shape().rank() ? index_strides[vector_dim] : 0;
  const View vectors{.strides =
                         Pick(index_strides, OtherDims(indices.shape().rank(), Dims{vector_dim}))};
  const View windows{.strides = Pick(stack_strides, stack_batch_dims)};

  Window window{.sizes = Pick(stack.dims(), stack_window_dims),
                .in_operand = {.strides = Pick(operand_strides, operand_window_dims)},
                .in_stack = {.strides = Pick(stack_strides, stack_window_dims)}};
  Dims extent(operand.rank(), 1);
  for (size_t i = 0; i < window.sizes.size(); ++i) extent[operand_window_dims[i]] = window.sizes[i];

  ForEachIndex(Pick(stack.dims(), stack_batch_dims), [&](DimSpan batch) {
    window.in_stack.offset = windows.At(batch);
    window.in_operand.offset = 0;
    window.was_clamped = false;
    int64_t component = vectors.At(batch);
    for (const int64_t d : indexed_dims) {
      const int64_t wanted = ReadIndex(indices, component);
      const int64_t start = std::clamp<int64_t>(wanted, 0, operand.dim(d) - extent[d]);
      window.was_clamped |= start != wanted;
      window.in_operand.offset += start * operand_strides[d];
      component += vector_stride;
    }
    for (size_t i = 0; i < operand_batching.size(); ++i) {
      const int64_t d = indices_batching[i];
      window.in_operand.offset +=
          batch[d < vector_dim ? d : d - 1] * operand_strides[operand_batching[i]];
    }
    visit(window);
  });
}

}  // namespace

Literal Gather(const Instruction& gather, const Literal& operand, const Literal& indices) {
  Literal result(gather.shape());
  ForEachWindow(gather, kGatherNames, operand.shape(), indices, result.shape(),
                [&](const Window& window) {
                  CopyBlock(window.sizes, operand, window.in_operand, result, window.in_stack);
                });
  return result;
}

std::vector<Literal> Scatter(const Instruction& scatter, std::vector<Literal> operands,
                             const Literal& indices, std::span<const Literal* const> updates,
                             ScalarComputation& combine) {
  const size_t count = operands.size();
  const std::vector<Reader> old_values(operands.begin(), operands.end());
  const std::vector<Writer> new_values(operands.begin(), operands.end());
  const std::vector<Reader> update_values = ReadersOf(updates);
  std::vector<Scalar> scalars(2 * count);
  const auto update = [&](int64_t in_operand, int64_t in_updates) {
    for (size_t i = 0; i < count; ++i) {
      scalars[i] = old_values[i][in_operand];
      scalars[count + i] = update_values[i][in_updates];
    }
    combine.Call(scalars, std::span(scalars).first(count));
    for (size_t i = 0; i < count; ++i) new_values[i].Set(in_operand, scalars[i]);
  };
  ForEachWindow(scatter, kScatterNames, operands[0].shape(), indices, updates[0]->shape(),
                [&](const Window& window) {
                  if (window.was_clamped) return;
                  ForEachPosition(window.sizes, window.in_operand, window.in_stack, update);
                });
  return operands;
}

}  // namespace hlokit::eval
