#ifndef HLOKIT_HLO_PROTO_UNOPTIMIZED_SNAPSHOT_H_
#define HLOKIT_HLO_PROTO_UNOPTIMIZED_SNAPSHOT_H_

#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "hlo/ir/literal.h"
#include "hlo/proto/hlo.pb.h"

namespace hlokit {

// A binary file of --xla_dump_hlo_unoptimized_snapshots is the length of an HloUnoptimizedSnapshot,
// that message, and then its literals. Each is the length of a ShapeProto in 8 bytes, that message,
// and the packed elements of its arrays.

// Takes the length and the message off the front of `bytes`, if they are there.
bool TakeUnoptimizedSnapshot(std::string_view& bytes, pb::HloUnoptimizedSnapshot& snapshot);

// Appends the leaves of the arguments, from the message or else from the `rest` of the file.
absl::Status ReadInputs(const pb::HloInputs& inputs, std::string_view rest,
                        std::vector<Literal>& leaves);

}  // namespace hlokit

#endif  // HLOKIT_HLO_PROTO_UNOPTIMIZED_SNAPSHOT_H_
