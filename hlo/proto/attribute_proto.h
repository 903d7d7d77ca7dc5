#ifndef HLOKIT_HLO_PROTO_ATTRIBUTE_PROTO_H_
#define HLOKIT_HLO_PROTO_ATTRIBUTE_PROTO_H_

#include "absl/status/status.h"
#include "hlo/ir/instruction.h"
#include "hlo/proto/hlo.pb.h"

// The attributes that name neither computations nor instructions. They pass through their text, so
// that an op which we do not model has the same attributes whichever format it came in.

namespace hlokit {

// Sets the attributes of `instruction`, and clears the fields of `proto` that they stand for.
absl::Status TakeAttributes(pb::HloInstructionProto& proto, Instruction& instruction);

absl::Status WriteAttributes(const Instruction& instruction, pb::HloInstructionProto& proto);

}  // namespace hlokit

#endif  // HLOKIT_HLO_PROTO_ATTRIBUTE_PROTO_H_
