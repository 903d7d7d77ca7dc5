#ifndef HLOKIT_XLA_PASSES_FUSION_READING_H_
#define HLOKIT_XLA_PASSES_FUSION_READING_H_

#include <cstdint>
#include <span>

#include "hlo/ir/instruction.h"
#include "xla_passes/fusion/fusibility.h"

namespace hlokit {

// How a group would read an instruction that joined it. This is an estimate from sizes alone, in
// constant time for each edge; the planner later finds the truth from indexing maps.
struct Reading {
  // From best to worst.
  enum class Access : uint8_t {
    kSameIndex,  // At the index of a result.
    kInOrder,    // In one pass, as by a transpose or a reduce. Storing it on the way is free.
    kAnyhow,
    kPrologue,  // Over and over, by a kContraction or by wide windows.
    kTarget,    // As the array that a kUpdate overwrites.
  };

  int group = 0;
  Access access = Access::kSameIndex;
  // How often each element is evaluated, on average.
  double repeats = 1;
  // Readings with one number are at the same index, and so share their evaluations.
  int64_t index_number = 0;
};

// The one reading that several by the same group amount to. Sorts them.
Reading CombineReadings(std::span<Reading> readings, const Instruction& instruction);

// How `user`, read as `reading`, reads its operand number `i`.
Reading ReadingOfOperand(const Instruction& user, Fusibility::Kind kind, Reading reading, int i);

// Whether each result of `reduce` is read about as often as it has terms, as in a softmax or a
// normalization. The planner then computes it once, in the same kernel or in an earlier one.
bool IsBroadcastBack(const Instruction& reduce, const Reading& reading);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_FUSION_READING_H_
