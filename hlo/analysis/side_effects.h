#ifndef HLOKIT_HLO_ANALYSIS_SIDE_EFFECTS_H_
#define HLOKIT_HLO_ANALYSIS_SIDE_EFFECTS_H_

#include "absl/container/flat_hash_map.h"
#include "hlo/ir/module.h"

namespace hlokit {

// Answers Instruction::MayHaveSideEffects without searching the callees each time.
// Valid until a computation is deleted.
class SideEffects {
 public:
  explicit SideEffects(const Module& module);

  bool Of(const Instruction& instruction);
  bool Of(const Computation& computation);

 private:
  absl::flat_hash_map<const Computation*, bool> known_;
};

}  // namespace hlokit

#endif  // HLOKIT_HLO_ANALYSIS_SIDE_EFFECTS_H_
