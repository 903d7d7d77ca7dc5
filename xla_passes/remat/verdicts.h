#ifndef HLOKIT_XLA_PASSES_REMAT_VERDICTS_H_
#define HLOKIT_XLA_PASSES_REMAT_VERDICTS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "hlo/ir/computation.h"
#include "xla_passes/remat/flops.h"
#include "xla_passes/remat/recomputation.h"

namespace hlokit {

// The peak may rise by one part in this many, which lets scales and row statistics merge.
inline constexpr int64_t kTolerance = 128;

// With none of these, duplicates merge unless they are marked.
struct Policy {
  // Whether shared values (values.h) merge even if they are marked.
  bool shares_across_marks = false;
  // Whether unmarked recomputation may stay.
  bool keeps_unmarked = false;
  // Whether a recomputed block then stays whole, even where the model sees room to merge.
  bool keeps_blocks = false;
  // If set, marks count for nothing, and the peak may rise by this many bytes.
  std::optional<int64_t> slack;
};

enum class Reason : uint8_t {
  // To keep.
  kMarked,
  kOffloaded,
  kSavesMemory,
  // To merge.
  kNotRecomputation,
  kShared,
  kSavesTooLittle,
  kPeakHolds,
  kUnneeded,
};

struct Verdict {
  Reason reason = Reason::kSavesMemory;
  // The instruction that its readers are to read, if it is merged and has readers left.
  int target = kNoInstruction;

  bool keeps() const { return reason <= Reason::kSavesMemory; }
};

struct Verdicts {
  // One for each duplicate.
  std::vector<Verdict> each;
  // By the model.
  int64_t peak_bytes = 0;
};

// Of all results of an instruction.
int64_t BytesOf(const Recomputation& recomputation, int instruction);

// Starts with all duplicates kept, and merges them one by one against the running total. First go
// those that do not raise the peak, nearest to their originals first, since they may lower it. Then
// go those that save the most work for their bytes, while there is room. Cost: O(n log n).
Verdicts Judge(const Computation& computation, const Recomputation& recomputation,
               const Flops& flops, const Policy& policy);

// What plain CSE would do. Cost: the same.
Verdicts JudgeAsPlainCse(const Recomputation& recomputation);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_REMAT_VERDICTS_H_
