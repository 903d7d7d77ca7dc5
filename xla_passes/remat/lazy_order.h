#ifndef HLOKIT_XLA_PASSES_REMAT_LAZY_ORDER_H_
#define HLOKIT_XLA_PASSES_REMAT_LAZY_ORDER_H_

#include <vector>

#include "xla_passes/schedule/memory_model.h"
#include "xla_passes/schedule/orders.h"

namespace hlokit {

// The order in which recomputation saves memory, whatever the order of the text.
//
// `guide` is depth first, so it follows the longest chain, forward pass and then backward pass, and
// computes a duplicate only when that chain needs it. But it leaves side branches, such as weight
// gradients, for the end, and they hold every activation until then. So after each step this looks
// for a few instructions that together free more than they take, and runs them at once. Those for
// which `waits` is true, by index, run early only as part of what needs them.
//
// Cost: linear.
Order LazyOrder(const MemoryModel& model, const Dependencies& dependencies, const Order& guide,
                const std::vector<bool>& waits);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_REMAT_LAZY_ORDER_H_
