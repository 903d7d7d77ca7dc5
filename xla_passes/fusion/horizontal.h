#ifndef HLOKIT_XLA_PASSES_FUSION_HORIZONTAL_H_
#define HLOKIT_XLA_PASSES_FUSION_HORIZONTAL_H_

#include <span>
#include <vector>

#include "hlo/ir/computation.h"
#include "xla_passes/fusion/fusibility.h"
#include "xla_passes/fusion/group.h"

namespace hlokit {

// Merges groups of small arrays, related or not, since each costs mostly its launch.
//
// Every instruction or group gets a time (epoch, level), no earlier than those of its inputs. The
// epoch is the position of the last large or ordered step that it depends on. Within an epoch,
// small groups take the odd levels and all else the even ones:
//
//   a = f(x)   b = g(y)   s = sort(a)   c = h(s, b)      levels 1, 1, 2, 3: {a, b}, s, {c}
//
// Groups of one time merge. Nothing outside can lie on a path between them, so no cycle arises. And
// they wait for no later large array than they did before, so the schedule keeps its freedom.
//
// Needs: `groups` from GroupProducers. Cost: linear.
std::vector<Group> MergeSmallGroups(const Computation& computation,
                                    std::span<const Fusibility> facts, std::vector<Group> groups);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_FUSION_HORIZONTAL_H_
