#include "hlo/ir/alias_text.h"

#include <charconv>
#include <cstdint>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

namespace hlokit {
namespace {

bool Take(std::string_view& text, std::string_view expected) {
  text = absl::StripLeadingAsciiWhitespace(text);
  return absl::ConsumePrefix(&text, expected);
}

bool TakeInteger(std::string_view& text, int64_t& value) {
  text = absl::StripLeadingAsciiWhitespace(text);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

bool TakeIndex(std::string_view& text, Dims& index) {
  if (!Take(text, "{")) return false;
  if (Take(text, "}")) return true;
  do {
    if (!TakeInteger(text, index.emplace_back())) return false;
  } while (Take(text, ","));
  return Take(text, "}");
}

bool TakeAlias(std::string_view& text, InputOutputAlias& alias) {
  if (!(TakeIndex(text, alias.output_index) && Take(text, ":") && Take(text, "(") &&
        TakeInteger(text, alias.parameter_number) && Take(text, ",") &&
        TakeIndex(text, alias.parameter_index))) {
    return false;
  }
  if (Take(text, ",")) {
    alias.must_alias = Take(text, "must-alias");
    if (!alias.must_alias && !Take(text, "may-alias")) return false;
  }
  return Take(text, ")");
}

}  // namespace

std::optional<std::vector<InputOutputAlias>> ParseAliases(std::string_view text) {
  std::vector<InputOutputAlias> aliases;
  if (text.empty()) return aliases;
  if (!Take(text, "{")) return std::nullopt;
  while (!Take(text, "}")) {
    if (!TakeAlias(text, aliases.emplace_back())) return std::nullopt;
    Take(text, ",");
  }
  return aliases;
}

std::string PrintAliases(std::span<const InputOutputAlias> aliases) {
  if (aliases.empty()) return "";
  const auto append = [](std::string* out, const InputOutputAlias& alias) {
    absl::StrAppend(out, "{", absl::StrJoin(alias.output_index, ","), "}: (",
                    alias.parameter_number, ", {", absl::StrJoin(alias.parameter_index, ","), "}, ",
                    alias.must_alias ? "must-alias)" : "may-alias)");
  };
  return absl::StrCat("{ ", absl::StrJoin(aliases, ", ", append), " }");
}

}  // namespace hlokit
