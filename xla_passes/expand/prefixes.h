#ifndef HLOKIT_XLA_PASSES_EXPAND_PREFIXES_H_
#define HLOKIT_XLA_PASSES_EXPAND_PREFIXES_H_

#include "xla_passes/expand/structure.h"

namespace hlokit::expand {

// Whether the computation has only scalars and arrays of `dims`, and treats their elements alike.
bool IsElementwiseOver(const Computation& computation, const Dims& dims, int depth = 0);

struct PrefixOptions {
  // It is associative, and IsElementwiseOver a slice.
  const Computation& combiner;
  int64_t dimension = 0;
  bool is_reverse = false;
  // Whether the combiner's parameters are the new elements and then what has been folded so far.
  bool takes_element_first = false;
  // Whether the inits are folded in after the elements, rather than before them.
  bool takes_inits_last = false;
  // A narrow one is then computed in f32.
  bool is_float_sum = false;
};

// Each element of the results folds `inits` and the elements of `inputs` up to its own.
//
// The elements are folded within short blocks. The blocks' totals get their prefixes in the same
// way, and each block then takes in the total of those before it. That is linear work, in a
// logarithmic number of launches.
Values Prefixes(const Values& inputs, const Values& inits, const PrefixOptions& options);

}  // namespace hlokit::expand

#endif  // HLOKIT_XLA_PASSES_EXPAND_PREFIXES_H_
