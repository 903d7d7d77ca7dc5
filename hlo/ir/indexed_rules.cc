#include <algorithm>
#include <utility>

#include "hlo/ir/rule_checks.h"
#include "hlo/ir/shape_rules.h"

namespace hlokit {
namespace {

absl::Status CheckStartIndices(std::span<Instruction* const> indices, const Shape& operand) {
  if (indices.size() == 1 && indices[0]->shape().dims() == Dims{operand.rank()}) {
    return Unimplemented("has its start indices in one vector");
  }
  HLOKIT_RETURN_IF_ERROR(CheckCount(indices.size(), operand.rank(), "start indices"));
  for (const Instruction* index : indices) {
    const Shape& shape = index->shape();
    HLOKIT_REQUIRE(shape.rank() == 0 && IsInteger(shape.type()),
                   "needs scalar integers as start indices, but ", index->name(), " is ",
                   Show(shape));
    HLOKIT_RETURN_IF_ERROR(CheckType(shape.type(), indices[0]->shape().type(), index->name()));
  }
  return absl::OkStatus();
}

absl::Status CheckFitsInside(const Dims& sizes, const Shape& operand) {
  HLOKIT_REQUIRE(
      std::ranges::equal(sizes, operand.dims(),
                         [](int64_t size, int64_t bound) { return 0 <= size && size <= bound; }),
      "has a slice of sizes ", Show(sizes), ", which does not fit ", Show(operand));
  return absl::OkStatus();
}

// Scatter is gather run backwards, and has the same dimension numbers under other names.
struct IndexingAttrs {
  Attr window;     // The dimensions of the gathered array that run along a slice.
  Attr collapsed;  // The operand's dimensions that slices leave out.
  Attr index_map;  // The operand's dimensions that an index vector addresses.
  Attr operand_batching;
  Attr indices_batching;
};
constexpr IndexingAttrs kGatherAttrs = {Attr::kOffsetDims, Attr::kCollapsedSliceDims,
                                        Attr::kStartIndexMap, Attr::kOperandBatchingDims,
                                        Attr::kStartIndicesBatchingDims};
constexpr IndexingAttrs kScatterAttrs = {Attr::kUpdateWindowDims, Attr::kInsertedWindowDims,
                                         Attr::kScatterDimsToOperandDims, Attr::kInputBatchingDims,
                                         Attr::kScatterIndicesBatchingDims};

absl::Status CheckBatching(const Instruction& instruction, const IndexingAttrs& attrs,
                           const Shape& indices) {
  const Shape& operand = OperandShape(instruction, 0);
  const Dims& in_operand = instruction.dims(attrs.operand_batching);
  const Dims& in_indices = instruction.dims(attrs.indices_batching);
  const std::string_view name = AttrName(attrs.indices_batching);
  HLOKIT_RETURN_IF_ERROR(
      CheckDimensionNumbers(in_operand, operand.rank(), AttrName(attrs.operand_batching)));
  HLOKIT_RETURN_IF_ERROR(CheckDimensionNumbers(in_indices, indices.rank(), name));
  HLOKIT_RETURN_IF_ERROR(CheckCount(in_indices.size(), in_operand.size(), name));
  for (size_t i = 0; i < in_operand.size(); ++i) {
    HLOKIT_REQUIRE(in_indices[i] != instruction.integer(Attr::kIndexVectorDim),
                   "has its index_vector_dim in ", name);
    HLOKIT_REQUIRE(operand.dim(in_operand[i]) == indices.dim(in_indices[i]),
                   "has batching dimensions of different sizes in ", Show(operand), " and ",
                   Show(indices));
  }
  for (const Attr attr : {attrs.collapsed, attrs.index_map}) {
    HLOKIT_RETURN_IF_ERROR(CheckDimensionNumbers(Join(instruction.dims(attr), in_operand),
                                                 operand.rank(), AttrName(attr)));
  }
  return absl::OkStatus();
}

// The shape of the slices, laid side by side, if each has the sizes `slice` in the operand.
absl::StatusOr<Dims> GatheredDims(const Instruction& instruction, const IndexingAttrs& attrs,
                                  const Shape& indices, const Dims& slice) {
  HLOKIT_REQUIRE(IsInteger(indices.type()), "needs integer indices, found ", Show(indices));
  const int64_t vector_dim = instruction.integer(Attr::kIndexVectorDim);
  HLOKIT_REQUIRE(vector_dim >= 0 && vector_dim <= indices.rank(),
                 "has index_vector_dim=", vector_dim, ", which is out of range for ",
                 Show(indices));
  HLOKIT_RETURN_IF_ERROR(CheckCount(instruction.dims(attrs.index_map).size(),
                                    vector_dim < indices.rank() ? indices.dim(vector_dim) : 1,
                                    AttrName(attrs.index_map)));
  HLOKIT_RETURN_IF_ERROR(CheckBatching(instruction, attrs, indices));

  const Dims& window = instruction.dims(attrs.window);
  const Dims batch = OtherDims(indices.rank(), {vector_dim});
  const Dims kept =
      OtherDims(static_cast<int>(slice.size()),
                Join(instruction.dims(attrs.collapsed), instruction.dims(attrs.operand_batching)));
  const int rank = static_cast<int>(batch.size() + kept.size());
  HLOKIT_RETURN_IF_ERROR(CheckCount(window.size(), kept.size(), AttrName(attrs.window)));
  HLOKIT_RETURN_IF_ERROR(CheckDimensionNumbers(window, rank, AttrName(attrs.window)));
  HLOKIT_REQUIRE(std::ranges::is_sorted(window), "needs ", AttrName(attrs.window),
                 " in ascending order, found ", Show(window));

  Dims dims(rank);
  const Dims outside_window = OtherDims(rank, window);
  for (size_t i = 0; i < kept.size(); ++i) dims[window[i]] = slice[kept[i]];
  for (size_t i = 0; i < batch.size(); ++i) dims[outside_window[i]] = indices.dim(batch[i]);
  return dims;
}

absl::Status CheckUpdates(const Instruction& scatter, const Shape& indices, const Shape& updates) {
  const Shape& operand = OperandShape(scatter, 0);
  HLOKIT_ASSIGN_OR_RETURN(Dims expected,
                          GatheredDims(scatter, kScatterAttrs, indices, operand.dims()));
  HLOKIT_RETURN_IF_ERROR(CheckCount(updates.rank(), expected.size(), "dimensions in its updates"));
  // A window may be smaller than the operand.
  for (const int64_t i : scatter.dims(Attr::kUpdateWindowDims)) {
    expected[i] = std::min(expected[i], updates.dim(i));
  }
  return CheckShape(updates, Shape::Array(updates.type(), expected), "its updates");
}

}  // namespace

absl::StatusOr<Shape> InferDynamicSlice(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperands(instruction));
  const Shape& operand = OperandShape(instruction, 0);
  const Dims& sizes = instruction.dims(Attr::kDynamicSliceSizes);
  HLOKIT_RETURN_IF_ERROR(CheckStartIndices(instruction.operands().subspan(1), operand));
  HLOKIT_RETURN_IF_ERROR(CheckFitsInside(sizes, operand));
  return Shape::Array(operand.type(), sizes);
}

