#include "hlo/proto/leftovers.h"

#include <algorithm>
#include <vector>

#include "hlo/proto/field_text.h"
#include "support/check.h"

namespace hlokit {
namespace {

using Proto = pb::HloInstructionProto;

std::vector<const Field*> SetFields(const Message& message) {
  std::vector<const Field*> fields;
  message.GetReflection()->ListFields(message, &fields);
  return fields;
}

// Protobuf bounds the depth of messages, and so the recursion here and below.
bool HasUnknownInside(const Message& owner, const Field* field) {
  if (field->cpp_type() != Field::CPPTYPE_MESSAGE || field->is_map()) return false;
  const auto has_unknown = [](const Message& message) {
    return !message.GetReflection()->GetUnknownFields(message).empty() ||
           std::ranges::any_of(SetFields(message), [&](const Field* inner) {
             return HasUnknownInside(message, inner);
           });
  };
  const google::protobuf::Reflection& reflection = *owner.GetReflection();
  if (!field->is_repeated()) return has_unknown(reflection.GetMessage(owner, field));
  for (int i = 0; i < reflection.FieldSize(owner, field); ++i) {
    if (has_unknown(reflection.GetRepeatedMessage(owner, field, i))) return true;
  }
  return false;
}

// Taking `dot_dimension_numbers.lhs_batch_dimensions` and its siblings leaves such a shell behind.
bool IsShell(const Message& owner, const Field* field) {
  if (field->cpp_type() != Field::CPPTYPE_MESSAGE || field->is_repeated()) return false;
  const Message& message = owner.GetReflection()->GetMessage(owner, field);
  return message.GetReflection()->GetUnknownFields(message).empty() &&
         std::ranges::all_of(SetFields(message),
                             [&](const Field* inner) { return IsShell(message, inner); });
}

}  // namespace

Proto PartlyUnknownFields(const Proto& proto) {
  std::vector<const Field*> fields = SetFields(proto);
  std::erase_if(fields, [&](const Field* field) { return !HasUnknownInside(proto, field); });
  Proto kept;
  if (fields.empty()) return kept;
  Proto copy = proto;
  Proto::GetReflection()->SwapFields(&kept, &copy, fields);
  return kept;
}

std::string EncodeLeftovers(const Proto& partly_unknown, Proto& rest) {
  for (const Field* field : SetFields(rest)) {
    // An empty sharding means `replicated`, but is then taken, and so never left over.
    if (IsShell(rest, field) || HasUnknownInside(rest, field)) {
      Proto::GetReflection()->ClearField(&rest, field);
    }
  }
  rest.MergeFrom(partly_unknown);
  return rest.SerializeAsString();
}

void RestoreLeftovers(std::string_view leftovers, Proto& proto) {
  Proto restored;
  HLOKIT_CHECK(restored.ParseFromString(leftovers));
  for (const Field* field : SetFields(restored)) {
    if (HasUnknownInside(restored, field)) Proto::GetReflection()->ClearField(&proto, field);
  }
  proto.MergeFrom(restored);
}

}  // namespace hlokit
