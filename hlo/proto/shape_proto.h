#ifndef HLOKIT_HLO_PROTO_SHAPE_PROTO_H_
#define HLOKIT_HLO_PROTO_SHAPE_PROTO_H_

#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"
#include "hlo/proto/data.pb.h"

namespace hlokit {

// The shape is verified.
absl::StatusOr<Shape> ShapeFromProto(const pb::ShapeProto& proto);
absl::Status ShapeToProto(const Shape& shape, pb::ShapeProto& proto);

// Appends the literal's leaves.
absl::Status LiteralFromProto(const pb::LiteralProto& proto, std::vector<Literal>& leaves);
// Takes the leaves of `shape` off the front of `leaves`.
absl::Status LiteralToProto(const Shape& shape, std::span<const Literal>& leaves,
                            pb::LiteralProto& proto);

}  // namespace hlokit

#endif  // HLOKIT_HLO_PROTO_SHAPE_PROTO_H_
