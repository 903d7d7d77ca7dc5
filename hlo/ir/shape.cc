#include "hlo/ir/shape.h"

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"

namespace hlokit {
namespace {

void AppendLeaves(const Shape& shape, std::vector<const Shape*>& leaves) {
  if (!shape.is_tuple()) leaves.push_back(&shape);
  for (const Shape& element : shape.elements()) AppendLeaves(element, leaves);
}

void AppendInteger(std::string& out, int64_t value) {
  char digits[20];
  out.append(digits, std::to_chars(std::begin(digits), std::end(digits), value).ptr);
}

// XLA reads the items in a fixed order, in which only these come after E(n) and S(n).
size_t StartOfLateItems(const std::string& other) {
  return std::min({other.find("SC("), other.find("P("), other.find("M("), other.size()});
}

void AppendLayout(std::string& out, const Layout& layout) {
  const bool plain = layout.element_bits == 0 && layout.memory_space == 0 && layout.other.empty();
  if (plain && layout.minor_to_major.empty()) return;
  out += '{';
  for (size_t i = 0; i < layout.minor_to_major.size(); ++i) {
    if (i > 0) out += ',';
    AppendInteger(out, layout.minor_to_major[i]);
  }
  if (!plain) {
    const size_t late = StartOfLateItems(layout.other);
    out.append(":").append(layout.other, 0, late);
    if (layout.element_bits != 0) absl::StrAppend(&out, "E(", layout.element_bits, ")");
    if (layout.memory_space != 0) absl::StrAppend(&out, "S(", layout.memory_space, ")");
    out.append(layout.other, late);
  }
  out += '}';
}

}  // namespace

Layout Layout::RowMajor(int rank) {
  Layout layout;
  for (int i = rank - 1; i >= 0; --i) layout.minor_to_major.push_back(i);
  return layout;
}

Shape Shape::Scalar(ElementType type) { return Array(type, {}); }

Shape Shape::Array(ElementType type, std::span<const int64_t> dims) {
  return Array(type, dims, Layout::RowMajor(static_cast<int>(dims.size())));
}

Shape Shape::Array(ElementType type, std::span<const int64_t> dims, Layout layout) {
  Shape shape;
  shape.type_ = type;
  shape.dims_.assign(dims.begin(), dims.end());
  shape.layout_ = std::move(layout);
  return shape;
}

Shape Shape::Tuple(std::vector<Shape> elements) {
  Shape shape;
  shape.elements_ = std::move(elements);
  return shape;
}

Shape Shape::Token() { return Scalar(ElementType::kToken); }

Shape Shape::Opaque(std::string spelling) {
  return Array(ElementType::kOpaque, {}, {.other = std::move(spelling)});
}

int64_t Shape::element_count() const {
  if (!is_array()) return 0;
  int64_t count = 1;
  for (const int64_t size : dims_) count *= size;
  return count;
}

int64_t Shape::element_count(std::span<const int64_t> dimensions) const {
  int64_t count = 1;
  for (const int64_t d : dimensions) count *= dims_[d];
  return count;
}

Dims Shape::strides() const {
  Dims strides(dims_.size());
  int64_t stride = 1;
  for (const int64_t i : layout_.minor_to_major) {
    strides[i] = stride;
    stride *= dims_[i];
  }
  return strides;
}

int Shape::storage_bits() const {
  return layout_.element_bits != 0 ? layout_.element_bits : 8 * ByteWidth(type_);
}

Shape Shape::WithType(ElementType type) const {
  Shape shape = *this;
  shape.type_ = type;
  if (BitWidth(type) != BitWidth(type_)) shape.layout_.element_bits = 0;
  return shape;
}

void Shape::MarkDynamic(int i, bool unbounded) {
  dynamic_dims_ |= uint64_t{1} << i;
  if (!unbounded) return;
  unbounded_dims_ |= uint64_t{1} << i;
  dims_[i] = 0;
}

std::vector<const Shape*> Shape::leaves() const {
  std::vector<const Shape*> leaves;
  AppendLeaves(*this, leaves);
  return leaves;
}

int Shape::leaf_count() const {
  int count = is_tuple() ? 0 : 1;
  for (const Shape& element : elements_) count += element.leaf_count();
  return count;
}

const Shape* Shape::Find(std::span<const int64_t> index) const {
  if (index.empty()) return this;
  const bool exists = index[0] >= 0 && index[0] < std::ssize(elements_);
  return exists ? elements_[index[0]].Find(index.subspan(1)) : nullptr;
}

int64_t Shape::byte_size() const {
  int64_t bytes = (element_count() * storage_bits() + 7) / 8;
  for (const Shape& element : elements_) bytes += element.byte_size();
  return bytes;
}

bool Shape::is_dynamic() const {
  return dynamic_dims_ != 0 || std::ranges::any_of(elements_, &Shape::is_dynamic);
}

bool Shape::is_unbounded() const {
  return unbounded_dims_ != 0 || std::ranges::any_of(elements_, &Shape::is_unbounded);
}

std::string Shape::ToString() const {
  std::string out;
  AppendTo(out, /*with_layout=*/true);
  return out;
}

std::string Shape::ToStringWithoutLayout() const {
  std::string out;
  AppendTo(out, /*with_layout=*/false);
  return out;
}

void Shape::AppendTo(std::string& out, bool with_layout) const {
  if (type_ == ElementType::kOpaque) {
    out += layout_.other;
    return;
  }
  if (is_tuple()) {
    out += '(';
    for (size_t i = 0; i < elements_.size(); ++i) {
      if (i > 0) out += ", ";
      elements_[i].AppendTo(out, with_layout);
    }
    out += ')';
    return;
  }
  out.append(ElementTypeName(type_)).push_back('[');
  for (int i = 0; i < rank(); ++i) {
    if (i > 0) out += ',';
    if (i < kMaxRank && is_dynamic_dim(i)) {
      out += is_unbounded_dim(i) ? "?" : absl::StrCat("<=", dims_[i]);
    } else {
      AppendInteger(out, dims_[i]);
    }
  }
  out += ']';
  if (with_layout) AppendLayout(out, layout_);
}

bool Shape::EqualsIgnoringLayout(const Shape& other) const {
  return type_ == other.type_ && dims_ == other.dims_ &&
         std::ranges::equal(elements_, other.elements_, &Shape::EqualsIgnoringLayout);
}

}  // namespace hlokit
