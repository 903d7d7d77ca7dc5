// A cumulative scan whose step is elementwise takes log2(n) rounds over whole arrays: each round
// combines every element with the one that is twice as far before it as in the last round. Any
// other scan is a loop over the slices.

#include "hlo/analysis/scan.h"

#include "hlo/ir/dims.h"
#include "xla_passes/expand/expansions.h"
#include "xla_passes/expand/structure.h"

namespace hlokit::expand {
namespace {

// Calls in a step may nest this deep. JAX's nest twice.
constexpr int kMaxCallDepth = 4;
// A kernel that does this many rounds reads each array at four places.
constexpr int kRoundsPerKernel = 2;

// Whether the computation has only scalars and arrays of `dims`, and treats their elements alike.
bool IsElementwiseOver(const Computation& computation, const Dims& dims, int depth = 0) {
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

Values ScanInRounds(const ScanParts& scan, const Values& operands) {
  const int64_t d = scan.dimension;
  const bool is_sum = scan.IsFloatSum();
  const auto oriented = [&](Value x) { return scan.is_reverse ? Reverse(x, {d}) : x; };
  const auto widened = [&](Value x) { return is_sum ? Convert(x, WideType(x.type())) : x; };
  const Value like = operands[0];
  const Value position = Iota(like.computation(), IndexType(scan.length), like.dims(), d);
  Values running;
  Values earlier;
  for (int64_t i = 0; i < scan.inputs; ++i) {
    running.push_back(widened(oriented(operands[i])));
    earlier.push_back(Spread(widened(operands[scan.inputs + i]), like, d));
  }
  const auto combine_where = [&](Value condition) {
    Values arguments = running;
    arguments.insert(arguments.end(), earlier.begin(), earlier.end());
    const Values combined =
        is_sum ? Values{earlier[0] + running[0]} : ApplyToAll(scan.step, arguments, like, d);
    for (int64_t i = 0; i < scan.inputs; ++i)
      running[i] = Select(condition, combined[i], running[i]);
  };
  combine_where(Compare(position, "EQ", 0));
  for (int64_t round = 0, distance = 1; distance < scan.length; ++round, distance *= 2) {
    if (round > 0 && round % kRoundsPerKernel == 0) running = Store(running, "partial");
    for (int64_t i = 0; i < scan.inputs; ++i) earlier[i] = Delayed(running[i], d, distance);
    combine_where(Compare(position, "GE", distance));
  }
  Values results;
  for (int64_t i = 0; i < scan.inputs; ++i)
    results.push_back(oriented(Convert(running[i], operands[i].type())));
  for (int64_t i = 0; i < scan.inputs; ++i)
    results.push_back(At(results[i], d, scan.is_reverse ? 0 : scan.length - 1));
  return results;
}

// The state is the inputs, the results so far, a count of slices, and whether there are more.
Values ScanInLoop(const Instruction& op, const ScanParts& scan, const Values& operands) {
  Computation& owner = operands[0].computation();
  const int64_t d = scan.dimension;
  Values state = operands;
  for (int64_t i = 0; i < scan.outputs; ++i) {
    const Shape& output = *op.shape().leaves()[i];
    state.insert(state.begin() + scan.inputs + i, Splat(owner, output.type(), 0, output.dims()));
  }
  if (scan.length == 0) return {state.begin() + scan.inputs, state.end()};
  state.insert(state.end(),
               {Splat(owner, ElementType::kS64, 0), Splat(owner, ElementType::kPred, 1)});
  const Values last = Elements(While(state, [&](Values next) {
    const Value done = next.end()[-2];
    const Value position = scan.is_reverse ? -done + (scan.length - 1) : done;
    Values arguments;
    for (int64_t i = 0; i < scan.inputs; ++i)
      arguments.push_back(At(DynamicSlice(next[i], d, position, 1), d, 0));
    arguments.insert(arguments.end(), next.end() - 2 - scan.carries, next.end() - 2);
    const Value result = Call(op.callee(Attr::kToApply), arguments);
    for (int64_t i = 0;
         const Value leaf : result.shape().is_tuple() ? Elements(result) : Values{result}) {
      Value& slot = next[scan.inputs + i];
      slot = i++ < scan.outputs ? DynamicUpdateSlice(slot, d, position, Stack({leaf}, d)) : leaf;
    }
    next.end()[-2] = done + 1;
    next.back() = Compare(next.end()[-2], "LT", scan.length);
    return next;
  }));
  return {last.begin() + scan.inputs, last.end() - 2};
}

}  // namespace

Values ExpandScan(const Instruction& op, const Values& operands) {
  const ScanParts scan(op);
  const bool is_parallel =
      scan.inputs > 0 && scan.length > 0 && scan.IsCumulative() &&
      std::ranges::all_of(operands.begin(), operands.begin() + scan.inputs,
                          [&](Value x) { return x.dims() == operands[0].dims(); }) &&
      IsElementwiseOver(scan.step, operands.back().dims());
  return is_parallel ? ScanInRounds(scan, operands) : ScanInLoop(op, scan, operands);
}

}  // namespace hlokit::expand