absl::StatusOr<Shape> InferDynamicUpdateSlice(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperands(instruction));
  const Shape& operand = OperandShape(instruction, 0);
  const Shape& update = OperandShape(instruction, 1);
  HLOKIT_RETURN_IF_ERROR(CheckStartIndices(instruction.operands().subspan(2), operand));
  HLOKIT_RETURN_IF_ERROR(CheckFitsInside(update.dims(), operand));
  HLOKIT_RETURN_IF_ERROR(CheckType(update.type(), operand.type(), "its update"));
  return operand;
}

absl::StatusOr<Shape> InferGather(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperands(instruction));
  const Shape& operand = OperandShape(instruction, 0);
  const Dims& slice = instruction.dims(Attr::kSliceSizes);
  HLOKIT_RETURN_IF_ERROR(CheckFitsInside(slice, operand));
  HLOKIT_ASSIGN_OR_RETURN(const Dims dims, GatheredDims(instruction, kGatherAttrs,
                                                        OperandShape(instruction, 1), slice));
  const bool is_empty = std::ranges::count(dims, 0) > 0;
  for (const int64_t i : Join(instruction.dims(Attr::kCollapsedSliceDims),
                              instruction.dims(Attr::kOperandBatchingDims))) {
    HLOKIT_REQUIRE(slice[i] <= 1, "can only collapse a slice dimension of size 1, but dimension ",
                   i, " has size ", slice[i]);
    if (slice[i] == 0 && !is_empty) {
      return absl::UnimplementedError("takes elements from an empty slice");
    }
  }
  return Shape::Array(operand.type(), dims);
}

absl::StatusOr<Shape> InferScatter(const Instruction& instruction) {
  HLOKIT_RETURN_IF_ERROR(CheckArrayOperands(instruction));
  HLOKIT_REQUIRE(instruction.operand_count() % 2 == 1,
                 "needs operands, indices, and as many updates as operands");
  const int count = instruction.operand_count() / 2;
  const auto inputs = instruction.operands().first(count);
  const auto updates = instruction.operands().last(count);
  HLOKIT_RETURN_IF_ERROR(CheckEqualDimensions(inputs));
  HLOKIT_RETURN_IF_ERROR(CheckEqualDimensions(updates));
  HLOKIT_RETURN_IF_ERROR(
      CheckUpdates(instruction, OperandShape(instruction, count), updates[0]->shape()));
  std::vector<Shape> results;
  for (int i = 0; i < count; ++i) {
    HLOKIT_RETURN_IF_ERROR(
        CheckType(updates[i]->shape().type(), inputs[i]->shape().type(), "its updates"));
    results.push_back(inputs[i]->shape());
  }
  HLOKIT_RETURN_IF_ERROR(CheckReducer(*instruction.callee(Attr::kToApply), inputs));
  return OneOrTuple(std::move(results));
}

}  // namespace hlokit
