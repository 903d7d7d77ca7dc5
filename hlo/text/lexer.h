#ifndef HLOKIT_HLO_TEXT_LEXER_H_
#define HLOKIT_HLO_TEXT_LEXER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/shape.h"

namespace hlokit {

// A cursor over HLO text. What a token is depends on where it stands (`1_1x2_2`, `b01f_01io`), so
// the parser asks for the kind that it expects. Every call first skips spaces and comments.
//
// Functions that can fail return false, having recorded an error; the first one is kept.
class Lexer {
 public:
  explicit Lexer(std::string_view text, std::string_view file = "") : text_(text), file_(file) {}

  // The offset of the next token.
  size_t Mark() {
    if (MayStartTrivia(At(position_))) SkipTrivia();
    return position_;
  }
  // Goes back to `mark` and forgets any error.
  void Rewind(size_t mark);
  std::string_view TextFrom(size_t mark) const { return text_.substr(mark, position_ - mark); }
  size_t remaining() const { return text_.size() - position_; }

  bool AtEnd() { return Mark() == text_.size(); }
  // '\0' at the end.
  char Peek() { return At(Mark()); }
  // The next character, even if it is a space.
  char PeekAdjacent() const { return At(position_); }

  bool Try(char c) {
    if (Peek() != c) return false;
    ++position_;
    return true;
  }
  bool Try(std::string_view text);
  // Unlike Try, does not match the start of a longer word.
  bool TryWord(std::string_view word);
  bool Expect(char c) { return Try(c) || FailExpecting(std::string{'\'', c, '\''}); }
  bool Expect(std::string_view text);

  // Letters, digits and `_.-`, from a letter or `_`. Empty if there are none.
  std::string_view Word();
  // A word, with or without `%`.
  bool Name(std::string_view& name);
  // The characters of a number in any form: `-1.5e+3`, `inf`, `true`. Empty if there are none.
  std::string_view Numeral();
  bool Integer(int64_t& value);
  // Appends `1,2,3`, or nothing.
  bool Integers(Dims& values);
  // `{1,2,3}`
  bool BracedIntegers(Dims& values);
  // Without its quotes and escapes.
  bool String(std::string& value);
  // From an opening bracket to its partner.
  bool Bracketed(std::string_view& text);
  // An attribute's value, whatever it is.
  bool Value(std::string_view& text);

  // Calls `item` for each member of a comma-separated list, then consumes `close`.
  template <typename Item>
  bool ListUntil(char close, Item item) {
    if (Try(close)) return true;
    do {
      if (!item()) return false;
    } while (Try(','));
    return Try(close) || FailExpecting(std::string("',' or '") + close + "'");
  }

  // Cost: the distance from the last offset asked about.
  Location LocationOf(size_t offset);
  // All return false.
  bool Fail(Location location, std::string_view message);
  bool Fail(size_t offset, std::string_view message);
  bool FailExpecting(std::string_view expected);
  const absl::Status& status() const { return status_; }

 private:
  static bool MayStartTrivia(char c) { return static_cast<unsigned char>(c) <= ' ' || c == '/'; }
  char At(size_t offset) const { return offset < text_.size() ? text_[offset] : '\0'; }
  void SkipTrivia();
  bool SkipString();
  bool SkipBracketed();
  bool ValueContinuesAfterGap(size_t start);

  std::string_view text_;
  std::string_view file_;
  size_t position_ = 0;
  absl::Status status_;
  // Where LocationOf left off.
  int32_t line_ = 1;
  size_t line_start_ = 0;
  size_t counted_to_ = 0;
};

bool IsWordStart(char c);
bool IsWordCharacter(char c);

}  // namespace hlokit

#endif  // HLOKIT_HLO_TEXT_LEXER_H_
