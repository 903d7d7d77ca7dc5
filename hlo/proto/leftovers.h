#ifndef HLOKIT_HLO_PROTO_LEFTOVERS_H_
#define HLOKIT_HLO_PROTO_LEFTOVERS_H_

#include <string>
#include <string_view>

#include "hlo/proto/hlo.pb.h"

// The fields of an instruction's proto that the IR has no place for.

namespace hlokit {

// The fields of `proto` that have an unknown field somewhere inside. They have to be kept whole.
pb::HloInstructionProto PartlyUnknownFields(const pb::HloInstructionProto& proto);

// In wire format: `partly_unknown`, and whatever else `rest` holds beyond empty messages.
std::string EncodeLeftovers(const pb::HloInstructionProto& partly_unknown,
                            pb::HloInstructionProto& rest);

// Puts leftovers back.
void RestoreLeftovers(std::string_view leftovers, pb::HloInstructionProto& proto);

}  // namespace hlokit

#endif  // HLOKIT_HLO_PROTO_LEFTOVERS_H_
