#include "xla_passes/kernel_builder/tiled_product.h"

#include <algorithm>
#include <array>
#include <vector>

#include "hlo/analysis/folds.h"
#include "support/arithmetic.h"
#include "xla_passes/indexing/index.h"
#include "xla_passes/kernel_builder/parts.h"
#include "xla_passes/kernel_builder/reduction_rewrites.h"

namespace hlokit {
namespace {

constexpr int64_t kMinExtent = 16;
constexpr int64_t kMinSteps = 8;
// A product of this many terms is worth tiles that are mostly empty.
constexpr double kManyTerms = 1 << 22;
constexpr int64_t kMinExtentOfLarge = 8;

// If all the elements are the lanes of one load, in order and under at most one condition: that
// load, and the condition. Otherwise the elements.
std::vector<NodeId> AsCopy(const NodeGraph& nodes, const std::vector<NodeId>& elements,
                           ElementType type) {
  std::vector<NodeId> copy;
  for (int64_t lane = 0; lane < std::ssize(elements); ++lane) {
    std::vector<NodeId> own = {kNoNode};
    const Node* node = &nodes.node(elements[lane]);
    if (node->kind == NodeKind::kChoice && IsContraction(*node->instruction)) {
      own.push_back(node->operands[0]);
      node = &nodes.node(node->operands[1]);
    }
    while (node->kind == NodeKind::kMove && node->type == type)
      node = &nodes.node(node->operands[0]);
    if (node->kind != NodeKind::kLane || node->type != type || node->value != lane) return elements;
    own[0] = node->operands[0];
    if (lane > 0 && own != copy) return elements;
    copy = own;
  }
  return copy;
}

}  // namespace

TiledProduct::TiledProduct(const Instruction& product)
    : product_(product),
      groups_(product.integer(Attr::kFeatureGroupCount, 1) *
              product.integer(Attr::kBatchGroupCount, 1)) {
  const auto batch = std::ssize(product.dims(Attr::kLhsBatchDims));
  const auto left =
      product.operand(0)->shape().rank() - std::ssize(product.dims(Attr::kLhsContractingDims));
  for (const int64_t d : product.shape().layout().minor_to_major) {
    if (product.op() == Op::kDot) {
      (d < batch ? batches_ : d < left ? rows_ : columns_).push_back(d);
    } else {
      (d == product.convolution_dims().output_feature ? columns_ : rows_).push_back(d);
    }
  }
}

bool TiledProduct::IsWorthTiles() const {
  const bool is_large =
      static_cast<double>(rows() * columns()) * static_cast<double>(steps()) >= kManyTerms &&
      steps() >= 4 * kMinExtent;
  return std::min(rows(), columns()) >= (is_large ? kMinExtentOfLarge : kMinExtent) &&
         steps() >= kMinSteps;
}

bool TiledProduct::IsAlongSteps(int operand) const {
  const Shape& shape = product_.operand(operand)->shape();
  if (product_.op() == Op::kDot)
    return FoldsMinorDimension(
        shape, product_.dims(operand == 0 ? Attr::kLhsContractingDims : Attr::kRhsContractingDims));
  const ConvolutionDims& dims = product_.convolution_dims();
  return operand == 0 ? FoldsMinorDimension(shape, {dims.input_feature})
                      : !FoldsMinorDimension(shape, {dims.kernel_output_feature});
}

bool TiledProduct::IsResultAlongRows() const {
  return FoldsMinorDimension(product_.shape(), rows_);
}

Index TiledProduct::IndexAt(Expr batch, Expr row, Expr column) const {
  if (is_transposed_) std::swap(row, column);
  const Dims& dims = product_.shape().dims();
  Index index(dims.size());
  SpreadDigits(batch, batches_, dims, index);
  SpreadDigits(row, rows_, dims, index);
  SpreadDigits(groups_ == 1 ? column : batch * Extent(/*of_rows=*/false) + column, columns_, dims,
               index);
  return index;
}

NodeId TiledProduct::Factor(BodyBuilder& builder, int operand, const Index& index, Expr step,
                            Guard guard) const {
  const Reads reads = builder.indexer().ReadsOf(product_, index, step);
  if (reads.empty()) return kNoNode;
  const Read& read = reads[operand];
  const NodeId element = builder.Element(*read.operand, read.index);
  guard.insert(guard.end(), read.guard.begin(), read.guard.end());
  if (guard.empty()) return element;
  NodeGraph& nodes = builder.nodes();
  const ElementType type = read.operand->shape().type();
  // f8e8m0fnu has no zero.
  const ElementType wide = BitWidth(type) < 16 ? AccumulatorType(product_) : type;
  const NodeId zero = nodes.Add({.kind = NodeKind::kConstant, .type = wide});
  return nodes.Add({.kind = NodeKind::kChoice,
                    .type = wide,
                    .instruction = &product_,
                    .operands = {nodes.Lower(guard), element, zero}});
}

std::vector<NodeId> TiledProduct::Chunk(BodyBuilder& builder, bool is_left, int size,
                                        bool along_steps) const {
  const std::array sizes = {batches(), rows(), columns(), steps()};
  const size_t along = along_steps ? 3 : is_left ? 1 : 2;
  std::array<Expr, 4> variables;
  for (size_t i = 0; i < sizes.size(); ++i)
    variables[i] = builder.nodes().AddVariable(i == along ? CeilDiv(sizes[i], size) : sizes[i]);

  std::vector<NodeId> elements;
  for (int lane = 0; lane < size; ++lane) {
    // The last chunk may stick out. Steps past the end must be zero, and such lines are never used.
    const Expr position = variables[along] * size + lane;
    const Interval inside = {0, sizes[along] - 1};
    const Guard guard =
        along_steps && !position.range().IsWithin(inside) ? Guard{{position, inside}} : Guard();
    std::array at = variables;
    at[along] = Limit(position, inside.max);
    const NodeId factor =
        Factor(builder, OperandNumber(is_left), IndexAt(at[0], at[1], at[2]), at[3], guard);
    if (factor == kNoNode) return {};
    elements.push_back(factor);
  }
  return elements;
}

// The layout suggests a direction, but a transpose may lie in between.
bool TiledProduct::BuildOperand(const KernelContext& kernel, bool is_left, int chunk_size,
                                std::optional<ElementType> copied_as, Body& body,
                                bool& along_steps) const {
  const bool suggested = IsAlongSteps(OperandNumber(is_left));
  int64_t least_loads = INT64_MAX;
  for (const bool direction : {suggested, !suggested}) {
    BodyBuilder builder(kernel);
    std::vector<NodeId> results = Chunk(builder, is_left, chunk_size, direction);
    if (results.empty()) return false;
    if (copied_as) results = AsCopy(builder.nodes(), results, *copied_as);
    Body own = std::move(builder).Finish(std::move(results));
    const int64_t loads = CountOf(own, NodeKind::kLoad);
    if (2 * loads > least_loads) break;
    least_loads = loads;
    body = std::move(own);
    along_steps = direction;
    if (loads <= 1) break;
  }
  return true;
}

bool TiledProduct::StoreEpilogue(BodyBuilder& builder, std::span<const Traversal> traversals,
                                 std::span<const Index> indices, ElementType type) const {
  const auto offset_of = [&](const Index& index) {
    return OffsetOf(builder.indexer().context(), index, product_.shape());
  };
  std::vector<Expr> offsets;
  std::ranges::transform(indices, std::back_inserter(offsets), offset_of);
  bool is_needed = false;
  builder.set_supplier([&](const Instruction& array, const Index& index) {
    const auto found =
        &array == &product_ ? std::ranges::find(offsets, offset_of(index)) : offsets.end();
    if (found == offsets.end()) return kNoNode;
    is_needed = true;
    const NodeId sum = builder.nodes().Add({.kind = NodeKind::kStaged,
                                            .type = type,
                                            .ref = static_cast<int32_t>(found - offsets.begin())});
    return builder.nodes().Add({.kind = NodeKind::kMove,
                                .type = array.shape().type(),
                                .instruction = &product_,
                                .operands = {sum}});
  });
  for (const Traversal& traversal : traversals) {
    for (const Expr offset : offsets) builder.Store(traversal, offset);
  }
  builder.set_supplier(nullptr);
  return is_needed;
}

}  // namespace hlokit
