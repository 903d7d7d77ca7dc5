#include "hlo/input/plain_text.h"

#include <iconv.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace hlokit {
namespace {

constexpr char32_t kByteOrderMark = 0xFEFF;
constexpr char kEscape = '\x1b';

struct WideEncoding {
  const char* name;
  size_t width;
  bool is_big_endian;

  char32_t UnitAt(std::string_view bytes, size_t index) const {
    char32_t unit = 0;
    for (size_t i = 0; i < width; ++i) {
      const size_t next = is_big_endian ? i : width - 1 - i;
      unit = unit << 8 | static_cast<uint8_t>(bytes[index * width + next]);
    }
    return unit;
  }

  // By the mark, or else by a start in ASCII.
  bool Fits(std::string_view bytes) const {
    constexpr size_t kSampleUnits = 8;
    if (bytes.size() >= width && UnitAt(bytes, 0) == kByteOrderMark) return true;
    if (bytes.size() < kSampleUnits * width) return false;
    for (size_t i = 0; i < kSampleUnits; ++i) {
      if (UnitAt(bytes, i) < '\t' || UnitAt(bytes, i) > '~') return false;
    }
    return true;
  }
};

// The wider first: its little-endian mark starts with the narrower's.
constexpr WideEncoding kWideEncodings[] = {
    {"UTF-32LE", 4, false}, {"UTF-32BE", 4, true}, {"UTF-16LE", 2, false}, {"UTF-16BE", 2, true}};

// Leaves out what is no character.
std::string Decode(std::string_view bytes, WideEncoding encoding) {
  if (encoding.UnitAt(bytes, 0) == kByteOrderMark) bytes.remove_prefix(encoding.width);
  std::string text(bytes.size() * 3 / 2, '\0');
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv_t converter = iconv_open("UTF-8//IGNORE", encoding.name);
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  text.resize(text.size() - out_left);
  return text;
}

struct OddSpace {
  std::string_view odd;
  std::string_view plain;
};

// The last is the non-breaking space of Windows-1252.
constexpr OddSpace kOddSpaces[] = {
    {"\u00A0", " "}, {"\u2002", " "}, {"\u2003", " "}, {"\u2007", " "},
    {"\u2009", " "}, {"\u202F", " "}, {"\u3000", " "}, {"\u200B", ""},
    {"\u200E", ""},  {"\u2060", ""},  {"\uFEFF", ""},  {"\xA0", " "},
};

const OddSpace* OddSpaceAt(std::string_view text) {
  const auto* found = std::ranges::find_if(
      kOddSpaces, [text](const OddSpace& space) { return text.starts_with(space.odd); });
  return found != std::end(kOddSpaces) ? found : nullptr;
}

// Of a colour, such as `ESC[1;31m`. 0 if there is none.
size_t ColourLength(std::string_view text) {
  if (!text.starts_with("\x1b[")) return 0;
  const size_t end = text.find_first_not_of("0123456789;", 2);
  return end < text.size() && absl::ascii_isalpha(text[end]) ? end + 1 : 0;
}

// Of an escape in a string, a character of UTF-8, or else a byte.
size_t CharacterLength(std::string_view text) {
  if (text.starts_with("\\\"") || text.starts_with("\\\\")) return 2;
  const size_t most = std::min<size_t>(std::countl_one(static_cast<uint8_t>(text[0])), text.size());
  size_t length = 1;
  while (length < most && (text[length] & 0xC0) == 0x80) ++length;
  return length;
}

// Without an early exit, this is vectorized.
bool IsPlainAscii(std::string_view text) {
  uint8_t odd = 0;
  for (const char c : text) odd |= (c & 0x80) | (c == '\r' ? 1 : 0) | (c == kEscape ? 1 : 0);
  return odd == 0;
}

}  // namespace

std::optional<std::string> ToPlainUtf8(std::string_view bytes) {
  if (constexpr std::string_view kMark = "\uFEFF"; bytes.starts_with(kMark)) {
    return std::string(bytes.substr(kMark.size()));
  }
  for (const WideEncoding encoding : kWideEncodings) {
    if (encoding.Fits(bytes)) return Decode(bytes, encoding);
  }
  return std::nullopt;
}

std::optional<std::string> ToPlainSpacing(std::string_view text) {
  if (IsPlainAscii(text)) return std::nullopt;
  const bool has_newlines = absl::StrContains(text, '\n');
  std::string plain;
  plain.reserve(text.size());
  bool in_string = false;
  bool spaces_are_odd = false;
  while (!text.empty()) {
    const char c = text.front();
    const OddSpace* space = absl::ascii_isascii(c) ? nullptr : OddSpaceAt(text);
    size_t length = CharacterLength(text);
    if (space != nullptr && (spaces_are_odd || !in_string)) {
      spaces_are_odd |= !space->plain.empty();
      plain += space->plain;
      length = space->odd.size();
    } else if (const size_t colour = ColourLength(text); colour > 0) {
      length = colour;
    } else if (c != '\r') {
      plain += text.substr(0, length);
    } else if (!has_newlines) {
      plain += '\n';
    } else if (!text.starts_with("\r\n") && !text.starts_with("\r\r")) {
      plain += ' ';
    }
    in_string = c != '\n' && c != '\r' && in_string != (c == '"');
    text.remove_prefix(length);
  }
  return plain;
}

}  // namespace hlokit
