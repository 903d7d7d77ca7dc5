#ifndef HLOKIT_XLA_PASSES_INDEXING_INDEXER_H_
#define HLOKIT_XLA_PASSES_INDEXING_INDEXER_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "hlo/ir/instruction.h"
#include "xla_passes/indexing/expr.h"

namespace hlokit {

struct Constraint {
  Expr expr;
  Interval range;
};

// Holds where all of its constraints do.
using Guard = absl::InlinedVector<Constraint, 1>;

// One element of an operand that an element of the result needs: an indexing map, applied.
struct Read {
  enum class Role : uint8_t {
    kValue,
    // It is the source of a run-time value in the reads after it.
    kStart,
    // It is read once, whatever the step.
    kInit,
  };

  const Instruction* operand = nullptr;
  Index index;
  Role role = Role::kValue;
  // A pad, concatenate or dynamic-update-slice is the first value whose guard holds, or else the
  // last. A step of a reduce-window or convolution counts only if its first value's guard holds.
  Guard guard;
};
using Reads = absl::InlinedVector<Read, 3>;

// Where one element of a scatter's updates goes.
struct ScatterTarget {
  // The starts, then one value for each array of updates.
  Reads reads;
  Index index;
  // Holds if the whole window is inside; otherwise the update is dropped.
  Guard guard;
};

// Knows how each op moves indices.
// Needs: instructions of a flat computation with at least one element, and normalized indices.
class Indexer {
 public:
  ExprContext& context() { return context_; }

  // What the element of `instruction` at `index` reads, with normalized indices. Values whose guard
  // cannot hold are left out. `step` is for ops that fold many terms: it says which.
  Reads ReadsOf(const Instruction& instruction, const Index& index, Expr step = {});

  // Where the update of a dynamic-update-slice begins. Appends the reads that this takes.
  Index UpdateOrigin(const Instruction& update_slice, Reads& reads);

  // For element `element` of the window of update number `update`.
  ScatterTarget TargetOf(const Instruction& scatter, Expr update, Expr element);

 private:
  Reads UnnormalizedReads(const Instruction& instruction, const Index& index, Expr step);
  Reads OfConcatenate(const Instruction& concatenate, const Index& index);
  Reads OfDynamicSlice(const Instruction& slice, const Index& index);
  Reads OfDynamicUpdateSlice(const Instruction& update_slice, const Index& index);
  Reads OfGather(const Instruction& gather, const Index& index);
  // The element of `source` as a clamped start index. Appends the read, unless it is known now.
  Expr Start(const Instruction& source, Index index, Interval clamp, Reads& reads);

  ExprContext context_;
  // Where each operand of a concatenate ends, so that a narrow read of a wide one is cheap.
  absl::flat_hash_map<const Instruction*, std::vector<int64_t>> concatenate_ends_;
};

// How many windows a scatter writes, and how many elements each has.
int64_t UpdateCount(const Instruction& scatter);
int64_t WindowSize(const Instruction& scatter);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_INDEXING_INDEXER_H_
