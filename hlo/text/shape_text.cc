#include "hlo/text/shape_text.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "hlo/ir/verifier.h"

namespace hlokit {
namespace {

bool ReadSmallArgument(Lexer& lexer, int& value) {
  const size_t start = lexer.Mark();
  int64_t wide = 0;
  if (!lexer.Expect('(') || !lexer.Integer(wide) || !lexer.Expect(')')) return false;
  value = static_cast<int>(wide);
  return (wide >= 0 && wide <= std::numeric_limits<int>::max()) ||
         lexer.Fail(start, "this layout value is out of range");
}

// What follows the colon: `T(8,128)(2,1)E(4)S(1)`.
bool ReadLayoutItems(Lexer& lexer, Layout& layout) {
  while (lexer.Peek() != '}') {
    const size_t start = lexer.Mark();
    const std::string_view tag =
        lexer.Try('#') || lexer.Try('*') ? lexer.TextFrom(start) : lexer.Word();
    if (tag == "E" || tag == "S") {
      if (!ReadSmallArgument(lexer, tag == "E" ? layout.element_bits : layout.memory_space)) {
        return false;
      }
      continue;
    }
    if (lexer.Peek() != '(') return lexer.FailExpecting("a layout item or '}'");
    std::string_view arguments;
    if (!lexer.Bracketed(arguments)) return false;
    absl::StrAppend(&layout.other, tag, arguments);
  }
  return true;
}

// A brace after a shape may also open a computation's body or a literal.
bool AtLayout(Lexer& lexer, bool value_follows) {
  if (value_follows && lexer.PeekAdjacent() != '{') return false;
  const size_t start = lexer.Mark();
  if (!lexer.Try('{')) return false;
  const char first = lexer.Peek();
  lexer.Rewind(start);
  return absl::ascii_isdigit(first) || first == ':' || first == '}' || first == '-';
}

bool ReadArrayShape(Lexer& lexer, ElementType type, bool value_follows, Shape& shape) {
  Dims dims;
  absl::InlinedVector<std::pair<int, bool>, 2> dynamic;
  const auto read_dimension = [&] {
    const int i = static_cast<int>(dims.size());
    if (i == kMaxRank) {
      return lexer.Fail(lexer.Mark(),
                        absl::StrCat("a shape has more than ", kMaxRank, " dimensions"));
    }
    dims.push_back(0);
    const bool unbounded = lexer.Try('?');
    if (unbounded || (lexer.Peek() == '<' && lexer.Try("<="))) dynamic.emplace_back(i, unbounded);
    return unbounded || lexer.Integer(dims.back());
  };
  if (!lexer.Expect('[') || !lexer.ListUntil(']', read_dimension)) return false;

  // Dumps of 2021 write this for a layout that is not yet chosen.
  if (lexer.PeekAdjacent() == 'i') lexer.Try("invalid{}");
  Layout layout;
  if (AtLayout(lexer, value_follows)) {
    if (!lexer.Expect('{') || !lexer.Integers(layout.minor_to_major)) return false;
    if (lexer.Try(':') && !ReadLayoutItems(lexer, layout)) return false;
    if (!lexer.Expect('}')) return false;
  } else {
    layout = Layout::RowMajor(static_cast<int>(dims.size()));
  }
  shape = Shape::Array(type, dims, std::move(layout));
  for (const auto& [i, unbounded] : dynamic) shape.MarkDynamic(i, unbounded);
  return true;
}

bool ReadNestedShape(Lexer& lexer, int depth, bool value_follows, Shape& shape) {
  const size_t start = lexer.Mark();
  if (lexer.Try('(')) {
    if (depth == kMaxTupleDepth) {
      return lexer.Fail(start, absl::StrCat("tuples nest more than ", kMaxTupleDepth, " deep"));
    }
    std::vector<Shape> elements;
    if (!lexer.ListUntil(
            ')', [&] { return ReadNestedShape(lexer, depth + 1, false, elements.emplace_back()); }))
      return false;
    shape = Shape::Tuple(std::move(elements));
    return true;
  }
  const std::string_view name = lexer.Word();
  if (name.empty()) return lexer.FailExpecting("a shape");
  if (std::string_view contents; name == "b") {  // A mutable buffer: b(f32[8]).
    if (!lexer.Bracketed(contents)) return false;
    shape = Shape::Opaque(absl::StrCat(name, contents));
    return true;
  }
  const std::optional<ElementType> type = ElementTypeNamed(name);
  if (!type || type == ElementType::kTuple) {
    return lexer.Fail(start, absl::StrCat("unknown element type '", name, "'"));
  }
  if (*type < ElementType::kTuple) return ReadArrayShape(lexer, *type, value_follows, shape);
  shape = type == ElementType::kToken ? Shape::Token() : Shape::Opaque();
  return lexer.Expect('[') && lexer.Expect(']');
}

}  // namespace

bool AtShape(Lexer& lexer) {
  if (lexer.Peek() == '(') return true;
  const size_t start = lexer.Mark();
  const std::string_view word = lexer.Word();
  const char next = lexer.PeekAdjacent();
  lexer.Rewind(start);
  return !word.empty() && (next == '[' || (next == '(' && word == "b"));
}

bool ReadShape(Lexer& lexer, Shape& shape, bool value_follows) {
  const size_t start = lexer.Mark();
  if (!ReadNestedShape(lexer, 0, value_follows, shape)) return false;
  const absl::Status status = VerifyShape(shape);
  return status.ok() || lexer.Fail(start, status.message());
}

std::optional<EntryLayout> EntryLayout::Parse(std::string_view text) {
  Lexer lexer(text);
  EntryLayout layout;
  if (lexer.Expect('{') && lexer.Expect('(') &&
      lexer.ListUntil(')', [&] { return ReadShape(lexer, layout.parameters.emplace_back()); }) &&
      lexer.Expect("->") && ReadShape(lexer, layout.result) && lexer.Expect('}')) {
    return layout;
  }
  return std::nullopt;
}

std::string EntryLayout::ToString() const {
  return absl::StrCat("{", Shape::Tuple(parameters).ToString(), "->", result.ToString(), "}");
}

bool EntryLayout::Fits(const Computation& entry) const {
  return result.EqualsIgnoringLayout(entry.root()->shape()) &&
         std::ranges::equal(parameters, entry.parameters(), &Shape::EqualsIgnoringLayout, {},
                            &Instruction::shape);
}

}  // namespace hlokit
