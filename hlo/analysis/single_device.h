#ifndef HLOKIT_HLO_ANALYSIS_SINGLE_DEVICE_H_
#define HLOKIT_HLO_ANALYSIS_SINGLE_DEVICE_H_

#include "hlo/ir/instruction.h"

// What ops that speak of devices mean where there is one device.
namespace hlokit {

// Whether `instruction` is a custom call, such as `Sharding`, that only says where or how its
// operand is kept. Its result is that operand, or the empty tuple.
bool IsAnnotation(const Instruction& instruction);

// The custom call behind `jax.lax.empty`. Its contents are undefined, and we make them zeros.
bool IsAllocation(const Instruction& instruction);

// Whether `collective` exchanges nothing with another device. Its result is then its operands,
// unless it ReceivesNothing.
bool InvolvesOneDevice(const Instruction& collective);

// Whether `collective` is a permutation without a sender, whose result is zeros.
bool ReceivesNothing(const Instruction& collective);

}  // namespace hlokit

#endif  // HLOKIT_HLO_ANALYSIS_SINGLE_DEVICE_H_
