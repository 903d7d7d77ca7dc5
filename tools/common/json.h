#ifndef HLOKIT_TOOLS_COMMON_JSON_H_
#define HLOKIT_TOOLS_COMMON_JSON_H_

// All reports are written through LLVM's JSON stream and these functions, so they agree on what to
// do with broken UTF-8 and with infinities, neither of which JSON can hold.

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/raw_ostream.h"

namespace hlokit {

using Json = llvm::json::OStream;

inline std::string ValidUtf8(std::string_view text) {
  return llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text);
}

inline void WriteText(Json& json, std::string_view key, std::string_view text) {
  json.attribute(key, ValidUtf8(text));
}

inline void WriteTexts(Json& json, std::string_view key, std::span<const std::string> texts) {
  json.attributeArray(key, [&] {
    for (const std::string& text : texts) json.value(ValidUtf8(text));
  });
}

inline void WriteNumber(Json& json, std::string_view key, double number) {
  constexpr double kMost = std::numeric_limits<double>::max();
  json.attribute(key, std::isnan(number) ? kMost : std::clamp(number, -kMost, kMost));
}

template <typename Items, typename WriteFields>
void WriteObjects(Json& json, std::string_view key, const Items& items, WriteFields write_fields) {
  json.attributeArray(key, [&] {
    for (const auto& item : items) json.object([&] { write_fields(json, item); });
  });
}

// The text of one object, with `indent` spaces for each level, or on one line if that is 0.
inline std::string JsonObject(absl::FunctionRef<void(Json&)> write_fields, unsigned indent = 1) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  Json json(stream, indent);
  json.object([&] { write_fields(json); });
  return text + "\n";
}

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_COMMON_JSON_H_
