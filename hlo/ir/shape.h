#ifndef HLOKIT_HLO_IR_SHAPE_H_
#define HLOKIT_HLO_IR_SHAPE_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "hlo/ir/element_type.h"

namespace hlokit {

// Sizes, indices or dimension numbers, one per dimension.
using Dims = absl::InlinedVector<int64_t, 4>;

// Readers refuse shapes beyond these limits, so recursing over a shape is safe, and no count of
// elements or bits overflows.
inline constexpr int kMaxRank = 64;
inline constexpr int kMaxTupleDepth = 64;
inline constexpr int64_t kMaxElements = int64_t{1} << 54;

// How an array lies in memory: `{1,0:T(8,128)E(4)S(5)}`.
struct Layout {
  Dims minor_to_major;
  int element_bits = 0;  // E(n): elements are packed into n bits each, low bits first.
  int memory_space = 0;  // S(n)
  std::string other;     // Tiles and whatever else follows the colon, verbatim.

  static Layout RowMajor(int rank);
  bool operator==(const Layout&) const = default;
};

// An array, a tuple of shapes, a token or an opaque value. Every array has a layout: text that
// gives none means row-major. Copies are cheap for arrays.
class Shape {
 public:
  // The empty tuple.
  Shape() = default;
  static Shape Scalar(ElementType type);
  static Shape Array(ElementType type, std::span<const int64_t> dims);
  static Shape Array(ElementType type, std::span<const int64_t> dims, Layout layout);
  static Shape Tuple(std::vector<Shape> elements);
  static Shape Token();
  // A value that we cannot look into, which prints as `spelling`.
  static Shape Opaque(std::string spelling = "opaque[]");

  ElementType type() const { return type_; }
  bool is_array() const { return type_ < ElementType::kTuple; }
  bool is_tuple() const { return type_ == ElementType::kTuple; }

  // Arrays. A dynamic dimension (`<=8`) reports its bound.
  int rank() const { return static_cast<int>(dims_.size()); }
  const Dims& dims() const { return dims_; }
  int64_t dim(int64_t i) const { return dims_[i]; }
  const Layout& layout() const { return layout_; }
  int64_t element_count() const;
  // The product of the sizes of those dimensions.
  int64_t element_count(std::span<const int64_t> dimensions) const;
  // How many elements apart in memory the neighbours along each dimension are.
  Dims strides() const;
  // The bits that an element takes in memory: the layout's E(n), or else whole bytes.
  int storage_bits() const;
  // The same dimensions and order with another element type, unpacked unless equally wide.
  Shape WithType(ElementType type) const;
  // Whether dimension `i` is `<=n` or `?`, and whether it is `?`, which reports the size 0.
  bool is_dynamic_dim(int i) const { return ((dynamic_dims_ >> i) & 1) != 0; }
  bool is_unbounded_dim(int i) const { return ((unbounded_dims_ >> i) & 1) != 0; }
  void MarkDynamic(int i, bool unbounded = false);

  // Tuples.
  const std::vector<Shape>& elements() const { return elements_; }

  // The shapes that are not tuples, depth first; for an array, itself.
  std::vector<const Shape*> leaves() const;
  int leaf_count() const;
  // The part that a path through nested tuples leads to, or null.
  const Shape* Find(std::span<const int64_t> index) const;
  // The memory of all leaves.
  int64_t byte_size() const;
  // Whether any leaf has a dynamic dimension.
  bool is_dynamic() const;
  bool is_unbounded() const;

  // `f32[2,3]{1,0}`, and `f32[2,3]`.
  std::string ToString() const;
  std::string ToStringWithoutLayout() const;
  void AppendTo(std::string& out, bool with_layout) const;

  bool operator==(const Shape&) const = default;
  // A dynamic dimension counts as its bound.
  bool EqualsIgnoringLayout(const Shape& other) const;

 private:
  ElementType type_ = ElementType::kTuple;
  uint64_t dynamic_dims_ = 0;
  uint64_t unbounded_dims_ = 0;
  Dims dims_;
  Layout layout_;
  std::vector<Shape> elements_;
};

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_SHAPE_H_
