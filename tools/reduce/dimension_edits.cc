#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "hlo/ir/constant.h"
#include "hlo/ir/verifier.h"
#include "tools/reduce/edits.h"

namespace hlokit {
namespace {

// A size goes from `from` to `to`, and takes along the sizes that probably derive from it.
struct Resizing {
  enum class Along : uint8_t {
    kMultiples,  // In proportion: reshapes, halves.
    kLarger,     // By the same amount: stencils, padding.
    kNothing,
  };

  int64_t from;
  int64_t to;
  Along along;

  int64_t operator()(int64_t size) const {
    if (along == Along::kMultiples && size % from == 0) return size / from * to;
    if (along == Along::kLarger && size > from) return size - from + to;
    return size == from ? to : size;
  }
};

int64_t SmallestFactor(int64_t size) {
  for (const int64_t prime : {2, 3, 5, 7}) {
    if (size % prime == 0) return prime;
  }
  return 2;
}

std::vector<Resizing> Resizings(const Module& module) {
  std::set<int64_t, std::greater<>> sizes;
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      for (const Shape* leaf : instruction->shape().leaves()) {
        sizes.insert(leaf->dims().begin(), leaf->dims().end());
      }
    }
  }
  using enum Resizing::Along;
  std::vector<Resizing> resizings;
  for (const int64_t from : sizes) {
    for (const int64_t to : {int64_t{1}, int64_t{2}, from / SmallestFactor(from)}) {
      if (to < 1 || to >= from) continue;
      for (const auto along : {kMultiples, kLarger, kNothing}) {
        resizings.push_back({from, to, along});
      }
    }
  }
  return resizings;
}

Shape WithDims(const Shape& array, const Dims& dims) {
  return dims == array.dims() ? array : Shape::Array(array.type(), dims, array.layout());
}

Dims Resized(Dims dims, const Resizing& resize) {
  std::ranges::transform(dims, dims.begin(), resize);
  return dims;
}

Shape Resized(const Shape& shape, const Resizing& resize) {
  if (!shape.is_tuple()) return WithDims(shape, Resized(shape.dims(), resize));
  std::vector<Shape> elements;
  for (const Shape& element : shape.elements()) elements.push_back(Resized(element, resize));
  return Shape::Tuple(std::move(elements));
}

// Keeps the first elements, and leaves out what was elided.
void ResizeConstant(Instruction& constant) {
  std::vector<std::optional<Literal>> leaves;
  for (const Shape* shape : constant.shape().leaves()) {
    const Literal* old = constant.constant().given(static_cast<int>(leaves.size()));
    leaves.emplace_back();
    if (old == nullptr) continue;
    const std::span<std::byte> bytes = leaves.back().emplace(*shape).bytes();
    std::ranges::copy(old->bytes().first(bytes.size()), bytes.begin());
  }
  constant.set_constant(
      std::make_shared<const Constant>(constant.shape(), std::move(leaves), constant.name()));
}

void ResizeSlice(Instruction& slice, const Resizing& resize) {
  std::vector<SliceDim> ranges(slice.slice().begin(), slice.slice().end());
  for (int i = 0; i < std::ssize(ranges); ++i) {
    auto& [start, limit, stride] = ranges[i];
    const int64_t room = slice.operand(0)->shape().dim(i);
    const int64_t length = std::clamp<int64_t>((slice.shape().dim(i) - 1) * stride + 1, 0, room);
    start = std::min(resize(start), room - length);
    limit = start + length;
  }
  slice.Set(Attr::kSlice, std::move(ranges));
}

void ResizePadding(Instruction& pad, const Resizing& resize) {
  std::vector<PadDim> edges(pad.padding().begin(), pad.padding().end());
  for (PadDim& edge : edges) edge = {resize(edge.low), resize(edge.high), edge.interior};
  pad.Set(Attr::kPadding, std::move(edges));
}

void Resize(Instruction& instruction, const Resizing& resize) {
  const Shape old = instruction.shape();
  instruction.set_shape(Resized(old, resize));
  const Shape& shape = instruction.shape();
  if (instruction.op() == Op::kConstant && shape != old) ResizeConstant(instruction);
  if (instruction.op() == Op::kSlice) ResizeSlice(instruction, resize);
  if (instruction.op() == Op::kPad) ResizePadding(instruction, resize);
  for (const Attr sizes : {Attr::kDynamicSliceSizes, Attr::kSliceSizes}) {
    if (instruction.Find(sizes) == nullptr) continue;
    instruction.Set(sizes, Resized(instruction.dims(sizes), resize));
  }
  if (instruction.op() == Op::kUnknown) return;
  // Where the operands decide, as in a concatenate, they know better than the guess above.
  const absl::StatusOr<Shape> inferred = InferShape(instruction);
  if (!inferred.ok() || inferred->EqualsIgnoringLayout(shape)) return;
  instruction.set_shape(shape.is_array() ? WithDims(shape, inferred->dims()) : *inferred);
}

std::vector<Site> FindResizings(const Module& module) {
  std::vector<Site> sites(Resizings(module).size());
  for (int i = 0; i < std::ssize(sites); ++i) sites[i].part = i;
  return sites;
}

void ShrinkDimensions(std::span<const Site> sites, Module& module) {
  const Resizing resize = Resizings(module)[sites.front().part];
  for (const Computation* computation : module.CalleesFirst()) {
    for (Instruction* instruction : computation->instructions()) Resize(*instruction, resize);
  }
}

}  // namespace

const ReducerEdit kShrinkDimensions = {"shrinking dimensions", FindResizings, ShrinkDimensions,
                                       true};

}  // namespace hlokit
