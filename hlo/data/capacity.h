#ifndef HLOKIT_HLO_DATA_CAPACITY_H_
#define HLOKIT_HLO_DATA_CAPACITY_H_

#include "absl/status/status.h"
#include "hlo/ir/instruction.h"

namespace hlokit {

// A located ResourceExhausted if the literals of `instruction`'s result would take more than half
// of this machine's memory. Without exceptions, a failed allocation would end the process.
absl::Status CheckFitsInMemory(const Instruction& instruction);

}  // namespace hlokit

#endif  // HLOKIT_HLO_DATA_CAPACITY_H_
