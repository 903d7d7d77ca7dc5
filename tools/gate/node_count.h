#ifndef HLOKIT_TOOLS_GATE_NODE_COUNT_H_
#define HLOKIT_TOOLS_GATE_NODE_COUNT_H_

#include "xla_passes/kernel_ir/fusion_plan.h"

namespace hlokit {

// The baseline's `code`: the nodes of the plan, with a choice counted once for each arm, a call
// once more for each array that it passes, and a combiner at its size. It is no price, since prices
// are fitted anew as the back end changes, and a stored figure has to keep its meaning.
double CountNodes(const FusionPlan& plan);

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_GATE_NODE_COUNT_H_
