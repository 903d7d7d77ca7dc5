#include "hlo/text/lexer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

constexpr size_t kNone = std::string_view::npos;

class CharacterSet {
 public:
  constexpr explicit CharacterSet(std::string_view members) {
    for (const char c : members) members_[static_cast<unsigned char>(c)] = true;
  }
  constexpr bool contains(char c) const { return members_[static_cast<unsigned char>(c)]; }

 private:
  std::array<bool, 256> members_ = {};
};

constexpr CharacterSet kWordCharacters(
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-");
constexpr CharacterSet kSpaces(" \t\n\r\f\v");
constexpr CharacterSet kStructure("()[]{}\"/");

// '\0' if `c` opens nothing.
char PartnerOf(char c) {
  if (c == '(') return ')';
  if (c == '[') return ']';
  return c == '{' ? '}' : '\0';
}

}  // namespace

// All that is not ASCII counts as a letter.
bool IsWordStart(char c) { return absl::ascii_isalpha(c) || c == '_' || !absl::ascii_isascii(c); }

bool IsWordCharacter(char c) { return kWordCharacters.contains(c) || !absl::ascii_isascii(c); }

void Lexer::SkipTrivia() {
  while (true) {
    while (kSpaces.contains(At(position_))) ++position_;
    if (At(position_) != '/') return;
    if (At(position_ + 1) == '/') {
      position_ = std::min(text_.find('\n', position_), text_.size());
    } else if (At(position_ + 1) == '*') {
      const size_t end = text_.find("*/", position_ + 2);
      if (end == kNone) return;
      position_ = end + 2;
    } else {
      return;
    }
  }
}

void Lexer::Rewind(size_t mark) {
  position_ = mark;
  status_ = absl::OkStatus();
}

bool Lexer::Try(std::string_view text) {
  if (!text_.substr(Mark()).starts_with(text)) return false;
  position_ += text.size();
  return true;
}

bool Lexer::TryWord(std::string_view word) {
  return !IsWordCharacter(At(Mark() + word.size())) && Try(word);
}

bool Lexer::Expect(std::string_view text) {
  return Try(text) || FailExpecting(absl::StrCat("'", text, "'"));
}

std::string_view Lexer::Word() {
  const size_t start = Mark();
  if (!IsWordStart(At(start))) return {};
  size_t end = start + 1;
  while (IsWordCharacter(At(end))) ++end;
  position_ = end;
  return TextFrom(start);
}

bool Lexer::Name(std::string_view& name) {
  Try('%');
  name = Word();
  return !name.empty() || FailExpecting("a name");
}

std::string_view Lexer::Numeral() {
  const size_t start = Mark();
  while (IsWordCharacter(At(position_)) || At(position_) == '+') ++position_;
  return TextFrom(start);
}

bool Lexer::Integer(int64_t& value) {
  const char* start = text_.data() + Mark();
  const auto [end, error] = std::from_chars(start, text_.data() + text_.size(), value);
  if (error == std::errc::result_out_of_range) {
    return Fail(position_, "the integer overflows 64 bits");
  }
  if (error != std::errc()) return FailExpecting("an integer");
  position_ += end - start;
  return true;
}

bool Lexer::Integers(Dims& values) {
  if (Peek() != '-' && !absl::ascii_isdigit(Peek())) return true;
  do {
    if (!Integer(values.emplace_back())) return false;
  } while (Try(','));
  return true;
}

bool Lexer::BracedIntegers(Dims& values) { return Expect('{') && Integers(values) && Expect('}'); }

bool Lexer::SkipString() {
  for (size_t quote = text_.find('"', position_ + 1); quote != kNone;
       quote = text_.find('"', quote + 1)) {
    size_t backslashes = 0;
    while (text_[quote - 1 - backslashes] == '\\') ++backslashes;
    if (backslashes % 2 == 0) {
      position_ = quote + 1;
      return true;
    }
  }
  return Fail(position_, "this string is never closed before the end of the file");
}

bool Lexer::String(std::string& value) {
  const size_t start = Mark();
  if (At(start) != '"') return FailExpecting("a string");
  if (!SkipString()) return false;
  return absl::CUnescape(text_.substr(start + 1, position_ - start - 2), &value) ||
         Fail(start, "this string has an invalid escape");
}

