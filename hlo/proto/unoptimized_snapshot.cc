#include "hlo/proto/unoptimized_snapshot.h"

#include <cstring>

#include "google/protobuf/io/coded_stream.h"
#include "hlo/proto/shape_proto.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

absl::Status TakeLiteral(std::string_view& bytes, std::vector<Literal>& leaves) {
  absl::Status cut = Invalid("the snapshot ends before its arguments do: is it truncated?");
  uint64_t length = 0;
  if (bytes.size() < sizeof(length)) return cut;
  std::memcpy(&length, bytes.data(), sizeof(length));
  bytes.remove_prefix(sizeof(length));
  pb::ShapeProto proto;
  if (length > bytes.size() || !proto.ParseFromString(bytes.substr(0, length))) return cut;
  bytes.remove_prefix(length);
  HLOKIT_ASSIGN_OR_RETURN(const Shape shape, ShapeFromProto(proto));
  for (const Shape* leaf : shape.leaves()) {
    if (!leaf->is_array() || leaf->is_dynamic())
      return Invalid("an argument of the snapshot is no static array");
    const int bits = leaf->type() == ElementType::kPred ? 1 : BitWidth(leaf->type());
    const Shape packed = Shape::Array(leaf->type(), leaf->dims(),
                                      {leaf->layout().minor_to_major, bits < 8 ? bits : 0});
    if (packed.byte_size() > std::ssize(bytes)) return cut;
    const Literal stored = ReadFromLayout(packed, std::as_bytes(std::span(bytes)));
    std::ranges::copy(stored.bytes(), leaves.emplace_back(*leaf).bytes().begin());
    bytes.remove_prefix(packed.byte_size());
  }
  return absl::OkStatus();
}

}  // namespace

bool TakeUnoptimizedSnapshot(std::string_view& bytes, pb::HloUnoptimizedSnapshot& snapshot) {
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
  int length = 0;
  if (!stream.ReadVarintSizeAsInt(&length)) return false;
  const std::string_view rest = bytes.substr(stream.CurrentPosition());
  if (length > std::ssize(rest) || !snapshot.ParseFromString(rest.substr(0, length)) ||
      snapshot.hlo_module().computations().empty())
    return false;
  bytes = rest.substr(length);
  return true;
}

absl::Status ReadInputs(const pb::HloInputs& inputs, std::string_view rest,
                        std::vector<Literal>& leaves) {
  for (const pb::LiteralProto& argument : inputs.arguments())
    HLOKIT_RETURN_IF_ERROR(LiteralFromProto(argument, leaves));
  for (const auto& descriptor : inputs.arguments_descriptors()) {
    if (descriptor.version() != 0)
      return Invalid("the snapshot's arguments have the unknown version ", descriptor.version());
    HLOKIT_RETURN_IF_ERROR(TakeLiteral(rest, leaves));
  }
  return absl::OkStatus();
}

}  // namespace hlokit
