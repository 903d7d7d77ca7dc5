#include "hlo/eval/reduction.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "hlo/analysis/folds.h"
#include "hlo/eval/data_movement.h"
#include "hlo/eval/index_space.h"
#include "hlo/eval/scalar.h"
#include "hlo/ir/attribute.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/op.h"
#include "hlo/ir/shape.h"

namespace hlokit::eval {
namespace {

// The longest run that is folded from left to right.
constexpr size_t kRunLength = 32;
// Past this length, a cumulative window goes on from its neighbour's result.
constexpr int64_t kLongestWindow = 1024;

// Reduces chosen elements of the inputs, for one element of the results after another.
class Reduction {
 public:
  Reduction(const Shape& shape, std::span<const Literal* const> operands,
            ScalarComputation& reducer, bool sums_in_f32)
      : count_(operands.size() / 2),
        inputs_(ReadersOf(operands.first(count_))),
        reducer_(reducer),
        is_float_sum_(IsFloatSum(reducer.computation())),
        sums_in_f32_(sums_in_f32),
        arguments_(2 * count_) {
    for (const Literal* initial : operands.last(count_)) initial_.push_back(Reader(*initial)[0]);
    for (const Shape* leaf : shape.leaves()) results_.emplace_back(*leaf);
  }

  // The next result reduces the elements at `base` plus each of `offsets`.
  void Append(int64_t base, DimSpan offsets) {
    const Scalars total = is_float_sum_ ? Sum(base, offsets) : Fold(initial_, base, offsets);
    for (size_t i = 0; i < count_; ++i) Writer(results_[i]).Set(next_, total[i]);
    ++next_;
  }

  // Each result along a line reduces the elements up to its own. The line goes from `at` in steps
  // of `stride`, which is negative if it goes backwards.
  void Accumulate(int64_t at, int64_t stride, int64_t length) {
    const ElementType type = results_[0].type();
    double sum = is_float_sum_ ? ToReal(type, initial_[0]) : 0;
    Scalars running;
    for (int64_t step = 0; step < length; ++step, at += stride) {
      if (is_float_sum_) {
        sum += ToReal(type, inputs_[0][at]);
        if (sums_in_f32_) sum = static_cast<float>(sum);
        Writer(results_[0]).Set(at, FromReal(type, sum));
        continue;
      }
      const Scalars own = ElementsAt(at);
      running = step == 0 ? own : stride > 0 ? Combine(running, own) : Combine(own, running);
      const Scalars total = Combine(initial_, running);
      for (size_t i = 0; i < count_; ++i) Writer(results_[i]).Set(at, total[i]);
    }
  }

  const Dims& result_dims() const { return results_[0].shape().dims(); }
  std::vector<Literal> Finish() && { return std::move(results_); }

 private:
  // One scalar for each input.
  using Scalars = absl::InlinedVector<Scalar, 4>;

  Scalars ElementsAt(int64_t at) const {
    Scalars elements;
    for (const Reader& input : inputs_) elements.push_back(input[at]);
    return elements;
  }

  Scalars Combine(Scalars left, const Scalars& right) {
    std::ranges::copy(right, std::ranges::copy(left, arguments_.begin()).out);
    reducer_.Call(arguments_, left);
    return left;
  }

  Scalars Sum(int64_t base, DimSpan offsets) const {
    const ElementType type = results_[0].type();
    double sum = ToReal(type, initial_[0]);
    for (const int64_t offset : offsets) {
      sum += ToReal(type, inputs_[0][base + offset]);
      if (sums_in_f32_) sum = static_cast<float>(sum);
    }
    return {FromReal(type, sum)};
  }

  Scalars Fold(Scalars first, int64_t base, DimSpan offsets) {
    if (offsets.size() > kRunLength) {
      const size_t middle = offsets.size() / 2;
      const Scalars left = Fold(std::move(first), base, offsets.first(middle));
      return Combine(left,
                     Fold(ElementsAt(base + offsets[middle]), base, offsets.subspan(middle + 1)));
    }
    for (const int64_t offset : offsets) {
      for (size_t i = 0; i < count_; ++i) {
        arguments_[i] = first[i];
        arguments_[count_ + i] = inputs_[i][base + offset];
      }
      reducer_.Call(arguments_, first);
    }
    return first;
  }

