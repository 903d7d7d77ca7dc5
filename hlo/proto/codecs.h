#ifndef HLOKIT_HLO_PROTO_CODECS_H_
#define HLOKIT_HLO_PROTO_CODECS_H_

#include "hlo/proto/field_text.h"

namespace hlokit {

// Converts between one field of an instruction's proto and the text of an attribute. `owner` is the
// message that has the field.
struct Codec {
  Spelling (*print)(const Message& owner, const Field& field);
  bool (*read)(Lexer& lexer, Message& owner, const Field& field);
};

namespace codecs {

// For any field of a fitting type.
extern const Codec kPlain;         // See PrintField.
extern const Codec kWord;          // A string without quotes.
extern const Codec kLowerEnum;     // ALG_DOT_F32_F32_F32 as dot_f32_f32_f32.
extern const Codec kOnlyElement;   // A repeated integer that has one element.
extern const Codec kJsonOrString;  // See PrintJsonOrString.

// Each for the field that it is named after.
extern const Codec kAliasing, kDeviceList, kDimLabels, kDomain, kFrontendAttributes, kIotaGroups,
    kListedGroups, kLiteral, kMeshGroups, kMetadata, kOperandLayouts, kOperandPrecision,
    kOutfeedShape, kPadding, kParameterReplication, kResultAccuracy, kSharding, kSlice,
    kSourceTargetPairs, kStatistics, kWindow;

}  // namespace codecs
}  // namespace hlokit

#endif  // HLOKIT_HLO_PROTO_CODECS_H_
