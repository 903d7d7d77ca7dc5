#include "xla_passes/expand/prefixes.h"

#include <algorithm>

#include "hlo/ir/dims.h"
#include "support/arithmetic.h"

namespace hlokit::expand {
namespace {

// Calls in a step may nest this deep. JAX's nest twice.
constexpr int kMaxCallDepth = 4;
// Each element of a block reads those before it in the block. Short blocks suit arrays that are so
// large that the work counts for more than the launches.
constexpr int64_t kShortBlock = 4;
constexpr int64_t kLongBlock = 16;
constexpr int64_t kLargeArray = 1 << 19;

// Repeats a slice, or a scalar, along `dimension` of `like`.
Value Spread(Value slice, Value like, int64_t dimension) {
  return Broadcast(slice, like.dims(),
                   slice.rank() == 0 ? Dims() : OtherDims(like.rank(), {dimension}));
}

// Applies an elementwise computation to all the slices of `arguments` at once, and returns its
// leaves.
Values ApplyToAll(const Computation& computation, const Values& arguments, Value like,
                  int64_t dimension) {
  Computation& owner = like.computation();
  std::vector<Values> leaves;
  for (const Instruction* instruction : computation.instructions()) {
    Values in;
    for (const Instruction* operand : instruction->operands()) {
      in.insert(in.end(), leaves[operand->index()].begin(), leaves[operand->index()].end());
    }
    if (instruction->op() == Op::kParameter) {
      in = {arguments[instruction->parameter_number()]};
    } else if (instruction->op() == Op::kConstant) {
      in = {Spread(Value(owner.AddClone(*instruction, {})), like, dimension)};
    } else if (instruction->op() == Op::kGetTupleElement) {
      in = {in[instruction->integer(Attr::kIndex)]};
    } else if (instruction->op() == Op::kCall) {
      in = ApplyToAll(*instruction->callee(Attr::kToApply), in, like, dimension);
    } else if (IsElementwise(instruction->op())) {
      Instruction* copy = owner.AddClone(*instruction, InstructionsOf(in));
      copy->set_shape(Shape::Array(instruction->shape().type(), like.dims()));
      copy->Erase(Attr::kSharding);
      in = {Value(copy)};
    }
    leaves.push_back(std::move(in));
  }
  return leaves[computation.root()->index()];
}

// Element i is element i - `distance` of `x`, and zero where there is none.
Value Delayed(Value x, int64_t dimension, int64_t distance) {
  std::vector<PadDim> padding(x.rank());
  padding[dimension].low = distance;
  const Value kept = Slice(x, dimension, 0, x.dim(dimension) - distance);
  return Emit(x.computation(), Op::kPad, {kept, Splat(x.computation(), x.type(), 0)},
              {{Attr::kPadding, padding}});
}

Values Each(Values values, absl::FunctionRef<Value(Value)> change) {
  std::ranges::transform(values, values.begin(), change);
  return values;
}

class Folder {
 public:
  explicit Folder(const PrefixOptions& options) : options_(options), d_(options.dimension) {}

  Values Combine(const Values& earlier, const Values& later) const {
    if (options_.is_float_sum) return {earlier[0] + later[0]};
    Values arguments = options_.takes_element_first ? later : earlier;
    std::ranges::copy(options_.takes_element_first ? earlier : later,
                      std::back_inserter(arguments));
    return ApplyToAll(options_.combiner, arguments, later[0], d_);
  }

  // It keeps `later` where `condition` fails.
  Values CombineWhere(Value condition, const Values& earlier, Values later) const {
    const Values combined = Combine(earlier, later);
    for (size_t i = 0; i < later.size(); ++i) later[i] = Select(condition, combined[i], later[i]);
    return later;
  }

  Value Position(Value like) const {
    return Iota(like.computation(), IndexType(like.dim(d_)), like.dims(), d_);
  }

  Values Fold(const Values& values) const {
    const int64_t length = values[0].dim(d_);
    const int64_t block =
        values[0].shape().element_count() >= kLargeArray ? kShortBlock : kLongBlock;
    const int64_t blocks = CeilDiv(length, block);
    const Value position = Position(values[0]);
    Values within = values;
    for (int64_t distance = 1; distance < std::min(block, length); distance *= 2) {
      const Values earlier = Each(within, [&](Value x) { return Delayed(x, d_, distance); });
      within = CombineWhere(Compare(position % block, "GE", distance), earlier, within);
    }
    if (blocks == 1) return within;

    // Nothing comes after the last block, so its total is not needed.
    const Values totals = Each(within, [&](Value x) {
      std::vector<SliceDim> ranges;
      for (const int64_t size : x.dims()) ranges.push_back({0, size, 1});
      ranges[d_] = {block - 1, (blocks - 1) * block, block};
      return Slice(x, ranges);
    });
    const Values before = Each(Store(Fold(Store(totals, "totals")), "prefixes"), [&](Value x) {
      Dims dims = x.dims();
      dims.insert(dims.begin() + d_ + 1, block);
      Dims whole = x.dims();
      whole[d_] *= block;
      const Value repeated = Reshape(Broadcast(x, dims, OtherDims(x.rank() + 1, {d_ + 1})), whole);
      return Slice(Delayed(PadTo(repeated, d_, blocks * block), d_, block), d_, 0, length);
    });
    return CombineWhere(Compare(position, "GE", block), before, within);
  }

 private:
  const PrefixOptions& options_;
  const int64_t d_;
};

}  // namespace

bool IsElementwiseOver(const Computation& computation, const Dims& dims, int depth) {
  return std::ranges::all_of(computation.instructions(), [&](const Instruction* instruction) {
    const Op op = instruction->op();
    const Shape& shape = instruction->shape();
    if (instruction->IsOpaque() || (shape.rank() > 0 && shape.dims() != dims)) return false;
    if (op == Op::kCall) {
      return depth < kMaxCallDepth &&
             IsElementwiseOver(*instruction->callee(Attr::kToApply), dims, depth + 1);
    }
    if (op == Op::kTuple) return std::ranges::all_of(shape.elements(), &Shape::is_array);
    if (op == Op::kBroadcast) return instruction->operand(0)->shape().rank() == 0;
    return shape.is_array() && (IsElementwise(op) || op == Op::kParameter || op == Op::kConstant ||
                                op == Op::kGetTupleElement);
  });
}

Values Prefixes(const Values& inputs, const Values& inits, const PrefixOptions& options) {
  const auto oriented = [&](Value x) {
    return options.is_reverse ? Reverse(x, {options.dimension}) : x;
  };
  const auto widened = [&](Value x) {
    return options.is_float_sum ? Convert(x, WideType(x.type())) : x;
  };
  const Folder folder(options);
  const Values spread =
      Each(inits, [&](Value x) { return Spread(widened(x), inputs[0], options.dimension); });
  const Values elements = Each(inputs, [&](Value x) { return widened(oriented(x)); });
  Values results = options.takes_inits_last
                       ? folder.Combine(folder.Fold(elements), spread)
                       : folder.Fold(folder.CombineWhere(
                             Compare(folder.Position(inputs[0]), "EQ", 0), spread, elements));
  for (size_t i = 0; i < results.size(); ++i)
    results[i] = oriented(Convert(results[i], inputs[i].type()));
  return results;
}

}  // namespace hlokit::expand
