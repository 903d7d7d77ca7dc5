#ifndef HLOKIT_XLA_PASSES_EXPAND_DRAW_COUNTER_H_
#define HLOKIT_XLA_PASSES_EXPAND_DRAW_COUNTER_H_

#include "hlo/ir/module.h"

namespace hlokit::expand {

// Expands `rng` and `rng-get-and-update-state`, whose values depend on how many of them the run has
// executed before. That count becomes data: each computation that draws takes it as a last
// parameter, and returns (its result, the new count). Later passes may then reorder freely.
//
// Changes nothing if anything but a call, fusion, loop or conditional reaches a draw. Returns
// whether it changed the module. Cost: linear.
bool ExpandDraws(Module& module);

}  // namespace hlokit::expand

#endif  // HLOKIT_XLA_PASSES_EXPAND_DRAW_COUNTER_H_
