#ifndef HLOKIT_HLO_PROTO_HEADER_PROTO_H_
#define HLOKIT_HLO_PROTO_HEADER_PROTO_H_

#include "absl/status/status.h"
#include "hlo/ir/module.h"
#include "hlo/proto/hlo.pb.h"

// What text holds before the first computation: the module's attributes and its stack frames.

namespace hlokit {

// Sets them on `module`, whose entry is complete. Keeps all other fields of `proto` as unmodelled.
absl::Status ReadHeader(pb::HloModuleProto proto, Module& module);

absl::Status WriteHeader(const Module& module, pb::HloModuleProto& proto);

absl::Status WriteSignature(const Computation& computation, pb::ProgramShapeProto& proto);

}  // namespace hlokit

#endif  // HLOKIT_HLO_PROTO_HEADER_PROTO_H_