bool Lexer::SkipBracketed() {
  std::string awaited;
  do {
    size_t next = position_;
    while (next < text_.size() && !kStructure.contains(text_[next])) ++next;
    position_ = next;
    const char c = At(position_);
    if (c == '"') {
      if (!SkipString()) return false;
    } else if (c == '/') {
      if (Mark() == next) ++position_;
    } else if (PartnerOf(c) != '\0') {
      awaited.push_back(PartnerOf(c));
      ++position_;
    } else {
      if (!Expect(awaited.back())) return false;
      awaited.pop_back();
    }
  } while (!awaited.empty());
  return true;
}

bool Lexer::Bracketed(std::string_view& text) {
  const size_t start = Mark();
  if (PartnerOf(At(start)) == '\0') return FailExpecting("an opening bracket");
  if (!SkipBracketed()) return false;
  text = TextFrom(start);
  return true;
}

// Two of XLA's values have gaps outside brackets: a literal, `f32[2] {1, 2}` or `s32[] 7`, and a
// mesh, `mesh['x'=2], device_ids=(1,0) {'x'}`.
bool Lexer::ValueContinuesAfterGap(size_t start) {
  const std::string_view value = TextFrom(start);
  const std::string_view rest = text_.substr(position_);
  if (value.starts_with("mesh[") && rest.starts_with(", device_ids=")) {
    position_ += 2;
    return true;
  }
  if (rest.size() < 2 || rest[0] != ' ' || value.empty()) return false;
  const bool continues = value.ends_with("[]")
                             ? IsWordCharacter(rest[1]) || rest[1] == '('
                             : kStructure.contains(value.back()) && rest[1] == '{';
  if (continues) ++position_;
  return continues;
}

bool Lexer::Value(std::string_view& text) {
  const size_t start = Mark();
  while (position_ < text_.size()) {
    const char c = text_[position_];
    if (c == '"') {
      if (!SkipString()) return false;
    } else if (PartnerOf(c) != '\0') {
      if (!SkipBracketed()) return false;
    } else if (c == ',' || kSpaces.contains(c)) {
      if (!ValueContinuesAfterGap(start)) break;
    } else if (kStructure.contains(c)) {
      break;
    } else {
      ++position_;
    }
  }
  text = TextFrom(start);
  return !text.empty() || FailExpecting("a value");
}

Location Lexer::LocationOf(size_t offset) {
  if (offset < line_start_) {
    line_ -=
        static_cast<int32_t>(std::ranges::count(text_.substr(offset, line_start_ - offset), '\n'));
    line_start_ = text_.substr(0, offset).rfind('\n') + 1;  // kNone + 1 is 0.
    counted_to_ = offset;
  }
  const std::string_view before = text_.substr(0, offset);
  for (size_t end = before.find('\n', counted_to_); end != kNone;
       end = before.find('\n', end + 1)) {
    ++line_;
    line_start_ = end + 1;
  }
  counted_to_ = std::max(counted_to_, offset);
  return {line_, static_cast<int32_t>(offset - line_start_ + 1)};
}

bool Lexer::Fail(Location location, std::string_view message) {
  status_.Update(Invalid(file_, ":", location.line, ":", location.column, ": ", message));
  return false;
}

bool Lexer::Fail(size_t offset, std::string_view message) {
  return Fail(LocationOf(offset), message);
}

bool Lexer::FailExpecting(std::string_view expected) {
  const size_t start = Mark();
  if (AtEnd()) {
    return Fail(
        text_.find_last_not_of(" \t\r\n") + 1,
        absl::StrCat("expected ", expected, ", found the end of the file: is it truncated?"));
  }
  constexpr size_t kLongestQuote = 40;
  const std::string_view word = Numeral();
  position_ = start;
  const std::string_view found =
      text_.substr(start, std::clamp<size_t>(word.size(), 1, kLongestQuote));
  return Fail(start, absl::StrCat("expected ", expected, ", found '",
                                  absl::Utf8SafeCHexEscape(found), "'"));
}

}  // namespace hlokit
