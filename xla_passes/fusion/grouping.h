#ifndef HLOKIT_XLA_PASSES_FUSION_GROUPING_H_
#define HLOKIT_XLA_PASSES_FUSION_GROUPING_H_

#include <span>
#include <vector>

#include "hlo/ir/computation.h"
#include "hlo/ir/module.h"
#include "xla_passes/common/remark.h"
#include "xla_passes/fusion/fusibility.h"
#include "xla_passes/fusion/group.h"

namespace hlokit {

// Fuses producers into their consumers, and consumers of one large array with each other.
//
// One sweep goes from the root to the parameters. An instruction is repeated in all the groups that
// read it if that is cheap. Otherwise it joins the group that reads it first, as a further result
// if others read it too; or it starts a group, with a remark that says why.
//
// A group runs at the place of its last member, and an instruction moves only to a place before all
// its other readers. So the order of the computation stays valid, and no search for cycles is
// needed.
//
// Returns the groups by position. Cost: O(n log n).
std::vector<Group> GroupProducers(const Computation& computation, std::span<const Fusibility> facts,
                                  std::vector<Remark>& remarks);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_FUSION_GROUPING_H_
