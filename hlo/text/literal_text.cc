#include "hlo/text/literal_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <system_error>

#include "absl/strings/charconv.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "hlo/ir/float_format.h"
#include "hlo/text/shape_text.h"

namespace hlokit {
namespace {

using enum ElementType;

// Complex numbers are read and written as twice as many floats, which keeps NaN payloads.
Shape ComponentsShape(const Shape& shape) {
  return Shape::Array(ComponentType(shape.type()), Dims{2 * shape.element_count()});
}

uint64_t MantissaMask(ElementType type) {
  return (uint64_t{1} << FormatOf(type).mantissa_bits) - 1;
}

bool HasNanPayloads(ElementType type) {
  return FormatOf(type).specials == FloatFormat::Specials::kIeee;
}

template <typename Integer>
bool ParseWhole(std::string_view text, Integer& value, int base = 10) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  return error == std::errc() && end == text.data() + text.size();
}

// Empty if `text` is no number, or overflows.
std::optional<uint64_t> FloatBits(ElementType type, std::string_view text) {
  // XLA reads this as the integer 0, and its results are the ones to match.
  if (text == "-0") text = "0";
  double value = 0;
  const auto [end, error] = absl::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return std::nullopt;
  if (error == std::errc::result_out_of_range && std::abs(value) > 1) return std::nullopt;
  const uint64_t bits = EncodeFloat(type, value);
  if (std::isfinite(value) && std::abs(value) > 1 && !std::isfinite(DecodeFloat(type, bits))) {
    return std::nullopt;
  }
  return bits;
}

// Empty if `text` is no integer, or does not fit.
std::optional<uint64_t> IntegerBits(ElementType type, std::string_view text) {
  if (type == kPred && (text == "true" || text == "false")) return text == "true" ? 1 : 0;
  const int unused = 64 - (type == kPred ? 1 : BitWidth(type));
  if (uint64_t value = 0; !IsSignedInteger(type) && ParseWhole(text, value)) {
    return value << unused >> unused == value ? std::optional(value) : std::nullopt;
  }
  int64_t value = 0;
  if (!ParseWhole(text, value) || !(IsSignedInteger(type) || type == kU64)) return std::nullopt;
  return value << unused >> unused == value ? std::optional<uint64_t>(value) : std::nullopt;
}

bool ReadNanPayload(Lexer& lexer, ElementType type, uint64_t& bits) {
  const size_t start = lexer.Mark();
  std::string_view text = lexer.Numeral();
  uint64_t payload = 0;
  if (!absl::ConsumePrefix(&text, "0x") || !ParseWhole(text, payload, 16) || payload == 0 ||
      payload > MantissaMask(type)) {
    return lexer.Fail(start, absl::StrCat("this is no NaN payload of ", ElementTypeName(type)));
  }
  if (HasNanPayloads(type)) bits = (bits & ~MantissaMask(type)) | payload;
  return lexer.Expect(')');
}

bool ReadNumber(Lexer& lexer, Literal& literal, int64_t i) {
  const ElementType type = literal.type();
  const size_t start = lexer.Mark();
  const std::string_view text = lexer.Numeral();
  if (text.empty()) return lexer.FailExpecting("a number");
  std::optional<uint64_t> bits = IsFloat(type) ? FloatBits(type, text) : IntegerBits(type, text);
  if (!bits) {
    return lexer.Fail(start,
                      absl::StrCat("'", text, "' is not a value of type ", ElementTypeName(type)));
  }
  if (text.ends_with("nan") && lexer.Try('(') && !ReadNanPayload(lexer, type, *bits)) return false;
  literal.SetBits(i, *bits);
  return true;
}

// Reads the dimensions of `shape` from `dimension` on into `numbers`, starting at `next`.
bool ReadElements(Lexer& lexer, const Shape& shape, int dimension, Literal& numbers,
                  int64_t& next) {
  if (dimension == shape.rank()) {
    if (!IsComplex(shape.type())) return ReadNumber(lexer, numbers, next++);
    next += 2;
    return lexer.Expect('(') && ReadNumber(lexer, numbers, next - 2) && lexer.Expect(',') &&
           ReadNumber(lexer, numbers, next - 1) && lexer.Expect(')');
  }
  const size_t start = lexer.Mark();
  if (!lexer.Expect('{')) return false;
  int64_t count = 0;
  for (; count < shape.dim(dimension) && lexer.Peek() != '}'; ++count) {
    if (!ReadElements(lexer, shape, dimension + 1, numbers, next)) return false;
    lexer.Try(',');
  }
  if (count == shape.dim(dimension) && (lexer.Peek() == '}' || lexer.AtEnd())) {
    return lexer.Expect('}');
  }
  return lexer.Fail(
      start, absl::StrCat("the constant needs ", shape.dim(dimension), " elements in dimension ",
                          dimension, " of ", shape.ToStringWithoutLayout(), ", found ",
                          count < shape.dim(dimension) ? absl::StrCat(count) : "more"));
}

bool TryElided(Lexer& lexer) {
  const size_t start = lexer.Mark();
  if (lexer.Try('{') && lexer.Try("...") && lexer.Try('}')) return true;
  lexer.Rewind(start);
  return false;
}

constexpr int64_t kMaxZeroBytes = 1 << 28;

// XLA puts a lone number into the first element, and zeros into the rest. Only 0 can be meant so.
bool ReadZeros(Lexer& lexer, const Shape& shape, std::optional<Literal>& literal) {
  const size_t start = lexer.Mark();
  double number = 1;
  if (!absl::SimpleAtod(lexer.Numeral(), &number) || number != 0 || std::signbit(number)) {
    return lexer.Fail(start, absl::StrCat("a constant of shape ", shape.ToStringWithoutLayout(),
                                          " needs all its elements in braces, or else a lone 0"));
  }
  if (shape.byte_size() > kMaxZeroBytes)
    return lexer.Fail(start, "a lone 0 stands for at most 256 MiB; use a broadcast");
  literal.emplace(shape);
  return true;
}

bool ReadArray(Lexer& lexer, const Shape& shape, std::optional<Literal>& literal) {
  if (TryElided(lexer)) return true;
  const bool lacks_braces = shape.rank() > 0 && lexer.Peek() != '{' && !lexer.AtEnd();
  if (lacks_braces && shape.element_count() != 1) return ReadZeros(lexer, shape, literal);
  const Shape written = lacks_braces ? Shape::Scalar(shape.type()) : shape;
  if (shape.element_count() > static_cast<int64_t>(lexer.remaining())) {
    return lexer.Fail(lexer.Mark(), absl::StrCat("the file ends before the ", shape.element_count(),
                                                 " elements of this constant: is it truncated?"));
  }
  literal.emplace(shape);
  int64_t next = 0;
  if (!IsComplex(shape.type())) return ReadElements(lexer, written, 0, *literal, next);
  Literal components(ComponentsShape(shape));
  if (!ReadElements(lexer, written, 0, components, next)) return false;
  std::ranges::copy(components.bytes(), literal->bytes().begin());
  return true;
}

void AppendNan(std::string& out, ElementType type, uint64_t bits) {
  const uint64_t payload = bits & MantissaMask(type);
  const bool only_nan = FormatOf(type).specials == FloatFormat::Specials::kNanNegativeZero;
  out += std::signbit(DecodeFloat(type, bits)) && !only_nan ? "-nan" : "nan";
  if (HasNanPayloads(type) && payload != MantissaMask(type) / 2 + 1) {
    absl::StrAppend(&out, "(0x", absl::Hex(payload), ")");
  }
}

void AppendFloat(std::string& out, ElementType type, uint64_t bits) {
  const double value = DecodeFloat(type, bits);
  if (std::isnan(value)) return AppendNan(out, type, bits);
  if (value == 0 && std::signbit(value)) return absl::StrAppend(&out, "-0.0");
  char buffer[32];
  const auto format = [&buffer](auto... arguments) {
    return std::string_view(buffer,
                            std::to_chars(std::begin(buffer), std::end(buffer), arguments...).ptr);
  };
  // A long run of digits would be read as an integer, and overflow.
  if (type == kF64) {
    out += std::abs(value) < 1e15 ? format(value) : format(value, std::chars_format::scientific);
    return;
  }
  // The fewest digits, from XLA's choice on, that survive being read as a double and rounded again.
  std::string_view text;
  int digits = type == kF32 ? 6 : (type == kF16 ? 5 : 4);
  do {
    text = format(value, std::chars_format::general, digits++);
  } while (FloatBits(type, text) != bits);
  out += text;
}

void AppendNumber(std::string& out, const Literal& literal, int64_t i) {
  if (IsFloat(literal.type())) return AppendFloat(out, literal.type(), literal.GetBits(i));
  if (literal.type() == kPred) {
    out += literal.GetBits(i) != 0 ? "true" : "false";
  } else if (IsSignedInteger(literal.type())) {
    absl::StrAppend(&out, literal.GetInteger(i));
  } else {
    absl::StrAppend(&out, literal.GetBits(i));
  }
}

void AppendElements(std::string& out, const Shape& shape, int dimension, const Literal& numbers,
                    int64_t& next) {
  if (dimension == shape.rank()) {
    if (!IsComplex(shape.type())) return AppendNumber(out, numbers, next++);
    AppendNumber(out += '(', numbers, next++);
    AppendNumber(out += ", ", numbers, next++);
    out += ')';
    return;
  }
  out += '{';
  for (int64_t i = 0; i < shape.dim(dimension); ++i) {
    if (i > 0) out += ", ";
    AppendElements(out, shape, dimension + 1, numbers, next);
  }
  out += '}';
}

void AppendArray(std::string& out, const Literal& literal) {
  int64_t next = 0;
  if (!IsComplex(literal.type())) return AppendElements(out, literal.shape(), 0, literal, next);
  Literal components(ComponentsShape(literal.shape()));
  std::ranges::copy(literal.bytes(), components.bytes().begin());
  AppendElements(out, literal.shape(), 0, components, next);
}

// Whether it is better written as a lone 0, which XLA reads in no time.
bool IsManyZeros(const Literal& array) {
  constexpr int64_t kMany = 1 << 20;
  const ElementType type = array.type();
  return array.size() > kMany && array.shape().byte_size() <= kMaxZeroBytes &&
         (IsInteger(type) || IsFloat(type)) && BitWidth(type) > 8 &&
         std::ranges::all_of(array.bytes(), [](std::byte byte) { return byte == std::byte{0}; });
}

void AppendLeaves(std::string& out, const Shape& shape, const Constant& constant, int& leaf) {
  if (shape.is_tuple()) {
    out += '(';
    for (size_t i = 0; i < shape.elements().size(); ++i) {
      if (i > 0) out += ", ";
      AppendLeaves(out, shape.elements()[i], constant, leaf);
    }
    out += ')';
  } else if (const Literal* literal = constant.given(leaf++); literal == nullptr) {
    out += "{...}";
  } else if (shape.is_array()) {
    AppendArray(out, *literal);
  } else {
    out += "token";
  }
}

}  // namespace

