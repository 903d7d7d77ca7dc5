#include "hlo/data/npy.h"

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <optional>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/instruction.h"
#include "support/files.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

bool IsStoredAsBits(ElementType type) {
  return IsFloat(type) && type != ElementType::kF16 && BitWidth(type) < 32;
}

// NumPy's name for the type, without a byte order: "f4".
std::string TypeCode(ElementType type) {
  std::string_view kind = "u";
  if (type == ElementType::kPred) kind = "b";
  if (IsSignedInteger(type)) kind = "i";
  if (IsFloat(type) && !IsStoredAsBits(type)) kind = "f";
  if (IsComplex(type)) kind = "c";
  return absl::StrCat(kind, ByteWidth(type));
}

std::string PythonTuple(const Dims& dims) {
  return absl::StrCat("(", absl::StrJoin(dims, ", "), dims.size() == 1 ? ",)" : ")");
}

struct Header {
  std::string type_code;
  bool big_endian = false;
  bool fortran_order = false;
  Dims dims;
};

// Removes the preamble and the dictionary from `contents`, and returns the latter.
std::optional<std::string_view> ConsumeDictionary(std::string_view& contents) {
  if (contents.size() < 6) return std::nullopt;
  const size_t length_bytes = contents[0] == 1 ? 2 : 4;
  size_t length = 0;
  for (size_t i = 0; i < length_bytes; ++i) {
    length |= size_t{static_cast<uint8_t>(contents[2 + i])} << (8 * i);
  }
  contents.remove_prefix(2 + length_bytes);
  if (length > contents.size()) return std::nullopt;
  const std::string_view dictionary = contents.substr(0, length);
  contents.remove_prefix(length);
  return dictionary;
}

// What stands between `key` and the next `end`.
std::optional<std::string_view> Field(std::string_view text, std::string_view key, char end) {
  const size_t start = text.find(key);
  if (start == std::string_view::npos) return std::nullopt;
  text.remove_prefix(start + key.size());
  return text.substr(0, text.find(end));
}

// `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`
std::optional<Header> ConsumeHeader(std::string_view& contents) {
  std::string text(ConsumeDictionary(contents).value_or(""));
  std::erase_if(text, absl::ascii_isspace);
  std::ranges::replace(text, '"', '\'');
  const std::optional<std::string_view> type = Field(text, "'descr':'", '\'');
  const std::optional<std::string_view> order = Field(text, "'fortran_order':", ',');
  const std::optional<std::string_view> dims = Field(text, "'shape':(", ')');
  if (!type || type->empty() || !order || !dims) return std::nullopt;
  Header header{.type_code = std::string(type->substr(absl::ascii_isalpha(type->front()) ? 0 : 1)),
                .big_endian = type->front() == '>',
                .fortran_order = order->starts_with("True")};
  for (const std::string_view dim : absl::StrSplit(*dims, ',', absl::SkipEmpty())) {
    if (!absl::SimpleAtoi(dim, &header.dims.emplace_back())) return std::nullopt;
  }
  return header;
}

// NumPy saves the types of ml_dtypes as untyped bytes, and one of them as a float.
bool IsOfMlDtypes(const Header& header, ElementType type) {
  if (type == ElementType::kF8E5M2 && header.type_code == "f1") return true;
  return (IsStoredAsBits(type) || (IsInteger(type) && BitWidth(type) < 8)) &&
         header.type_code == absl::StrCat("V", ByteWidth(type));
}

// ml_dtypes leaves the high bits of a narrow integer's byte clear.
std::string WithSignsExtended(std::string_view data, int bits) {
  std::string extended(data);
  for (char& byte : extended) {
    if (byte >> (bits - 1) == 1) byte = static_cast<char>(byte - (1 << bits));
  }
  return extended;
}

absl::Status CheckHeader(const Header& header, const Shape& shape) {
  if (header.type_code != TypeCode(shape.type()) && !IsOfMlDtypes(header, shape.type())) {
    return Invalid("expected the NumPy type ", TypeCode(shape.type()), " for ",
                   shape.ToStringWithoutLayout(), IsStoredAsBits(shape.type()) ? " (its bits)" : "",
                   ", found ", header.type_code);
  }
  if (header.dims != shape.dims()) {
    return Invalid("expected the shape ", PythonTuple(shape.dims()), " for ",
                   shape.ToStringWithoutLayout(), ", found ", PythonTuple(header.dims));
  }
  return absl::OkStatus();
}

absl::Status CheckSubByteRange(std::string_view data, ElementType type) {
  if (BitWidth(type) >= 8) return absl::OkStatus();
  const int count = 1 << BitWidth(type);
  const int min = IsSignedInteger(type) ? -count / 2 : 0;
  for (const char byte : data) {
    const int value =
        IsSignedInteger(type) ? static_cast<int8_t>(byte) : static_cast<uint8_t>(byte);
    if (value < min || value >= min + count) {
      return Invalid("the value ", value, " does not fit in ", ElementTypeName(type));
    }
  }
  return absl::OkStatus();
}

