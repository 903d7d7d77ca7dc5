#include "xla_passes/library_calls/config.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/struct.pb.h"
#include "hlo/text/lexer.h"
#include "support/status_macros.h"

namespace hlokit::library {
namespace {

using google::protobuf::Struct;
using Settings = absl::flat_hash_map<std::string, std::string>;

std::string TextOf(const google::protobuf::Value& value) {
  if (value.has_bool_value()) return value.bool_value() ? "true" : "false";
  if (value.has_number_value()) return absl::StrFormat("%.17g", value.number_value());
  if (!value.has_list_value()) return value.string_value();
  return absl::StrJoin(value.list_value().values(), ",",
                       [](std::string* out, const auto& element) { *out += TextOf(element); });
}

// Protobuf's JSON also allows `alphaReal` for `alpha_real`.
std::string SnakeCase(std::string_view key) {
  std::string words;
  for (const char letter : key) {
    if (absl::ascii_isupper(letter)) words += '_';
    words += absl::ascii_tolower(letter);
  }
  return words;
}

// Protobuf bounds the depth of JSON, and so this recursion.
void AddFields(const Struct& object, Settings& settings) {
  for (const auto& [key, value] : object.fields()) {
    value.has_struct_value() ? AddFields(value.struct_value(), settings)
                             : void(settings[SnakeCase(key)] = TextOf(value));
  }
}

// `{lower = true, uplo = 76 : ui8}`
bool ReadDictionary(Lexer& lexer, Settings& settings) {
  return lexer.Try('{') && lexer.ListUntil('}', [&] {
    const std::string_view key = lexer.Word();
    std::string_view value;
    if (!lexer.Try('=') || !lexer.Value(value)) return false;
    settings[key] = value;
    return !lexer.Try(':') || !lexer.Word().empty();
  });
}

}  // namespace

absl::StatusOr<Config> Config::Of(const Instruction& call) {
  std::string text(call.text(Attr::kBackendConfig));
  if (std::string unquoted; Lexer(text).String(unquoted)) text = unquoted;
  Config config;
  if (Lexer lexer(text); text.empty() || ReadDictionary(lexer, config.values_)) return config;
  Struct object;
  if (!google::protobuf::json::JsonStringToMessage(text, &object).ok())
    return Invalid("its backend_config cannot be read");
  AddFields(object, config.values_);
  return config;
}

std::string_view Config::Word(std::string_view key) const {
  const auto found = values_.find(key);
  return found != values_.end() ? found->second : std::string_view();
}

double Config::Number(std::string_view key, double fallback) const {
  double number = 0;
  return absl::SimpleAtod(Word(key), &number) ? number : fallback;
}

Dims Config::List(std::string_view key) const {
  Dims list;
  Lexer(Word(key)).Integers(list);
  return list;
}

}  // namespace hlokit::library
