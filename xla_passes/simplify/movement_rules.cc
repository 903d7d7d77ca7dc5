// Rules for ops that only move elements.

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "hlo/ir/dims.h"
#include "xla_passes/simplify/constants.h"
#include "xla_passes/simplify/rewriter.h"

namespace hlokit {
namespace {

// Each slice searches the operands of a concatenate, and each level of nested ones copies them.
// These limits keep both from being quadratic.
constexpr int kMaxOperands = 256;
constexpr size_t kMaxFlattenedOperands = 32;

// The numbers of the dimensions whose size is not 1.
Dims LongDims(const Dims& dims) {
  Dims numbers;
  for (int64_t d = 0; d < std::ssize(dims); ++d) {
    if (dims[d] != 1) numbers.push_back(d);
  }
  return numbers;
}

int64_t PositionOf(int64_t value, const Dims& values) {
  return std::ranges::find(values, value) - values.begin();
}

bool OnlyChangesUnitDims(const Instruction& reshape) {
  const Dims& from = reshape.operand(0)->shape().dims();
  const Dims& to = reshape.shape().dims();
  return Pick(from, LongDims(from)) == Pick(to, LongDims(to));
}

std::vector<SliceDim> Everything(const Shape& shape) {
  std::vector<SliceDim> slice;
  for (const int64_t size : shape.dims()) slice.push_back({0, size, 1});
  return slice;
}

// The same elements with the tightest limit, and without a stride if there is only one.
SliceDim Tight(int64_t start, int64_t count, int64_t stride) {
  if (count == 1) return {start, start + 1, 1};
  return {start, start + (count - 1) * stride + 1, stride};
}

std::vector<SliceDim> TightSlice(const Instruction& slice) {
  std::vector<SliceDim> tight;
  for (int d = 0; const SliceDim& dim : slice.slice()) {
    tight.push_back(Tight(dim.start, slice.shape().dim(d++), dim.stride));
  }
  return tight;
}

// In normal form a broadcast adds elements, and its operand has no unit dimension.
Instruction* SimplifyBroadcast(Rewriter& rewriter, const Instruction& broadcast) {
  Instruction* x = broadcast.operand(0);
  const Dims& dims = broadcast.shape().dims();
  const Dims& mapping = broadcast.dims(Attr::kDimensions);
  if (dims.empty()) return x;
  if (Is(x, Op::kBroadcast)) {
    return rewriter.Broadcast(x->operand(0), dims, Pick(mapping, x->dims(Attr::kDimensions)));
  }
  const Dims kept = LongDims(x->shape().dims());
  if (!kept.empty() && x->shape().element_count() == broadcast.shape().element_count() &&
      std::ranges::is_sorted(mapping)) {
    return rewriter.Reshape(x, dims);
  }
  if (kept.size() == mapping.size()) return nullptr;
  return rewriter.Broadcast(rewriter.Reshape(x, Pick(x->shape().dims(), kept)), dims,
                            Pick(mapping, kept));
}

Instruction* SimplifyReshape(Rewriter& rewriter, const Instruction& reshape) {
  Instruction* x = reshape.operand(0);
  const Dims& dims = reshape.shape().dims();
  if (x->shape().dims() == dims) return x;
  if (Is(x, Op::kReshape)) return rewriter.Reshape(x->operand(0), dims);
  if (!Is(x, Op::kBroadcast) || !OnlyChangesUnitDims(reshape)) return nullptr;
  const Dims from = LongDims(x->shape().dims());
  const Dims to = LongDims(dims);
  Dims mapping;
  for (const int64_t d : x->dims(Attr::kDimensions)) {
    if (x->shape().dim(d) == 1) return nullptr;
    mapping.push_back(to[PositionOf(d, from)]);
  }
  return rewriter.Broadcast(x->operand(0), dims, mapping);
}

Instruction* SimplifyTranspose(Rewriter& rewriter, const Instruction& transpose) {
  Instruction* x = transpose.operand(0);
  const Dims& dims = transpose.shape().dims();
  const Dims& permutation = transpose.dims(Attr::kDimensions);
  if (std::ranges::is_sorted(Pick(permutation, LongDims(dims)))) return rewriter.Reshape(x, dims);
  if (Is(x, Op::kTranspose)) {
    return rewriter.Transpose(x->operand(0), Pick(x->dims(Attr::kDimensions), permutation));
  }
  if (!Is(x, Op::kBroadcast)) return nullptr;
  Dims mapping;
  for (const int64_t d : x->dims(Attr::kDimensions)) mapping.push_back(PositionOf(d, permutation));
  if (!std::ranges::is_sorted(mapping)) return nullptr;
  return rewriter.Broadcast(x->operand(0), dims, mapping);
}

Instruction* SliceOfSlice(Rewriter& rewriter, const Instruction& slice, const Instruction& x) {
  std::vector<SliceDim> outer = TightSlice(slice);
  const std::vector<SliceDim> inner = TightSlice(x);
  for (int d = 0; d < slice.shape().rank(); ++d) {
    outer[d] = Tight(inner[d].start + outer[d].start * inner[d].stride, slice.shape().dim(d),
                     outer[d].stride * inner[d].stride);
  }
  return rewriter.Slice(x.operand(0), outer);
}

// Applies if the slice lies within one operand.
Instruction* SliceOfConcatenate(Rewriter& rewriter, const Instruction& slice,
                                const Instruction& x) {
  const int64_t axis = x.dims(Attr::kDimensions)[0];
  std::vector<SliceDim> box = TightSlice(slice);
  for (Instruction* piece : x.operands()) {
    const int64_t size = piece->shape().dim(axis);
    if (box[axis].start < size) {
      return box[axis].limit <= size ? rewriter.Slice(piece, box) : nullptr;
    }
    box[axis].start -= size;
    box[axis].limit -= size;
  }
  return nullptr;
}

// Applies if the slice takes none of the padding.
Instruction* SliceOfPad(Rewriter& rewriter, const Instruction& slice, const Instruction& x) {
  std::vector<SliceDim> box = TightSlice(slice);
  for (int d = 0; const PadDim& pad : x.padding()) {
    box[d].start -= pad.low;
    box[d].limit -= pad.low;
    if (pad.interior != 0 || box[d].start < 0 || box[d].limit > x.operand(0)->shape().dim(d)) {
      return nullptr;
    }
    ++d;
  }
  return rewriter.Slice(x.operand(0), box);
}

Instruction* SliceOfBroadcast(Rewriter& rewriter, const Instruction& slice, const Instruction& x) {
  std::vector<SliceDim> box;
  for (const int64_t d : x.dims(Attr::kDimensions)) box.push_back(slice.slice()[d]);
  return rewriter.Broadcast(rewriter.Slice(x.operand(0), box), slice.shape().dims(),
                            x.dims(Attr::kDimensions));
}

// Moves the slice under a reshape, where that lets it meet another slice or a concatenate.
Instruction* SliceOfReshape(Rewriter& rewriter, const Instruction& slice, const Instruction& x) {
  Instruction* source = x.operand(0);
  if ((source->op() != Op::kSlice && source->op() != Op::kConcatenate) || !OnlyChangesUnitDims(x)) {
    return nullptr;
  }
  std::vector<SliceDim> box = Everything(source->shape());
  const Dims from = LongDims(source->shape().dims());
  const Dims to = LongDims(x.shape().dims());
  for (size_t i = 0; i < from.size(); ++i) box[from[i]] = slice.slice()[to[i]];
  return rewriter.Reshape(rewriter.Slice(source, box), slice.shape().dims());
}

Instruction* SimplifySlice(Rewriter& rewriter, const Instruction& slice) {
  Instruction* x = slice.operand(0);
  if (x->shape().dims() == slice.shape().dims()) return x;
  if (x->operand_count() > kMaxOperands) return nullptr;
  if (Is(x, Op::kSlice)) return SliceOfSlice(rewriter, slice, *x);
  if (Is(x, Op::kConcatenate)) return SliceOfConcatenate(rewriter, slice, *x);
  if (Is(x, Op::kPad)) return SliceOfPad(rewriter, slice, *x);
  if (Is(x, Op::kBroadcast)) return SliceOfBroadcast(rewriter, slice, *x);
  if (Is(x, Op::kReshape)) return SliceOfReshape(rewriter, slice, *x);
  return nullptr;
}

// concatenate(x[a:b], x[b:c]) = x[a:c]. Null unless the two are such neighbours.
Instruction* JoinSlices(Rewriter& rewriter, Instruction* left, Instruction* right, int64_t axis) {
  if (!Is(left, Op::kSlice) || !Is(right, Op::kSlice) || left->operand(0) != right->operand(0) ||
      left->shape().element_count() == 0) {
    return nullptr;
  }
  std::vector<SliceDim> box = TightSlice(*left);
  std::vector<SliceDim> next = TightSlice(*right);
  if (box[axis].stride != 1 || box[axis].limit != next[axis].start) return nullptr;
  box[axis].limit = next[axis].limit;
  next[axis].start = box[axis].start;
  return box == next ? rewriter.Slice(left->operand(0), box) : nullptr;
}

// A kernel takes a limited number of arrays, and a fusion a limited amount of code.
Instruction* NestConcatenates(Rewriter& rewriter, const Instruction& concatenate,
                              std::span<Instruction* const> pieces) {
  const int64_t axis = concatenate.dims(Attr::kDimensions)[0];
  std::vector<Instruction*> runs;
  while (!pieces.empty()) {
    const auto run = pieces.first(std::min<size_t>(pieces.size(), kMaxOperands));
    Dims dims = concatenate.shape().dims();
    dims[axis] = 0;
    for (const Instruction* piece : run) dims[axis] += piece->shape().dim(axis);
    runs.push_back(rewriter.Like(concatenate, dims, run));
    pieces = pieces.subspan(run.size());
  }
  return rewriter.Like(concatenate, concatenate.shape().dims(), runs);
}

Instruction* SimplifyConcatenate(Rewriter& rewriter, const Instruction& concatenate) {
  const int64_t axis = concatenate.dims(Attr::kDimensions)[0];
  std::vector<Instruction*> pieces;
  size_t width = concatenate.operand_count();
  for (Instruction* operand : concatenate.operands()) {
    if (operand->shape().dim(axis) == 0) continue;
    if (width + operand->operand_count() <= kMaxFlattenedOperands &&
        Is(operand, Op::kConcatenate) && operand->dims(Attr::kDimensions)[0] == axis) {
      width += operand->operand_count();
      std::ranges::copy(operand->operands(), std::back_inserter(pieces));
    } else if (Instruction* joined =
                   pieces.empty() ? nullptr : JoinSlices(rewriter, pieces.back(), operand, axis)) {
      pieces.back() = joined;
    } else {
      pieces.push_back(operand);
    }
  }
  if (pieces.size() == 1) return pieces.front();
  Instruction* scalar = ScalarUnder(pieces.front());
  if (scalar != nullptr && std::ranges::count(pieces, scalar, ScalarUnder) == std::ssize(pieces)) {
    return rewriter.Splat(scalar, concatenate.shape().dims());
  }
  if (pieces.size() > kMaxOperands) return NestConcatenates(rewriter, concatenate, pieces);
  if (std::ranges::equal(pieces, concatenate.operands())) return nullptr;
  return rewriter.Like(concatenate, concatenate.shape().dims(), pieces);
}

Instruction* SimplifyPad(Rewriter& rewriter, const Instruction& pad) {
  Instruction* x = pad.operand(0);
  Instruction* filler = pad.operand(1);
  if (std::ranges::count(pad.padding(), PadDim()) == std::ssize(pad.padding())) return x;
  if (x->shape().element_count() == 0 || ScalarUnder(x) == filler) {
    return rewriter.Splat(filler, pad.shape().dims());
  }
  // Two pads with one filler add up, unless one of them cuts or spreads.
  const auto only_grows = [](const PadDim& d) {
    return d.low >= 0 && d.high >= 0 && d.interior == 0;
  };
  if (!Is(x, Op::kPad) || x->operand(1) != filler ||
      !std::ranges::all_of(pad.padding(), only_grows) ||
      !std::ranges::all_of(x->padding(), only_grows)) {
    return nullptr;
  }
  std::vector<PadDim> sum;
  for (int d = 0; const PadDim& inner : x->padding()) {
    const PadDim& outer = pad.padding()[d++];
    sum.push_back({inner.low + outer.low, inner.high + outer.high});
  }
  return rewriter.Emit(Op::kPad, pad.shape().type(), pad.shape().dims(), x->operands(),
                       {{{Attr::kPadding, std::move(sum)}}});
}

Instruction* SimplifyReverse(const Instruction& reverse) {
  Instruction* x = reverse.operand(0);
  const Dims& reversed = reverse.dims(Attr::kDimensions);
  if (LongDims(Pick(x->shape().dims(), reversed)).empty()) return x;
  return Is(x, Op::kReverse) && x->dims(Attr::kDimensions) == reversed ? x->operand(0) : nullptr;
}

// A start is clamped, so it does not matter along a dimension that is taken whole.
Instruction* SimplifyDynamicSlice(Rewriter& rewriter, const Instruction& slice) {
  Instruction* x = slice.operand(0);
  if (slice.operand_count() != 1 + x->shape().rank()) return nullptr;
  std::vector<SliceDim> box;
  for (int d = 0; d < x->shape().rank(); ++d) {
    const int64_t size = slice.shape().dim(d);
    const int64_t last = x->shape().dim(d) - size;
    Instruction* index = slice.operand(1 + d);
    const std::optional<int64_t> wanted = last == 0 ? 0 : KnownInteger(index);
    if (!wanted) return nullptr;
    const int64_t start = ClampStart(*wanted, index->shape().type(), last);
    box.push_back({start, start + size, 1});
  }
  return rewriter.Slice(x, box);
}

Instruction* SimplifyDynamicUpdateSlice(const Instruction& update) {
  const Shape& written = update.operand(1)->shape();
  if (written.element_count() == 0) return update.operand(0);
  return written.dims() == update.shape().dims() ? update.operand(1) : nullptr;
}

}  // namespace

Instruction* SimplifyMovement(Rewriter& rewriter, Instruction& instruction) {
  const Op op = instruction.op();
  if (op == Op::kReshape || op == Op::kTranspose || op == Op::kSlice || op == Op::kReverse ||
      op == Op::kDynamicSlice) {
    if (Instruction* scalar = ScalarUnder(instruction.operand(0))) {
      return rewriter.Splat(scalar, instruction.shape().dims());
    }
  }
  switch (op) {
    case Op::kBitcastConvert: {
      Instruction* x = instruction.operand(0);
      return x->shape().type() == instruction.shape().type() ? x : nullptr;
    }
    case Op::kBroadcast:
      return SimplifyBroadcast(rewriter, instruction);
    case Op::kConcatenate:
      return SimplifyConcatenate(rewriter, instruction);
    case Op::kDynamicSlice:
      return SimplifyDynamicSlice(rewriter, instruction);
    case Op::kDynamicUpdateSlice:
      return SimplifyDynamicUpdateSlice(instruction);
    case Op::kPad:
      return SimplifyPad(rewriter, instruction);
    case Op::kReshape:
      return SimplifyReshape(rewriter, instruction);
    case Op::kReverse:
      return SimplifyReverse(instruction);
    case Op::kSlice:
      return SimplifySlice(rewriter, instruction);
    case Op::kTranspose:
      return SimplifyTranspose(rewriter, instruction);
    default:
      return nullptr;
  }
}

}  // namespace hlokit