Literal Decode(std::string_view data, const Header& header, const Shape& shape) {
  Layout layout = Layout::RowMajor(shape.rank());
  if (header.fortran_order) std::ranges::reverse(layout.minor_to_major);
  const Literal stored = ReadFromLayout(Shape::Array(shape.type(), shape.dims(), std::move(layout)),
                                        std::as_bytes(std::span(data)));
  Literal literal(shape);
  std::ranges::copy(stored.bytes(), literal.bytes().begin());
  if (header.big_endian) {
    const size_t width = ByteWidth(ComponentType(shape.type()));
    for (size_t at = 0; at < data.size(); at += width) {
      std::ranges::reverse(literal.bytes().subspan(at, width));
    }
  }
  return literal;
}

absl::Status FileError(const std::filesystem::path& path, std::string_view action,
                       std::error_code error) {
  const bool is_missing = error == std::errc::no_such_file_or_directory;
  return {is_missing ? absl::StatusCode::kNotFound : absl::StatusCode::kInvalidArgument,
          absl::StrCat(path.string(), ":1:1: cannot ", action, ": ", error.message())};
}

std::filesystem::path Numbered(const std::filesystem::path& directory, std::string_view prefix,
                               size_t i) {
  return directory / absl::StrCat(prefix, i, ".npy");
}

absl::StatusOr<std::vector<Literal>> ReadLeaves(const std::filesystem::path& directory,
                                                std::string_view prefix, const Shape& shape) {
  std::vector<Literal> literals;
  for (const Shape* leaf : shape.leaves()) {
    if (!leaf->is_array()) {
      literals.emplace_back(*leaf);
      continue;
    }
    HLOKIT_ASSIGN_OR_RETURN(Literal literal,
                            ReadNpy(Numbered(directory, prefix, literals.size()), *leaf));
    literals.push_back(std::move(literal));
  }
  return literals;
}

absl::Status WriteLeaves(const std::filesystem::path& directory, std::string_view prefix,
                         std::span<const Literal> literals) {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) return FileError(directory, "create the directory", error);
  for (size_t i = 0; i < literals.size(); ++i) {
    if (!literals[i].shape().is_array()) continue;
    HLOKIT_RETURN_IF_ERROR(WriteNpy(Numbered(directory, prefix, i), literals[i]));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Literal> ParseNpy(std::string_view contents, const Shape& shape) {
  if (!absl::ConsumePrefix(&contents, kMagic)) {
    return Invalid("not a .npy file");
  }
  const std::optional<Header> header = ConsumeHeader(contents);
  if (!header) return Invalid("the .npy header is not that of a plain array");
  HLOKIT_RETURN_IF_ERROR(CheckHeader(*header, shape));
  const size_t size = shape.element_count() * ByteWidth(shape.type());
  if (contents.size() != size) {
    return Invalid("expected ", size, " bytes of data, found ", contents.size());
  }
  std::string extended;
  if (IsSignedInteger(shape.type()) && IsOfMlDtypes(*header, shape.type())) {
    contents = extended = WithSignsExtended(contents, BitWidth(shape.type()));
  }
  HLOKIT_RETURN_IF_ERROR(CheckSubByteRange(contents, shape.type()));
  return Decode(contents, *header, shape);
}

std::string SerializeNpy(const Literal& literal) {
  std::string header = absl::StrCat(
      "{'descr': '", ByteWidth(literal.type()) == 1 ? "|" : "<", TypeCode(literal.type()),
      "', 'fortran_order': False, 'shape': ", PythonTuple(literal.shape().dims()), ", }");
  // Spaces and a newline take the data to a multiple of 64 bytes.
  constexpr size_t kPreambleSize = kMagic.size() + 4;
  header.append(63 - (kPreambleSize + header.size()) % 64, ' ').push_back('\n');
  std::string contents(kMagic);
  contents +=
      {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  contents += header;
  contents.append(reinterpret_cast<const char*>(literal.bytes().data()), literal.bytes().size());
  return contents;
}

absl::StatusOr<Literal> ReadNpy(const std::filesystem::path& path, const Shape& shape) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) return FileError(path, "read", error);
  std::string contents(size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(contents.data(), static_cast<std::streamsize>(size))) {
    return FileError(path, "read", {errno, std::generic_category()});
  }
  absl::StatusOr<Literal> literal = ParseNpy(contents, shape);
  if (literal.ok()) return literal;
  return InvalidFile(path.string(), literal.status().message());
}

absl::Status WriteNpy(const std::filesystem::path& path, const Literal& literal) {
  return WriteFileAtomically(path, SerializeNpy(literal));
}

absl::StatusOr<std::vector<Literal>> ReadArguments(const std::filesystem::path& directory,
                                                   const Module& module) {
  std::vector<Shape> shapes;
  for (const Instruction* parameter : module.entry()->parameters()) {
    shapes.push_back(parameter->shape());
  }
  return ReadLeaves(directory, "arg", Shape::Tuple(std::move(shapes)));
}

absl::StatusOr<std::vector<Literal>> ReadResults(const std::filesystem::path& directory,
                                                 const Module& module) {
  return ReadLeaves(directory, "result", module.entry()->root()->shape());
}

absl::Status WriteArguments(const std::filesystem::path& directory,
                            std::span<const Literal> arguments) {
  return WriteLeaves(directory, "arg", arguments);
}

absl::Status WriteResults(const std::filesystem::path& directory,
                          std::span<const Literal> results) {
  return WriteLeaves(directory, "result", results);
}

}  // namespace hlokit