  size_t count_;
  std::vector<Reader> inputs_;
  ScalarComputation& reducer_;
  bool is_float_sum_;
  const bool sums_in_f32_;
  std::vector<Scalar> arguments_;
  Scalars initial_;
  std::vector<Literal> results_;
  int64_t next_ = 0;
};

// Calls visit(positions) for each index below `output_dims`, with the positions of the operand's
// elements under its window, in row-major order.
template <typename Visit>
void ForEachWindow(std::span<const WindowDim> window, DimSpan operand_dims, DimSpan output_dims,
                   Visit visit) {
  std::vector<int64_t> positions;
  std::vector<int64_t> outer;
  ForEachIndex(output_dims, [&](DimSpan output) {
    positions.assign(1, 0);
    for (size_t d = 0; d < window.size(); ++d) {
      outer.swap(positions);
      positions.clear();
      for (const int64_t position : outer) {
        // The other taps lie in the padding.
        const int64_t start = output[d] * window[d].stride - window[d].pad_low;
        const int64_t end = (operand_dims[d] - 1) * window[d].base_dilation;
        const int64_t taps =
            std::min(window[d].size, (end - start) / window[d].window_dilation + 1);
        for (int64_t tap = std::max<int64_t>(-start / window[d].window_dilation, 0); tap < taps;
             ++tap) {
          const std::optional<int64_t> at = UnderWindow(window[d], operand_dims[d], output[d], tap);
          if (at) positions.push_back(position * operand_dims[d] + *at);
        }
      }
    }
    visit(DimSpan(positions));
  });
}

}  // namespace

bool IsFloatSum(const Computation& reducer) {
  const Instruction& root = *reducer.root();
  return root.op() == Op::kAdd && IsFloat(root.shape().type()) &&
         root.shape().type() != ElementType::kF64 &&
         std::ranges::is_permutation(root.operands(), reducer.parameters());
}

std::vector<Literal> Reduce(const Instruction& reduce, std::span<const Literal* const> operands,
                            ScalarComputation& reducer, bool sums_in_f32) {
  const Shape& input = operands[0]->shape();
  const Dims strides = View::Of(input.dims()).strides;
  const Dims kept = OtherDims(input.rank(), reduce.dims(Attr::kDimensions));
  const Dims reduced = OtherDims(input.rank(), kept);

  std::vector<int64_t> offsets;
  if (input.element_count() > 0) {
    const View within{.strides = Pick(strides, reduced)};
    ForEachIndex(Pick(input.dims(), reduced),
                 [&](DimSpan index) { offsets.push_back(within.At(index)); });
  }
  const View bases{.strides = Pick(strides, kept)};
  Reduction reduction(reduce.shape(), operands, reducer, sums_in_f32);
  ForEachIndex(reduction.result_dims(),
               [&](DimSpan index) { reduction.Append(bases.At(index), offsets); });
  return std::move(reduction).Finish();
}

std::vector<Literal> ReduceWindow(const Instruction& reduce,
                                  std::span<const Literal* const> operands,
                                  ScalarComputation& reducer, bool sums_in_f32) {
  Reduction reduction(reduce.shape(), operands, reducer, sums_in_f32);
  Dims dims = operands[0]->shape().dims();
  if (const auto cumulation = CumulationOf(reduce);
      cumulation && dims[cumulation->dimension] > kLongestWindow) {
    const View view = View::Of(dims);
    const int64_t stride = view.strides[cumulation->dimension];
    const int64_t length = std::exchange(dims[cumulation->dimension], 1);
    ForEachIndex(dims, [&](DimSpan line) {
      if (!cumulation->is_reverse) return reduction.Accumulate(view.At(line), stride, length);
      reduction.Accumulate(view.At(line) + (length - 1) * stride, -stride, length);
    });
    return std::move(reduction).Finish();
  }
  ForEachWindow(reduce.window(), dims, reduction.result_dims(),
                [&](DimSpan positions) { reduction.Append(0, positions); });
  return std::move(reduction).Finish();
}

Literal SelectAndScatter(const Instruction& instruction, std::span<const Literal* const> operands,
                         ScalarComputation& select, ScalarComputation& scatter) {
  const Reader operand(*operands[0]);
  const Reader source(*operands[1]);
  Literal result = Fill(instruction.shape(), *operands[2]);
  const Reader old_values(result);
  const Writer new_values(result);
  int64_t next = 0;
  const auto scatter_next = [&](DimSpan positions) {
    const Scalar value = source[next++];
    if (positions.empty()) return;
    int64_t chosen = positions[0];
    for (const int64_t rival : positions.subspan(1)) {
      if (select.Call(std::array{operand[chosen], operand[rival]}).low == 0) chosen = rival;
    }
    new_values.Set(chosen, scatter.Call(std::array{old_values[chosen], value}));
  };
  ForEachWindow(instruction.window(), result.shape().dims(), operands[1]->shape().dims(),
                scatter_next);
  return result;
}

Literal Map(const Instruction& map, std::span<const Literal* const> operands,
            ScalarComputation& function) {
  const std::vector<Reader> readers = ReadersOf(operands);
  std::vector<Scalar> arguments(operands.size());
  Literal result(map.shape());
  const Writer writer(result);
  for (int64_t at = 0, size = result.size(); at < size; ++at) {
    for (size_t i = 0; i < readers.size(); ++i) arguments[i] = readers[i][at];
    writer.Set(at, function.Call(arguments));
  }
  return result;
}

}  // namespace hlokit::eval
