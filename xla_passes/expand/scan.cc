// A cumulative scan whose step is elementwise goes by prefixes.h. Any other is a loop over the
// slices.

#include "hlo/analysis/scan.h"

#include "hlo/analysis/folds.h"
#include "hlo/ir/dims.h"
#include "xla_passes/expand/expansions.h"
#include "xla_passes/expand/prefixes.h"
#include "xla_passes/expand/structure.h"

namespace hlokit::expand {
namespace {

// A smaller window is quicker as it is, in one kernel that fuses with its neighbours.
constexpr int64_t kLeastLength = 64;
constexpr double kLeastWork = 1 << 20;

Values ScanInBlocks(const ScanParts& scan, const Values& operands) {
  const int64_t d = scan.dimension;
  const Values inputs(operands.begin(), operands.begin() + scan.inputs);
  const Values inits(operands.begin() + scan.inputs, operands.end());
  Values results = Prefixes(inputs, inits,
                            {.combiner = scan.step,
                             .dimension = d,
                             .is_reverse = scan.is_reverse,
                             .takes_element_first = true,
                             .is_float_sum = scan.IsFloatSum()});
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

bool IsLongCumulation(const Instruction& op) {
  const std::optional<Cumulation> cumulation = CumulationOf(op);
  return cumulation && StepCount(op) >= kLeastLength &&
         static_cast<double>(StepCount(op)) *
                 static_cast<double>(op.operand(0)->shape().element_count()) >=
             kLeastWork &&
         IsElementwiseOver(*op.callee(Attr::kToApply), {});
}

Values ExpandCumulation(const Instruction& op, const Values& operands) {
  const auto [dimension, is_reverse] = CumulationOf(op).value_or(Cumulation());
  const Computation& combiner = *op.callee(Attr::kToApply);
  const auto first_init = operands.begin() + std::ssize(operands) / 2;
  const Instruction& root = *combiner.root();
  const bool is_float_sum = root.op() == Op::kAdd && IsFloat(root.shape().type()) &&
                            std::ranges::is_permutation(root.operands(), combiner.parameters());
  return Prefixes({operands.begin(), first_init}, {first_init, operands.end()},
                  {.combiner = combiner,
                   .dimension = dimension,
                   .is_reverse = is_reverse,
                   .takes_element_first = is_reverse,
                   .takes_inits_last = is_reverse,
                   .is_float_sum = is_float_sum});
}

Values ExpandScan(const Instruction& op, const Values& operands) {
  const ScanParts scan(op);
  const bool is_parallel =
      scan.inputs > 0 && scan.length > 0 && scan.IsCumulative() &&
      std::ranges::all_of(operands.begin(), operands.begin() + scan.inputs,
                          [&](Value x) { return x.dims() == operands[0].dims(); }) &&
      IsElementwiseOver(scan.step, operands.back().dims());
  return is_parallel ? ScanInBlocks(scan, operands) : ScanInLoop(op, scan, operands);
}

}  // namespace hlokit::expand
