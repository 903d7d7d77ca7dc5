#ifndef HLOKIT_XLA_PASSES_PARTITIONER_FUSION_GRAPH_H_
#define HLOKIT_XLA_PASSES_PARTITIONER_FUSION_GRAPH_H_

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "hlo/analysis/arrays.h"
#include "hlo/ir/module.h"

namespace hlokit {

// A variadic op produces several arrays, each of them a get-tuple-element. Any other instruction
// produces one array, itself. Decisions are about producers; buffers hold arrays.
const Instruction& ProducerOf(const Instruction& array);

// Scatters and sorts cannot be computed an element at a time.
bool IsWholeArrayOp(const Instruction& instruction);

// Whether each element of `user` comes from the same offset of `operand`.
bool KeepsOffsets(const Instruction& user, const Instruction& operand);

// A flat computation, and what one sweep from its parameters tells about each instruction.
class FusionGraph {
 public:
  // `stored` go through memory whatever the budgets say; so does every whole-array op.
  explicit FusionGraph(Module& flat, std::span<const Instruction* const> stored = {});

  const Computation& body() const { return body_; }
  // Operands first.
  std::span<const Instruction* const> producers() const { return producers_; }
  std::span<const Instruction* const> ArraysOf(const Instruction& producer) const {
    return facts(producer).arrays;
  }

  // Which leaf of the fusion's result the array is, or -1.
  int ResultLeaf(const Instruction& array) const { return facts(array).result_leaf; }
  bool HasResult(const Instruction& producer) const;
  bool MustBeStored(const Instruction& producer) const { return facts(producer).must_be_stored; }

  // A leaf behind at most a few static moves. Storing one would only make a copy.
  bool IsTrivial(const Instruction& instruction) const;
  // The size of all that it depends on, counted as a tree, and at most kLargeTree.
  int TreeSize(const Instruction& instruction) const { return facts(instruction).tree_size; }
  static constexpr int kLargeTree = 1 << 20;

  // How many parameters it depends on: exact in a fusion of up to 64, and otherwise a lower bound.
  int ParameterCount(const Instruction& instruction) const {
    return std::popcount(facts(instruction).parameters);
  }

  // The most ops with steps on any path that ends here. Two of equal depth are independent.
  int LoopDepth(const Instruction& instruction) const { return facts(instruction).loop_depth; }
  // How an op with steps folds them.
  const Computation& CombinerOf(const Instruction& instruction) const;

  // The nearest instruction that the array's elements come from at their own offsets, and that
  // gives a reason to visit them in a special order: a concatenate, dynamic-update-slice, transpose
  // or dot, say. Null if there is none.
  const Instruction* HeroOf(const Instruction& array) const { return facts(array).hero; }
  // A reduce with as many inputs as the array has elements, preferably one that it depends on.
  const Instruction* ReduceAlong(const Instruction& array) const;

 private:
  struct Facts {
    absl::InlinedVector<const Instruction*, 1> arrays;
    const Instruction* hero = nullptr;
    const Instruction* last_reduce = nullptr;
    uint64_t parameters = 0;
    int result_leaf = -1;
    int tree_size = 1;
    int loop_depth = 0;
    bool only_moves = false;
    bool must_be_stored = false;
  };

  const Facts& facts(const Instruction& instruction) const { return facts_[instruction.index()]; }
  void Analyze(const Instruction& instruction);

  const Computation& body_;
  std::vector<Facts> facts_;
  std::vector<const Instruction*> producers_;
  absl::flat_hash_map<int64_t, const Instruction*> reduce_by_input_count_;
  absl::flat_hash_map<ElementType, const Computation*> sums_;
};

// The type in which a dot or convolution sums its products.
ElementType AccumulatorType(const Instruction& product);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_PARTITIONER_FUSION_GRAPH_H_
