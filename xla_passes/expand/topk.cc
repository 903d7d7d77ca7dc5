// Top-k is a stable sort of (value, index) in the total order, so that ties go to the lower index.
// A long row is sorted in chunks that fit one block's shared memory. The best k of each chunk
// survive, still in the order of their chunks, and are the row of the next round.

#include <cstdint>
#include <string>

#include "support/arithmetic.h"
#include "xla_passes/expand/expansions.h"
#include "xla_passes/expand/structure.h"

namespace hlokit::expand {
namespace {

using enum ElementType;

constexpr int64_t kChunkSize = 1024;
// With a larger k, a round would drop too little to pay for itself.
constexpr int64_t kMaxChunkedK = kChunkSize / 4;
// The index of what fills the last chunk. No value could mark it, since each ties with itself.
constexpr int kFiller = -1;

int64_t CeilDivide(int64_t a, int64_t b) { return (a + b - 1) / b; }

Computation* DefineOrder(Value row, bool largest, bool has_filler) {
  const ElementType type = row.type();
  return DefineScalar(row.computation(), "order", {type, type, kS32, kS32}, [&](const Values& in) {
    const Value better = Compare(in[0], largest ? "GT" : "LT", in[1]);
    if (IsFloat(type)) better.instruction()->Set(Attr::kType, std::string("TOTALORDER"));
    if (!has_filler) return better;
    const Value first_is_real = Compare(in[2], "NE", kFiller);
    return first_is_real & (Compare(in[3], "EQ", kFiller) | better);
  });
}

// The first k of `pairs`, sorted along their last dimension.
Values Best(const Values& pairs, int64_t k, Computation* order) {
  const int64_t last = pairs[0].rank() - 1;
  Values best = Elements(
      Emit(pairs[0].computation(), Op::kSort, Store(pairs, "rows"),
           {{Attr::kDimensions, Dims{last}}, {Attr::kIsStable, true}, {Attr::kToApply, order}}));
  for (Value& array : best) array = Slice(array, last, 0, k);
  return best;
}

}  // namespace

bool CanExpandTopK(const Instruction& op) {
  if (op.op() == Op::kCustomCall && op.text(Attr::kCustomCallTarget) != "TopK") return false;
  if (op.operand_count() != 1 || op.shape().elements().empty()) return false;
  const Shape& input = op.operand(0)->shape();
  const Shape& values = op.shape().elements()[0];
  if (input.rank() == 0 || IsComplex(input.type()) || values.rank() != input.rank()) return false;
  Dims dims = input.dims();
  if (values.dims().back() > dims.back() || IndexType(dims.back()) != kS32) return false;
  dims.back() = values.dims().back();
  return op.shape().EqualsIgnoringLayout(
      Shape::Tuple({Shape::Array(input.type(), dims), Shape::Array(kS32, dims)}));
}

Values ExpandTopK(const Instruction& op, const Values& operands) {
  const Value input = operands[0];
  const Dims& result = op.shape().elements()[0].dims();
  const int64_t k = result.back();
  const int last = input.rank() - 1;
  const bool is_chunked = k <= kMaxChunkedK && input.dim(last) > kChunkSize;
  const bool largest = op.Find(Attr::kLargest) == nullptr || op.flag(Attr::kLargest);
  Computation* order = DefineOrder(input, largest, is_chunked);

  Values pairs = {input, Iota(input.computation(), kS32, input.dims(), last)};
  if (!is_chunked) return Best(pairs, k, order);

  const int64_t rows = Product(std::span(input.dims()).first(last));
  for (int64_t length = input.dim(last), chunks = 0; chunks != 1; length = chunks * k) {
    chunks = CeilDivide(length, kChunkSize);
    const int64_t size = CeilDivide(length, chunks);
    for (Value& array : pairs) {
      array = PadTo(Reshape(array, {rows, length}), 1, chunks * size, kFiller);
      array = Reshape(array, {rows * chunks, size});
    }
    pairs = Best(pairs, k, order);
  }
  return {Reshape(pairs[0], result), Reshape(pairs[1], result)};
}

}  // namespace hlokit::expand
