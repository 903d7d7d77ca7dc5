#include "hlo/eval/scan.h"

#include <utility>

#include "hlo/analysis/scan.h"
#include "hlo/eval/convert.h"
#include "hlo/eval/index_space.h"
#include "support/status_macros.h"

namespace hlokit::eval {
namespace {

// The slice of `array` at `position` along `dimension`.
View SliceView(const Literal& array, int64_t dimension, int64_t position) {
  View view = View::Of(array.shape().dims());
  view.offset = position * view.strides[dimension];
  view.strides.erase(view.strides.begin() + dimension);
  return view;
}

}  // namespace

absl::StatusOr<std::vector<Literal>> Scan(const Instruction& scan,
                                          std::span<const Literal* const> operands,
                                          Context& context) {
  const ScanParts parts(scan);
  std::vector<Literal> results;
  for (const Shape* leaf : scan.shape().leaves()) results.emplace_back(*leaf);
  std::vector<Literal> arguments;
  arguments.reserve(operands.size());
  for (int64_t i = 0; i < std::ssize(operands); ++i) {
    arguments.push_back(i < parts.inputs ? Literal(parts.step.parameters()[i]->shape())
                                         : *operands[i]);
  }
  const bool is_sum = parts.IsFloatSum();
  std::vector<double> sums = is_sum ? Widen<double>(arguments[1]) : std::vector<double>();
  for (int64_t done = 0; done < parts.length; ++done) {
    const int64_t position = parts.is_reverse ? parts.length - 1 - done : done;
    for (int64_t i = 0; i < parts.inputs; ++i) {
      const Dims& dims = arguments[i].shape().dims();
      CopyBlock(dims, *operands[i], SliceView(*operands[i], parts.dimension, position),
                arguments[i], View::Of(dims));
    }
    std::vector<Literal> next;
    if (is_sum) {
      for (int64_t i = 0; i < std::ssize(sums); ++i) sums[i] += arguments[0].GetFloat(i);
      next.assign(2, Narrow(sums, arguments[0].shape()));
    } else {
      HLOKIT_ASSIGN_OR_RETURN(next, context.CallNested(parts.step, arguments));
    }
    for (int64_t i = 0; i < parts.outputs; ++i) {
      const Dims& dims = next[i].shape().dims();
      CopyBlock(dims, next[i], View::Of(dims), results[i],
                SliceView(results[i], parts.dimension, position));
    }
    std::move(next.begin() + parts.outputs, next.end(), arguments.begin() + parts.inputs);
  }
  std::move(arguments.begin() + parts.inputs, arguments.end(), results.begin() + parts.outputs);
  return results;
}

}  // namespace hlokit::eval
