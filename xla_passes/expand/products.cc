// ragged-dot and scaled-dot are each a dot of operands that are masked or scaled on the way in.

#include "hlo/ir/dot_dims.h"
#include "xla_passes/expand/expansions.h"
#include "xla_passes/expand/structure.h"

namespace hlokit::expand {
namespace {

Value DotLike(const Instruction& op, Value lhs, Value rhs, const DotDims& dims) {
  return Emit(lhs.computation(), Op::kDot, {lhs, rhs},
              {{Attr::kLhsBatchDims, dims.lhs_batch},
               {Attr::kLhsContractingDims, dims.lhs_summed},
               {Attr::kRhsBatchDims, dims.rhs_batch},
               {Attr::kRhsContractingDims, dims.rhs_summed}},
              Shape::Scalar(op.shape().type()));
}

// For each group, the sum of the sizes of the groups that stand in that `relation` to it.
Value SumOfSizes(Value sizes, std::string_view relation) {
  const int last = sizes.rank();
  const Dims dims = Join(sizes.dims(), {sizes.dims().back()});
  const Value terms = Broadcast(sizes, dims, OtherDims(last + 1, {last - 1}));
  const Value other = Iota(sizes.computation(), sizes.type(), dims, last);
  const Value own = Iota(sizes.computation(), sizes.type(), dims, last - 1);
  return Sum(Select(Compare(other, relation, own), terms, 0), {last});
}

// `lhs` once for each group, along a new last dimension, with zeros outside that group.
Value Masked(Value lhs, Value sizes, const RaggedDims& ragged) {
  sizes = Binary(Op::kMaximum, Convert(sizes, ElementType::kS64), 0);
  const Values bounds = Store({SumOfSizes(sizes, "LT"), SumOfSizes(sizes, "LE")}, "bounds");
  const Dims dims = Join(lhs.dims(), {sizes.dims().back()});
  const Dims along = Join(ragged.outer, {lhs.rank()});
  const Value position = Iota(lhs.computation(), sizes.type(), dims, ragged.ragged);
  const Value has_begun = Compare(position, "GE", Broadcast(bounds[0], dims, along));
  const Value is_inside = has_begun & Compare(position, "LT", Broadcast(bounds[1], dims, along));
  return Select(is_inside, Broadcast(lhs, dims, OtherDims(lhs.rank(), {})), 0);
}

Value Scaled(Value x, Value scale, ElementType type) {
  x = Convert(x, type);
  if (scale.rank() != x.rank()) return x;
  Dims blocks;
  Dims along;
  for (int d = 0; d < x.rank(); ++d) {
    along.push_back(std::ssize(blocks));
    blocks.insert(blocks.end(), {scale.dim(d), x.dim(d) / scale.dim(d)});
  }
  return x * Reshape(Broadcast(Convert(scale, type), blocks, along), x.dims());
}

}  // namespace

Values ExpandRaggedDot(const Instruction& op, const Values& operands) {
  DotDims dims(op);
  const RaggedDims ragged(op);
  if (ragged.mode == RaggedDims::Mode::kBatch) return {DotLike(op, operands[0], operands[1], dims)};
  const Value lhs = Masked(operands[0], operands[2], ragged);
  if (ragged.mode == RaggedDims::Mode::kFree) {
    dims.lhs_summed.insert(dims.lhs_summed.begin(), operands[0].rank());
    dims.rhs_summed.insert(dims.rhs_summed.begin(), op.dims(Attr::kRhsGroupDims)[0]);
    return {DotLike(op, lhs, operands[1], dims)};
  }
  const Value sums = DotLike(op, lhs, operands[1], dims);
  const Dims group = {std::ssize(dims.lhs_batch) + std::ssize(dims.lhs_free)};
  return {Transpose(sums, Join(group, OtherDims(sums.rank(), group)))};
}

Values ExpandScaledDot(const Instruction& op, const Values& operands) {
  const ElementType type =
      op.shape().type() == ElementType::kF64 ? ElementType::kF64 : ElementType::kF32;
  const Value lhs = Scaled(operands[0], operands[2], type);
  return {DotLike(op, lhs, Scaled(operands[1], operands[3], type), DotDims(op))};
}

}  // namespace hlokit::expand
