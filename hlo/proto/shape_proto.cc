#include "hlo/proto/shape_proto.h"

#include <cstring>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/ir/verifier.h"
#include "hlo/text/lexer.h"
#include "hlo/text/shape_text.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

using enum ElementType;

// Stands for `?` among a shape's dimensions, and for `*` among a tile's.
constexpr int64_t kNoSize = std::numeric_limits<int64_t>::min();

int Narrowed(int64_t value) { return std::in_range<int>(value) ? static_cast<int>(value) : -1; }

Layout LayoutFromProto(const pb::LayoutProto& proto, int rank) {
  Layout layout = proto.minor_to_major().empty()
                      ? Layout::RowMajor(rank)
                      : Layout{Dims(proto.minor_to_major().begin(), proto.minor_to_major().end())};
  layout.element_bits = Narrowed(proto.element_size_in_bits());
  layout.memory_space = Narrowed(proto.memory_space());
  const auto append_size = [](std::string* out, int64_t size) {
    *out += size == kNoSize ? "*" : absl::StrCat(size);
  };
  for (const pb::TileProto& tile : proto.tiles()) {
    absl::StrAppend(&layout.other, layout.other.empty() ? "T(" : "(",
                    absl::StrJoin(tile.dimensions(), ",", append_size), ")");
  }
  if (const int64_t n = proto.tail_padding_alignment_in_elements(); n > 1) {
    absl::StrAppend(&layout.other, "L(", n, ")");
  }
  if (const int64_t n = proto.dynamic_shape_metadata_prefix_bytes(); n > 0) {
    absl::StrAppend(&layout.other, "M(", n, ")");
  }
  return layout;
}

bool LayoutToProto(const Layout& layout, pb::LayoutProto& proto) {
  proto.mutable_minor_to_major()->Add(layout.minor_to_major.begin(), layout.minor_to_major.end());
  proto.set_element_size_in_bits(layout.element_bits);
  proto.set_memory_space(layout.memory_space);
  Lexer lexer(layout.other);
  const bool is_tiled = lexer.Try('T');
  while (is_tiled && lexer.Try('(')) {
    auto& sizes = *proto.add_tiles()->mutable_dimensions();
    if (!lexer.ListUntil(')', [&] {
          return (sizes.Add(kNoSize), lexer.Try('*')) || lexer.Integer(*sizes.rbegin());
        }))
      return false;
  }
  int64_t alignment = 1;
  int64_t prefix_bytes = 0;
  if (lexer.Try("L(") && !(lexer.Integer(alignment) && lexer.Try(')'))) return false;
  if (lexer.Try("M(") && !(lexer.Integer(prefix_bytes) && lexer.Try(')'))) return false;
  proto.set_tail_padding_alignment_in_elements(alignment);
  proto.set_dynamic_shape_metadata_prefix_bytes(prefix_bytes);
  return lexer.AtEnd();
}

// Protobuf bounds the depth of messages, and so this recursion.
absl::StatusOr<Shape> UnverifiedShape(const pb::ShapeProto& proto) {
  if (proto.element_type() == pb::TUPLE || proto.element_type() == pb::BUFFER) {
    std::vector<Shape> elements;
    for (const pb::ShapeProto& element : proto.tuple_shapes()) {
      HLOKIT_ASSIGN_OR_RETURN(elements.emplace_back(), UnverifiedShape(element));
    }
    Shape tuple = Shape::Tuple(std::move(elements));
    return proto.element_type() == pb::TUPLE ? std::move(tuple)
                                             : Shape::Opaque("b" + tuple.ToString());
  }
  if (proto.element_type() == pb::OPAQUE_TYPE) return Shape::Opaque();
  if (proto.element_type() == pb::TOKEN) return Shape::Token();
  const std::string name = absl::AsciiStrToLower(pb::PrimitiveType_Name(proto.element_type()));
  const std::optional<ElementType> type = ElementTypeNamed(name);
  if (!type) {
    return Invalid("unknown element type ", proto.element_type(), " '", name, "'");
  }
  Shape shape = Shape::Array(*type, proto.dimensions(),
                             LayoutFromProto(proto.layout(), proto.dimensions_size()));
  for (int i = 0; i < std::min({shape.rank(), proto.is_dynamic_dimension_size(), kMaxRank}); ++i) {
    if (proto.is_dynamic_dimension(i)) shape.MarkDynamic(i, shape.dim(i) == kNoSize);
  }
  return shape;
}

absl::Status OpaqueShapeToProto(const Shape& shape, pb::ShapeProto& proto) {
  const std::string spelling = shape.ToString();
  Lexer lexer(spelling);
  Shape contents;
  const bool is_buffer = lexer.Try('b') && ReadShape(lexer, contents);
  HLOKIT_RETURN_IF_ERROR(ShapeToProto(contents, proto));
  proto.set_element_type(is_buffer ? pb::BUFFER : pb::OPAQUE_TYPE);
  return absl::OkStatus();
}

// A proto holds an array in its layout's order, with at least a byte for each element.
Shape Unpacked(const Shape& shape) {
  return Shape::Array(shape.type(), shape.dims(), {shape.layout().minor_to_major});
}

// The `bytes` field for a type that has no repeated field: `bf16s` for bf16.
const google::protobuf::FieldDescriptor* BytesField(ElementType type) {
  return pb::LiteralProto::descriptor()->FindFieldByName(absl::StrCat(ElementTypeName(type), "s"));
}

