#ifndef HLOKIT_HLO_IR_DOT_DIMS_H_
#define HLOKIT_HLO_IR_DOT_DIMS_H_

#include "hlo/ir/dims.h"
#include "hlo/ir/instruction.h"

namespace hlokit {

// The dimensions of the operands of a dot, a ragged-dot or a scaled-dot. The result has the batch
// dimensions, then the free ones on the left, and then those on the right.
struct DotDims {
  explicit DotDims(const Instruction& dot)
      : lhs_batch(dot.dims(Attr::kLhsBatchDims)),
        rhs_batch(dot.dims(Attr::kRhsBatchDims)),
        lhs_summed(dot.dims(Attr::kLhsContractingDims)),
        rhs_summed(dot.dims(Attr::kRhsContractingDims)),
        lhs_free(OtherDims(dot.operand(0)->shape().rank(), lhs_batch, lhs_summed)),
        rhs_free(OtherDims(dot.operand(1)->shape().rank(), Join(rhs_batch, rhs_summed),
                           dot.dims(Attr::kRhsGroupDims))) {}

  Dims lhs_batch, rhs_batch, lhs_summed, rhs_summed, lhs_free, rhs_free;
};

// A ragged-dot divides one dimension of its left operand into consecutive groups, by the sizes in
// its third operand. Elements past the last group count as zeros.
struct RaggedDims {
  enum class Mode : uint8_t {
    kFree,    // Each group of rows meets its own matrix on the right.
    kSummed,  // Each group of terms has its own sum, along a new first dimension.
    kBatch,   // The groups change nothing.
  };

  // Needs: one ragged dimension, which the left operand has.
  explicit RaggedDims(const Instruction& dot) : ragged(dot.dims(Attr::kLhsRaggedDims)[0]) {
    const DotDims dims(dot);
    if (std::ranges::count(dims.lhs_batch, ragged) > 0) mode = Mode::kBatch;
    if (std::ranges::count(dims.lhs_summed, ragged) > 0) mode = Mode::kSummed;
    if (dot.operand(2)->shape().rank() == 1) return;
    outer = Join(dims.lhs_batch, mode == Mode::kSummed ? dims.lhs_summed : dims.lhs_free);
    outer.erase(std::ranges::find(outer, ragged), outer.end());
  }

  int64_t ragged;
  Mode mode = Mode::kFree;
  // The dimensions on the left that the leading dimensions of the sizes follow.
  Dims outer;
};

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_DOT_DIMS_H_
