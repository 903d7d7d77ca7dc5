#ifndef HLOKIT_XLA_PASSES_PROGRAM_LIVENESS_H_
#define HLOKIT_XLA_PASSES_PROGRAM_LIVENESS_H_

#include <vector>

#include "absl/container/inlined_vector.h"
#include "xla_passes/program/program.h"

namespace hlokit {

// Each step has two moments. A copy reads in the first and writes in the second, so that a source
// that dies there and its target never meet. A kernel holds all its arguments through both.
constexpr int ReadMoment(int step) { return 2 * step; }
constexpr int WriteMoment(int step) { return 2 * step + 1; }
constexpr int StepOf(int moment) { return moment / 2; }

// Moments `first` to `last`, both included.
struct MomentRange {
  int first = 0;
  int last = 0;
};

// Sorted and disjoint.
using LiveIntervals = absl::InlinedVector<MomentRange, 1>;

// For each buffer, the moments at which it is written or holds a value that may still be read.
// A value from outside a loop lives through all of the loop. One that only a later branch reads
// is dead in the earlier branches.
//
// Needs: the last write before a read, by step number, happens on every path to that read.
//        ProgramBuilder's output is so, since its brackets rewrite what they carry.
// Cost:  the uses times the depth of control flow.
std::vector<LiveIntervals> ComputeLiveness(const Program& program);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_PROGRAM_LIVENESS_H_