bool ReadLiteral(Lexer& lexer, const Shape& shape, std::vector<std::optional<Literal>>& leaves) {
  // Old dumps repeat an array's shape before its value.
  if (Shape repeated;
      lexer.Peek() != '(' && AtShape(lexer) && !ReadShape(lexer, repeated, /*value_follows=*/true))
    return false;
  if (shape.is_array()) return ReadArray(lexer, shape, leaves.emplace_back());
  if (!shape.is_tuple()) {
    leaves.emplace_back(Literal(shape));
    return lexer.Expect("token");
  }
  if (TryElided(lexer)) {
    leaves.resize(leaves.size() + shape.leaf_count());
    return true;
  }
  if (!lexer.Expect('(')) return false;
  for (size_t i = 0; i < shape.elements().size(); ++i) {
    if ((i > 0 && !lexer.Expect(',')) || !ReadLiteral(lexer, shape.elements()[i], leaves)) {
      return false;
    }
  }
  return lexer.Expect(')');
}

void AppendConstant(std::string& out, const Shape& shape, const Constant& constant) {
  if (shape.is_array() && constant.given(0) != nullptr && IsManyZeros(*constant.given(0))) {
    out += '0';
    return;
  }
  int leaf = 0;
  AppendLeaves(out, shape, constant, leaf);
}

}  // namespace hlokit
