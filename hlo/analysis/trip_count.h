#ifndef HLOKIT_HLO_ANALYSIS_TRIP_COUNT_H_
#define HLOKIT_HLO_ANALYSIS_TRIP_COUNT_H_

#include <optional>

#include "hlo/ir/computation.h"

namespace hlokit {

// How many trips a `while` makes, if it counts from one constant to another by a constant step, and
// its condition does nothing else. It sees through fusions. Cost: linear in the condition.
std::optional<int64_t> TripCountOf(const Instruction& loop);

}  // namespace hlokit

#endif  // HLOKIT_HLO_ANALYSIS_TRIP_COUNT_H_
