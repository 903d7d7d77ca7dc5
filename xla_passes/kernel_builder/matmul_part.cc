#include <algorithm>
#include <utility>

#include "hlo/analysis/folds.h"
#include "support/arithmetic.h"
#include "xla_passes/indexing/index.h"
#include "xla_passes/kernel_builder/parts.h"
#include "xla_passes/kernel_builder/reduction_rewrites.h"

namespace hlokit {
namespace {

// With fewer rows, columns or steps, an operand is not reused enough to pay for the barriers.
constexpr int64_t kMinExtent = 16;
constexpr int64_t kMinSteps = 8;
// Large tiles load half as much, but make a quarter of the blocks.
constexpr int64_t kMinLargeTiles = 64;

// A dot or convolution as a batch of matrix products. Each list has dimensions of the result, minor
// first. A convolution's rows are its batch and spatial dimensions, and its batches are its groups.
struct Roles {
  Dims batches;
  Dims rows;
  Dims columns;
  int64_t groups = 1;
};

Roles RolesOf(const Instruction& product) {
  Roles roles;
  const auto batch = std::ssize(product.dims(Attr::kLhsBatchDims));
  const auto left =
      product.operand(0)->shape().rank() - std::ssize(product.dims(Attr::kLhsContractingDims));
  for (const int64_t d : product.shape().layout().minor_to_major) {
    if (product.op() == Op::kDot) {
      (d < batch ? roles.batches : d < left ? roles.rows : roles.columns).push_back(d);
    } else {
      (d == product.convolution_dims().output_feature ? roles.columns : roles.rows).push_back(d);
    }
  }
  roles.groups =
      product.integer(Attr::kFeatureGroupCount, 1) * product.integer(Attr::kBatchGroupCount, 1);
  return roles;
}

MatmulSchedule ShapeOfProduct(const Instruction& product, const Roles& roles) {
  const bool is_dot = product.op() == Op::kDot;
  MatmulSchedule schedule = {
      .batches = product.shape().element_count(roles.batches) * roles.groups,
      .rows = product.shape().element_count(roles.rows),
      .columns = product.shape().element_count(roles.columns) / roles.groups,
      .steps = StepCount(product),
      .type = AccumulatorType(product),
      .left_along_steps = FoldsMinorDimension(
          product.operand(0)->shape(), is_dot ? product.dims(Attr::kLhsContractingDims)
                                              : Dims{product.convolution_dims().input_feature}),
      .right_along_steps =
          is_dot ? FoldsMinorDimension(product.operand(1)->shape(),
                                       product.dims(Attr::kRhsContractingDims))
                 : !FoldsMinorDimension(product.operand(1)->shape(),
                                        {product.convolution_dims().kernel_output_feature}),
      .result_along_rows = FoldsMinorDimension(product.shape(), roles.rows),
  };
  const int large = 2 * schedule.tile_size;
  if (ByteWidth(schedule.type) <= 4 &&
      std::min(schedule.rows, schedule.columns) > schedule.tile_size &&
      schedule.batches * CeilDiv(schedule.rows, large) * CeilDiv(schedule.columns, large) >=
          kMinLargeTiles) {
    schedule.tile_size = large;
  }
  return schedule;
}

// Adds the variables (batch, row, column), and returns the element of the result that they name.
Index AddVariables(NodeGraph& nodes, const Instruction& product, const Roles& roles,
                   const MatmulSchedule& schedule) {
  const Shape& shape = product.shape();
  const Expr batch = nodes.AddVariable(schedule.batches);
  Index index(shape.rank());
  SpreadDigits(batch, roles.batches, shape.dims(), index);
  SpreadDigits(nodes.AddVariable(schedule.rows), roles.rows, shape.dims(), index);
  const Expr column = nodes.AddVariable(schedule.columns);
  SpreadDigits(roles.groups == 1 ? column : batch * schedule.columns + column, roles.columns,
               shape.dims(), index);
  return index;
}

// Empty if the product has no terms. What a convolution finds in its padding is zero.
std::optional<Body> OperandBody(const KernelContext& kernel, const Instruction& product,
                                const Roles& roles, const MatmulSchedule& schedule, int operand) {
  BodyBuilder builder(kernel);
  NodeGraph& nodes = builder.nodes();
  const Index index = AddVariables(nodes, product, roles, schedule);
  const Reads reads = builder.indexer().ReadsOf(product, index, nodes.AddVariable(schedule.steps));
  if (reads.empty()) return std::nullopt;
  const Read& read = reads[operand];
  NodeId element = builder.Element(*read.operand, read.index);
  if (!read.guard.empty()) {
    const NodeId zero = nodes.Add({.kind = NodeKind::kConstant, .type = schedule.type});
    element = nodes.Add({.kind = NodeKind::kChoice,
                         .type = schedule.type,
                         .instruction = &product,
                         .operands = {nodes.Lower(read.guard), element, zero}});
  }
  return std::move(builder).Finish({element});
}

}  // namespace

const Instruction* TiledProductOf(const KernelContext& kernel, const Traversal& traversal) {
  const Instruction* hero = kernel.graph.HeroOf(traversal.value());
  if (traversal.kind != Traversal::Kind::kWhole || hero == nullptr || !IsContraction(*hero) ||
      kernel.Loads(*hero)) {
    return nullptr;
  }
  const MatmulSchedule schedule = ShapeOfProduct(*hero, RolesOf(*hero));
  return std::min(schedule.rows, schedule.columns) >= kMinExtent && schedule.steps >= kMinSteps
             ? hero
             : nullptr;
}

std::optional<Part> MatmulPart(const KernelContext& kernel, std::span<const Traversal> traversals) {
  const Instruction* product = TiledProductOf(kernel, traversals[0]);
  if (product == nullptr) return std::nullopt;
  const Roles roles = RolesOf(*product);
  MatmulSchedule schedule = ShapeOfProduct(*product, roles);

  BodyBuilder epilogue(kernel);
  ExprContext& context = epilogue.indexer().context();
  const Expr offset = OffsetOf(context, AddVariables(epilogue.nodes(), *product, roles, schedule),
                               product->shape());
  bool is_needed = false;
  epilogue.set_supplier([&](const Instruction& array, const Index& index) {
    if (&array != product || OffsetOf(context, index, array.shape()) != offset) return kNoNode;
    is_needed = true;
    const NodeId sum = epilogue.nodes().Add({.kind = NodeKind::kStaged, .type = schedule.type});
    return epilogue.nodes().Add({.kind = NodeKind::kMove,
                                 .type = array.shape().type(),
                                 .instruction = product,
                                 .operands = {sum}});
  });
  for (const Traversal& traversal : traversals) epilogue.Store(traversal, offset);
  if (!is_needed) return std::nullopt;

  std::optional<Body> left = OperandBody(kernel, *product, roles, schedule, 0);
  std::optional<Body> right = OperandBody(kernel, *product, roles, schedule, 1);
  if (!left || !right) return std::nullopt;
  schedule.left = *std::move(left);
  schedule.right = *std::move(right);
  return Part{
      .schedule = std::move(schedule), .body = std::move(epilogue).Finish(), .hero = product};
}

}  // namespace hlokit
