#ifndef HLOKIT_HLO_DATA_RANDOM_ARGUMENTS_H_
#define HLOKIT_HLO_DATA_RANDOM_ARGUMENTS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"

namespace hlokit {

// A literal for each leaf of the entry's parameters, the same for the same seed, chosen so that
// comparing two runs tests something:
//
//   floats     in (-1, 1); positive under a logarithm or root; small as the weights of a long sum;
//              diagonally dominant where they are factored or solved
//   indices    in range, but for one in sixteen unless the program tests them itself; sorted or
//              unique where a scatter promises so, and unique where it overwrites
//   integers   otherwise in [-8, 63], and in [1, 8] where a loop's condition reads them
//
// The initial value of a reduction is its neutral element.
// Needs: a verified module. Fails only if an argument cannot fit in memory.
absl::StatusOr<std::vector<Literal>> RandomArguments(const Module& module, uint64_t seed);

}  // namespace hlokit

#endif  // HLOKIT_HLO_DATA_RANDOM_ARGUMENTS_H_
