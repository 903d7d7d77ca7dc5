#ifndef HLOKIT_XLA_PASSES_REMAT_REMAT_CSE_H_
#define HLOKIT_XLA_PASSES_REMAT_REMAT_CSE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/module.h"
#include "xla_passes/plan/fusion_plan.h"
#include "xla_passes/remat/memory_profile.h"

namespace hlokit {

struct RematOptions {
  // On MemoryProfile::temp_bytes.
  std::optional<int64_t> memory_limit;
  // Takes a possible outcome through the later passes, and says what it needs.
  std::function<absl::StatusOr<MemoryProfile>(std::unique_ptr<Module>)> measure;
};

// The `remat-cse` pass: merges duplicates, except for recomputation that is marked or that saves
// memory, which it puts behind barriers. It also hoists weight casts out of loops where memory
// allows. docs/remat.md describes it.
//
// A model of unfused memory proposes what to keep, and `measure` has the last word.
//
// Needs:      calls are inlined, or recomputation in them goes unseen.
// Guarantees: same results; running it again changes nothing. Without a limit, the planned peak is
//             at most plain CSE's, or else that of honouring the marks and merging all else.
// Errors:     ResourceExhausted, with the least memory found, if nothing fits the limit.
// Cost:       O(n log n), and a few measurements if there is a choice; with a limit, a few dozen.
absl::StatusOr<bool> MergeKeepingRecomputation(Module& module, const RematOptions& options,
                                               std::vector<Remark>& remarks);

// Recomputation that plain CSE would merge, at a cost in memory.
struct EndangeredRecomputation {
  const Computation* computation = nullptr;
  // In the order in which they would run.
  std::vector<const Instruction*> instructions;
  // The computation's peak with them and without, by the model alone.
  int64_t peak_bytes = 0;
  int64_t merged_peak_bytes = 0;
};

// Needs: calls are inlined, and elements of tuples forwarded. Cost: O(n log n); it plans nothing.
std::vector<EndangeredRecomputation> FindEndangeredRecomputation(const Module& module);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_REMAT_REMAT_CSE_H_
