#include "hlo/text/log_prefixes.h"

#include <algorithm>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "hlo/text/lexer.h"

namespace hlokit {
namespace {

constexpr size_t kLongestPrefix = 256;

void BlankPrefixes(std::string& text, size_t start,
                   absl::FunctionRef<size_t(std::string_view line)> length_of_prefix) {
  for (const std::string_view line : absl::StrSplit(std::string_view(text).substr(start), '\n')) {
    std::fill_n(text.data() + start, length_of_prefix(line), ' ');
    start += line.size() + 1;
  }
}

// How much of each starts alike, if any number stands for any other and spaces do not count.
struct Likeness {
  size_t of_model = 0;
  size_t of_line = 0;
};

Likeness Compare(std::string_view model, std::string_view line) {
  const auto skip = [](std::string_view text, size_t at, std::string_view characters) {
    return std::min(text.find_first_not_of(characters, at), text.size());
  };
  constexpr std::string_view kDigits = "0123456789";
  for (Likeness alike;;) {
    const size_t i = skip(model, alike.of_model, " \t"), j = skip(line, alike.of_line, " \t");
    if (i == model.size() || j == line.size()) return alike;
    if (absl::ascii_isdigit(model[i]) && absl::ascii_isdigit(line[j])) {
      alike = {skip(model, i, kDigits), skip(line, j, kDigits)};
    } else if (model[i] == line[j]) {
      alike = {i + 1, j + 1};
    } else {
      return alike;
    }
  }
}

// 0 unless the line starts with all of the model.
size_t MatchedLength(std::string_view model, std::string_view line) {
  const Likeness alike = Compare(model, line);
  return alike.of_model == model.size() ? alike.of_line : 0;
}

}  // namespace

void BlankXlaLogPrefixes(std::string& text) {
  BlankPrefixes(text, 0, [](std::string_view line) -> size_t {
    const bool has_prefix = !line.empty() && (MatchedLength("0 0:0:0.0 0", line.substr(1)) > 0 ||
                                              MatchedLength("0-0-0 0:0:0.0:", line) > 0);
    return has_prefix ? line.find(']') + 1 : 0;  // npos + 1 is 0.
  });
}

void BlankPrefixesLikeThatOf(size_t header, std::string& text) {
  const size_t line_start = text.rfind('\n', header) + 1;
  const std::string prefix = text.substr(line_start, std::min(header - line_start, kLongestPrefix));
  const size_t below = std::min(text.find('\n', header), text.size());
  const std::string_view next =
      absl::StripLeadingAsciiWhitespace(std::string_view(text).substr(below));
  Likeness alike = Compare(prefix, next);
  // `Error:` and `ENTRY` share no prefix.
  const bool ends_in_word = alike.of_line < next.size() && IsWordCharacter(next[alike.of_line]);
  while (ends_in_word && alike.of_model > 0 && IsWordCharacter(prefix[alike.of_model - 1])) {
    --alike.of_model;
  }
  const std::string_view model =
      absl::StripTrailingAsciiWhitespace(std::string_view(prefix).substr(0, alike.of_model));
  BlankPrefixes(text, below, [model](std::string_view line) { return MatchedLength(model, line); });
}

}  // namespace hlokit
