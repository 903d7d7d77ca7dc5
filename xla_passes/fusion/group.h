#ifndef HLOKIT_XLA_PASSES_FUSION_GROUP_H_
#define HLOKIT_XLA_PASSES_FUSION_GROUP_H_

#include <vector>

#include "hlo/ir/instruction.h"

namespace hlokit {

// Instructions that are to become one fusion.
struct Group {
  // In any order. One that is cheap to repeat may be in several groups.
  std::vector<Instruction*> members;
  // The members that it stores if something outside reads them. No two groups own the same one.
  std::vector<Instruction*> owned;
  // The index of its last member.
  int position = 0;
  // The sum of the members' UnfusedCost::code. That exceeds the count of operands and results.
  double code = 0;

  // Takes all that `other` has, in time linear in the smaller of the two.
  void Absorb(Group& other);
};

// ptxas takes more than linear time over a long kernel. This is about 1,000 elementwise ops.
inline constexpr double kMaxGroupCode = 3500;
// What is cheap to repeat may join up to here, which is below the arrays that a launch can pass.
inline constexpr double kMaxGroupCodeWithRepeats = 4000;

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_FUSION_GROUP_H_