std::span<const std::byte> StoredBytes(const pb::LiteralProto& proto, ElementType type,
                                       std::string& scratch) {
  const auto bytes = [](const auto& values) {
    return std::as_bytes(std::span(values.data(), values.size()));
  };
  switch (type) {
    case kPred:
      return bytes(proto.preds());
    case kS32:
      return bytes(proto.s32s());
    case kS64:
      return bytes(proto.s64s());
    case kU32:
      return bytes(proto.u32s());
    case kU64:
      return bytes(proto.u64s());
    case kF32:
      return bytes(proto.f32s());
    case kF64:
      return bytes(proto.f64s());
    case kC64:
      return bytes(proto.c64s());
    case kC128:
      return bytes(proto.c128s());
    default:
      return bytes(
          pb::LiteralProto::GetReflection()->GetStringReference(proto, BytesField(type), &scratch));
  }
}

void StoreBytes(std::string bytes, ElementType type, pb::LiteralProto& proto) {
  const auto fill = [&bytes](auto* values) {
    values->Resize(static_cast<int>(bytes.size() / sizeof(*values->data())), {});
    if (!bytes.empty()) std::memcpy(values->mutable_data(), bytes.data(), bytes.size());
  };
  switch (type) {
    case kPred:
      return fill(proto.mutable_preds());
    case kS32:
      return fill(proto.mutable_s32s());
    case kS64:
      return fill(proto.mutable_s64s());
    case kU32:
      return fill(proto.mutable_u32s());
    case kU64:
      return fill(proto.mutable_u64s());
    case kF32:
      return fill(proto.mutable_f32s());
    case kF64:
      return fill(proto.mutable_f64s());
    case kC64:
      return fill(proto.mutable_c64s());
    case kC128:
      return fill(proto.mutable_c128s());
    default:
      return pb::LiteralProto::GetReflection()->SetString(&proto, BytesField(type),
                                                          std::move(bytes));
  }
}

}  // namespace

absl::StatusOr<Shape> ShapeFromProto(const pb::ShapeProto& proto) {
  HLOKIT_ASSIGN_OR_RETURN(Shape shape, UnverifiedShape(proto));
  HLOKIT_RETURN_IF_ERROR(VerifyShape(shape));
  return shape;
}

absl::Status ShapeToProto(const Shape& shape, pb::ShapeProto& proto) {
  if (shape.type() == kOpaque) return OpaqueShapeToProto(shape, proto);
  pb::PrimitiveType type = pb::PRIMITIVE_TYPE_INVALID;
  pb::PrimitiveType_Parse(absl::AsciiStrToUpper(ElementTypeName(shape.type())), &type);
  proto.set_element_type(type);
  for (const Shape& element : shape.elements()) {
    HLOKIT_RETURN_IF_ERROR(ShapeToProto(element, *proto.add_tuple_shapes()));
  }
  for (int i = 0; i < shape.rank(); ++i) {
    proto.add_dimensions(shape.is_unbounded_dim(i) ? kNoSize : shape.dim(i));
    proto.add_is_dynamic_dimension(shape.is_dynamic_dim(i));
  }
  if (!shape.is_array() || LayoutToProto(shape.layout(), *proto.mutable_layout())) {
    return absl::OkStatus();
  }
  return Unimplemented("the layout of ", shape.ToString(), " cannot be written as a proto");
}

absl::Status LiteralFromProto(const pb::LiteralProto& proto, std::vector<Literal>& leaves) {
  if (proto.shape().element_type() == pb::TUPLE) {
    for (const pb::LiteralProto& element : proto.tuple_literals()) {
      HLOKIT_RETURN_IF_ERROR(LiteralFromProto(element, leaves));
    }
    return absl::OkStatus();
  }
  HLOKIT_ASSIGN_OR_RETURN(const Shape shape, ShapeFromProto(proto.shape()));
  if (!shape.is_array()) {
    leaves.emplace_back(shape);
    return absl::OkStatus();
  }
  std::string scratch;
  const std::span<const std::byte> bytes = StoredBytes(proto, shape.type(), scratch);
  const Shape stored = Unpacked(shape);
  if (std::ssize(bytes) != stored.byte_size()) {
    return Invalid("a literal of shape ", shape.ToStringWithoutLayout(), " needs ",
                   stored.byte_size(), " bytes, found ", bytes.size());
  }
  leaves.push_back(ReadFromLayout(stored, bytes));
  return absl::OkStatus();
}

absl::Status LiteralToProto(const Shape& shape, std::span<const Literal>& leaves,
                            pb::LiteralProto& proto) {
  HLOKIT_RETURN_IF_ERROR(ShapeToProto(shape, *proto.mutable_shape()));
  for (const Shape& element : shape.elements()) {
    HLOKIT_RETURN_IF_ERROR(LiteralToProto(element, leaves, *proto.add_tuple_literals()));
  }
  if (shape.is_tuple()) return absl::OkStatus();
  if (shape.is_array()) {
    const Shape stored = Unpacked(shape);
    std::string bytes(stored.byte_size(), '\0');
    WriteInLayout(leaves.front(), stored, std::as_writable_bytes(std::span(bytes)));
    StoreBytes(std::move(bytes), shape.type(), proto);
  }
  leaves = leaves.subspan(1);
  return absl::OkStatus();
}

}  // namespace hlokit
