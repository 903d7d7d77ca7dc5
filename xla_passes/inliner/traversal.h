#ifndef HLOKIT_XLA_PASSES_INLINER_TRAVERSAL_H_
#define HLOKIT_XLA_PASSES_INLINER_TRAVERSAL_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "xla_passes/indexing/indexer.h"
#include "xla_passes/partitioner/fusion_graph.h"

namespace hlokit {

// An order in which threads visit all or part of a stored array. Its points are independent.
// Traversals with the same number of points share their threads and their values.
//
// Choosing the order well is all that a concatenate, an in-place update or a side output of a
// reduction needs: the indices then simplify, and the branches and repeats disappear.
struct Traversal {
  enum class Kind : uint8_t {
    kWhole,   // One point per element, in memory order.
    kPiece,   // Only the elements that come from one operand of the concatenate `guide`.
    kUpdate,  // Only the elements that the dynamic-update-slice `guide` changes.
    kRows,    // One point per result of the reduce `guide`, one step per reduced element.
  };

  Kind kind = Kind::kWhole;
  const Instruction* array = nullptr;
  int64_t points = 0;
  int64_t steps = 1;
  // The concatenate, update or reduce that sets the order.
  const Instruction* guide = nullptr;
  // For kPiece: the operand, and where it starts.
  const Instruction* piece = nullptr;
  int64_t origin = 0;
  // For the initial fill of a scatter: the operand to store instead of `array`.
  const Instruction* source = nullptr;

  const Instruction& value() const { return source != nullptr ? *source : *array; }
};

Traversal WholeTraversal(const Instruction& array);

// The traversals that write `array` with the fewest branches and repeats. One of kUpdate needs a
// buffer that starts as the operand of the update. The others together write each element once.
std::vector<Traversal> BestTraversals(const FusionGraph& graph, const Instruction& array);

// The parameter that has the same bytes as `array`, or null.
const Instruction* SameBytesParameter(const Instruction& array);

// An array of a scatter starts as the scatter's operand. InitialParameter returns the parameter
// that holds those bytes, or null if InitialTraversal must compute them.
const Instruction* InitialParameter(const Instruction& scatter_array);
Traversal InitialTraversal(const Instruction& scatter_array);

// The index in the array. For kUpdate, it appends the reads of the start indices to `starts`.
Index IndexOf(Indexer& indexer, const Traversal& traversal, Expr point, Expr step, Reads& starts);

// Ops with equal keys fold their steps in one loop, and so share what they read.
struct LoopKey {
  // The counter of the enclosing loop, or -1.
  int parent = -1;
  // FusionGraph::LoopDepth. Ops of one depth do not read each other.
  int depth = 0;
  int64_t steps = 0;
  // The index, if it has a run-time value. Another op of the same depth may produce that value, and
  // must then finish in a loop of its own.
  Index runtime_index;

  bool operator==(const LoopKey&) const = default;
  template <typename H>
  friend H AbslHashValue(H h, const LoopKey& key) {
    return H::combine(std::move(h), key.parent, key.depth, key.steps, key.runtime_index);
  }
};

LoopKey KeyOfSteps(const FusionGraph& graph, const Instruction& instruction, const Index& index,
                   int parent);
LoopKey KeyOfSteps(const FusionGraph& graph, const Traversal& rows);

// A concatenate branches if its index may select more operands than this. Otherwise it evaluates
// them all.
inline constexpr size_t kMaxChoices = 4;

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_INLINER_TRAVERSAL_H_
