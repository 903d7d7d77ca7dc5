#ifndef HLOKIT_HLO_PROTO_MODULE_PROTO_H_
#define HLOKIT_HLO_PROTO_MODULE_PROTO_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/module.h"
#include "hlo/proto/hlo.pb.h"

namespace hlokit {

// The module is not yet verified, and an error has no location. `warnings` may be null.
absl::StatusOr<std::unique_ptr<Module>> ModuleFromProto(pb::HloModuleProto proto,
                                                        const std::string& file,
                                                        std::vector<std::string>* warnings);

absl::StatusOr<pb::HloModuleProto> ModuleToProto(const Module& module);

}  // namespace hlokit

#endif  // HLOKIT_HLO_PROTO_MODULE_PROTO_H_
