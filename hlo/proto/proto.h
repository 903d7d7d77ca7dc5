#ifndef HLOKIT_HLO_PROTO_PROTO_H_
#define HLOKIT_HLO_PROTO_PROTO_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"

namespace hlokit {

enum class ProtoEncoding : uint8_t { kBinary, kText };

struct ProtoReadOptions {
  ProtoEncoding encoding = ProtoEncoding::kBinary;
  // What errors name as their place.
  std::string file = "<proto>";
  // If set, receives located remarks on input that is accepted but doubtful.
  std::vector<std::string>* warnings = nullptr;
  // If set, receives a snapshot's arguments: the leaves of all parameters, in order.
  std::vector<Literal>* arguments = nullptr;
};

// Reads and verifies an HloModuleProto, an HloProto, an HloSnapshot or an HloUnoptimizedSnapshot,
// whichever `bytes` holds. Unknown fields of a binary proto are kept for WriteProto, and make their
// instruction opaque. Names that are unique and valid in HLO text, as XLA's are, stay as they are;
// ids do not. An error is InvalidArgument, as `file:line:column: cause`.
absl::StatusOr<std::unique_ptr<Module>> ReadProto(std::string_view bytes,
                                                  const ProtoReadOptions& options = {});

enum class ProtoMessage : uint8_t { kHloModuleProto, kHloProto, kHloSnapshot };

struct ProtoWriteOptions {
  ProtoEncoding encoding = ProtoEncoding::kBinary;
  ProtoMessage message = ProtoMessage::kHloModuleProto;
  // For a snapshot: the leaves of all parameters, in order.
  std::span<const Literal> arguments;
};

// Needs:      a verified module.
// Guarantees: XLA reads the same module. What has no field that we know is Unimplemented, and is
//             never dropped; except for settings, such as num_partitions, that XLA keeps outside
//             these messages, and for unknown fields in the text encoding.
absl::StatusOr<std::string> WriteProto(const Module& module, const ProtoWriteOptions& options = {});

}  // namespace hlokit

#endif  // HLOKIT_HLO_PROTO_PROTO_H_
