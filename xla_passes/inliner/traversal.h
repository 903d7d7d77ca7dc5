#ifndef HLOKIT_XLA_PASSES_INLINER_TRAVERSAL_H_
#define HLOKIT_XLA_PASSES_INLINER_TRAVERSAL_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "xla_passes/indexing/indexer.h"
#include "xla_passes/partitioner/fusion_graph.h"

namespace hlokit {

// An order in which threads visit the elements of an array that is stored, or some of them. Its
// points are independent, and traversals with equally many share their threads and their values.
//
// Choosing the order well is all that a concatenate, an in-place update or a side output of a
// reduction needs: the indices then simplify, and the branches and repeats disappear.
struct Traversal {
  enum class Kind : uint8_t {
    kWhole,   // One point an element, in memory order.
    kPiece,   // Only the elements that come from one operand of the concatenate `guide`.
    kUpdate,  // Only the elements that the dynamic-update-slice `guide` changes.
    kRows,    // One point a result of the reduce `guide`, and one step for each of its steps.
  };

  Kind kind = Kind::kWhole;
  const Instruction* array = nullptr;
  int64_t points = 0;
  int64_t steps = 1;
  const Instruction* guide = nullptr;
  // For kPiece: the operand, and where it starts.
  const Instruction* piece = nullptr;
  int64_t origin = 0;
  // If not null, what is stored in the array's place.
  const Instruction* source = nullptr;

  const Instruction& value() const { return source != nullptr ? *source : *array; }
};

Traversal WholeTraversal(const Instruction& array);

// The traversals that write `array` best. Those of kUpdate need a buffer that starts as
// the operand of the update; the others write each element once between them.
std::vector<Traversal> BestTraversals(const FusionGraph& graph, const Instruction& array);

// The parameter that has the same bytes as `array`, or null.
const Instruction* SameBytesParameter(const Instruction& array);

// An array of a scatter starts as the scatter's operand. Either a parameter has those bytes, or
// else this is null, and a traversal computes them.
const Instruction* InitialParameter(const Instruction& scatter_array);
Traversal InitialTraversal(const Instruction& scatter_array);

// The index in the array. Appends to `starts` the reads that its run-time values take.
Index IndexOf(Indexer& indexer, const Traversal& traversal, Expr point, Expr step, Reads& starts);

// Ops with equal keys fold their steps in one loop, and so share what they read.
struct LoopKey {
  // The counter of the enclosing loop, or -1.
  int parent = -1;
  int depth = 0;
  int64_t steps = 0;
  // The index, if it has a run-time value: that may come from another op of the same depth.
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

// A concatenate with more operands in reach than this branches; otherwise it evaluates them all.
inline constexpr size_t kMaxChoices = 4;

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_INLINER_TRAVERSAL_H_
