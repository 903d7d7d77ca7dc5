#ifndef HLOKIT_XLA_PASSES_LEGALIZE_LEGALIZE_H_
#define HLOKIT_XLA_PASSES_LEGALIZE_LEGALIZE_H_

#include "hlo/ir/module.h"

namespace hlokit {

// Rewrites what the readers keep opaque into modelled ops, where it has a meaning on one device:
//
//   - an async op runs at its start, and `domain` is its operand (async.cc);
//   - an op on floats of mixed types, with start indices in a vector, or with a reducer that
//   returns
//     a tuple of one takes its usual form (forms.cc);
//   - a fusion that holds what no kernel can compute becomes a call.
//
// Any other instruction stays as it is. Returns whether anything changed. Cost: linear.
bool Legalize(Module& module);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_LEGALIZE_LEGALIZE_H_
