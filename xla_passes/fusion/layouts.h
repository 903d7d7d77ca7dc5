#ifndef HLOKIT_XLA_PASSES_FUSION_LAYOUTS_H_
#define HLOKIT_XLA_PASSES_FUSION_LAYOUTS_H_

#include "hlo/ir/computation.h"

namespace hlokit {

// Chooses the layouts of the arrays around products so that transposes become bitcasts. A product
// reads and writes its tiles in either direction, so it does not mind which of its rows, columns
// and steps lie side by side:
//
//   dot(transpose(x), w)     the transpose keeps the bytes of x;
//   transpose(dot(x, w))     the dot writes the bytes of the transpose.
//
// Returns whether anything changed. Cost: linear.
bool ChooseLayouts(Computation& computation);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_FUSION_LAYOUTS_H_
