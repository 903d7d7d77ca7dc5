#ifndef HLOKIT_XLA_PASSES_KERNEL_BUILDER_TILED_PRODUCT_H_
#define HLOKIT_XLA_PASSES_KERNEL_BUILDER_TILED_PRODUCT_H_

#include <optional>
#include <span>
#include <vector>

#include "hlo/analysis/folds.h"
#include "support/arithmetic.h"
#include "xla_passes/kernel_builder/body_builder.h"

namespace hlokit {

// A dot or convolution as a batch of matrix products. A convolution's rows are its batch and
// spatial dimensions, and its batches are its groups.
class TiledProduct {
 public:
  explicit TiledProduct(const Instruction& product);

  const Instruction& instruction() const { return product_; }
  int64_t batches() const { return product_.shape().element_count(batches_) * groups_; }
  int64_t rows() const { return Extent(!is_transposed_); }
  int64_t columns() const { return Extent(is_transposed_); }
  int64_t steps() const { return StepCount(product_); }
  int64_t TileCount(int size) const {
    return batches() * CeilDiv(rows(), size) * CeilDiv(columns(), size);
  }

  // Whether the operands are reused enough to pay for the barriers of tiles.
  bool IsWorthTiles() const;

  bool IsResultAlongRows() const;
  // Exchanges the operands, and so the rows and the columns.
  void Transpose() { is_transposed_ = !is_transposed_; }

  // The element of the result at that place.
  Index IndexAt(Expr batch, Expr row, Expr column) const;

  // Builds the body of an operand, as matmul_schedule.h defines it, in the direction that takes
  // fewer loads. It may be a copy only if `copied_as` is given. Returns false if the product has no
  // terms.
  bool BuildOperand(const KernelContext& kernel, bool is_left, int chunk_size,
                    std::optional<ElementType> copied_as, Body& body, bool& along_steps) const;

  // Stores what the traversals have at the places of `indices`, taking the i-th sum as kStaged node
  // i, of `type`. Returns whether they need any.
  bool StoreEpilogue(BodyBuilder& builder, std::span<const Traversal> traversals,
                     std::span<const Index> indices, ElementType type) const;

 private:
  int OperandNumber(bool is_left) const { return is_left == is_transposed_ ? 1 : 0; }
  // By the operand's layout.
  bool IsAlongSteps(int operand) const;
  // What one step multiplies of an operand. It is zero where `guard` fails, and in a convolution's
  // padding. kNoNode if the product has no terms.
  NodeId Factor(BodyBuilder& builder, int operand, const Index& index, Expr step,
                Guard guard) const;
  // The elements of a chunk. Empty if the product has no terms.
  std::vector<NodeId> Chunk(BodyBuilder& builder, bool is_left, int size, bool along_steps) const;
  int64_t Extent(bool of_rows) const {
    return of_rows ? product_.shape().element_count(rows_)
                   : product_.shape().element_count(columns_) / groups_;
  }

  const Instruction& product_;
  // Dimensions of the result, minor first.
  Dims batches_;
  Dims rows_;
  Dims columns_;
  int64_t groups_ = 1;
  bool is_transposed_ = false;
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_BUILDER_TILED_PRODUCT_H_
