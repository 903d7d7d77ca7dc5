#ifndef HLOKIT_HLO_PROTO_FIELD_TEXT_H_
#define HLOKIT_HLO_PROTO_FIELD_TEXT_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "google/protobuf/message.h"
#include "hlo/proto/data.pb.h"
#include "hlo/text/lexer.h"

// Proto fields as HLO text spells them. A function that reads returns false if the text is not of
// its form; one that prints returns nothing if the value has no spelling.

namespace hlokit {

using Field = google::protobuf::FieldDescriptor;
using Message = google::protobuf::Message;
using Spelling = std::optional<std::string>;

// A number, a bool, a quoted string, an enum's name, or `{1,2}` for repeated 64-bit integers.
Spelling PrintField(const Message& owner, const Field& field);
bool ReadField(Lexer& lexer, Message& owner, const Field& field);

// `{op_name="add" source_line=3}`: any message with only such fields.
Spelling PrintRecord(const Message& record, bool with_defaults, std::string_view separator = " ");
bool ReadRecord(Lexer& lexer, Message& record);

// A JSON object as it is, and anything else quoted.
std::string PrintJsonOrString(std::string_view value);
bool ReadJsonOrString(Lexer& lexer, std::string& value);

// Whether HLO text can have `text` after an attribute's `=`.
bool IsOneValue(std::string_view text);

// `{key="value",other={"json":1}}`
std::string PrintFrontendAttributes(const pb::FrontendAttributes& attributes);
bool ReadFrontendAttributes(Lexer& lexer, pb::FrontendAttributes& attributes);

// `1,2,3`, between `open` and `close`.
template <typename Integers>
std::string PrintIntegers(std::string_view open, const Integers& values, std::string_view close) {
  return absl::StrCat(open, absl::StrJoin(values, ","), close);
}

template <typename Integers>
bool ReadIntegers(Lexer& lexer, std::string_view open, Integers* values, std::string_view close) {
  Dims read;
  if (!lexer.Try(open) || !lexer.Integers(read)) return false;
  values->Add(read.begin(), read.end());
  return lexer.Try(close);
}

// `{a,b}`, with `print(item)` for each.
template <typename Items, typename Print>
std::string PrintList(const Items& items, std::string_view separator, Print print) {
  const auto append = [&print](std::string* out, const auto& item) {
    absl::StrAppend(out, print(item));
  };
  return absl::StrCat("{", absl::StrJoin(items, separator, append), "}");
}

template <typename Read>
bool ReadList(Lexer& lexer, Read read) {
  return lexer.Try('{') && lexer.ListUntil('}', read);
}

// Reads an integer and passes it to `set`.
template <typename Set>
bool ReadInteger(Lexer& lexer, Set set) {
  int64_t value = 0;
  if (!lexer.Integer(value)) return false;
  set(value);
  return true;
}

}  // namespace hlokit

#endif  // HLOKIT_HLO_PROTO_FIELD_TEXT_H_
