#ifndef HLOKIT_HLO_ANALYSIS_SCAN_H_
#define HLOKIT_HLO_ANALYSIS_SCAN_H_

#include <algorithm>
#include <span>

#include "hlo/ir/computation.h"

namespace hlokit {

// The operands of a scan are its inputs and then its first carries. Its results are its outputs and
// then its last carries. Needs: all of these are arrays.
struct ScanParts {
  explicit ScanParts(const Instruction& scan)
      : step(*scan.callee(Attr::kToApply)),
        dimension(scan.dims(Attr::kDimensions)[0]),
        carries(scan.integer(Attr::kNumCarries)),
        inputs(scan.operand_count() - carries),
        outputs(scan.shape().leaf_count() - carries),
        length((inputs > 0 ? scan.operand(0)->shape() : *scan.shape().leaves()[0]).dim(dimension)),
        is_reverse(scan.flag(Attr::kIsReverse)),
        is_associative(scan.flag(Attr::kIsAssociative)) {}

  // Whether each output is a running value of its input, which is also what is carried.
  bool IsCumulative() const {
    const auto results = step.root()->operands();
    const auto parameters = step.parameters();
    return is_associative && step.root()->op() == Op::kTuple && inputs == carries &&
           outputs == carries &&
           std::ranges::equal(results.first(outputs), results.last(carries)) &&
           std::ranges::equal(parameters.first(inputs), parameters.last(carries),
                              &Shape::EqualsIgnoringLayout, &Instruction::shape,
                              &Instruction::shape);
  }

  // Whether it is the cumulative sum of one array of floats, which is taken in a wider type.
  bool IsFloatSum() const {
    if (inputs != 1 || !IsCumulative()) return false;
    const Instruction& sum = *step.root()->operand(0);
    return sum.op() == Op::kAdd && IsFloat(sum.shape().type()) &&
           std::ranges::is_permutation(sum.operands(), step.parameters());
  }

  const Computation& step;
  int64_t dimension, carries, inputs, outputs, length;
  bool is_reverse, is_associative;
};

// Whether ScanParts can describe it.
inline bool ScansArrays(const Instruction& scan) {
  const auto& results = scan.shape().elements();
  return std::ranges::all_of(scan.operands(), &Shape::is_array, &Instruction::shape) &&
         std::ranges::all_of(results, &Shape::is_array);
}

}  // namespace hlokit

#endif  // HLOKIT_HLO_ANALYSIS_SCAN_H_
