#ifndef HLOKIT_XLA_PASSES_REMAT_RECOMPUTATION_H_
#define HLOKIT_XLA_PASSES_REMAT_RECOMPUTATION_H_

#include <optional>
#include <vector>

#include "hlo/ir/computation.h"
#include "xla_passes/remat/values.h"
#include "xla_passes/schedule/memory_model.h"

namespace hlokit {

inline constexpr int kNoInstruction = -1;

// A stored value that an earlier instruction has computed too, or one that returns from the host.
struct Duplicate {
  int index = 0;
  // The latest earlier instruction with the same number, and the latest of the same kin.
  int previous = kNoInstruction;
  int previous_kin = kNoInstruction;
  // What its readers wait for anyway, and what itself waits for an earlier copy:
  //
  //   x -> f -> ... -> loss -> ... -> anchor -> g
  //    \-> f' --------------------------------/
  //
  // That is what tells recomputation: were f' merged, f would have to live until the anchor.
  int anchor = kNoInstruction;
  // Duplicates that read one another have one region, as those of a checkpointed block do. It is a
  // place in Recomputation::duplicates.
  int region = 0;
  // Whether it fetches from the host what has only just been put there, as far as the graph says.
  bool is_bare_reload = false;
};

// The duplicates of one computation, in the order that makes the most of them. Instructions are
// named by index, so that this describes the computation's clones too.
struct Recomputation {
  std::vector<ValueFacts> values;
  // Without views, and with free values, results and what is on the host taking no memory.
  MemoryModel model;
  std::vector<int> order;
  // By index, the place in `order`.
  std::vector<int> place;
  // By place.
  std::vector<Duplicate> duplicates;
  // By index, the place in `duplicates`, or -1.
  std::vector<int> duplicate_of;
};

// Nothing if there are no duplicates. A scheduled module keeps its order. Cost: O(n log n).
std::optional<Recomputation> FindRecomputation(const Computation& computation,
                                               std::vector<ValueFacts> values);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_REMAT_RECOMPUTATION_H_
