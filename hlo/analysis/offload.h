#ifndef HLOKIT_HLO_ANALYSIS_OFFLOAD_H_
#define HLOKIT_HLO_ANALYSIS_OFFLOAD_H_

#include <cstdint>

#include "hlo/ir/instruction.h"

// How HLO says that an array waits in the host's memory.
namespace hlokit {

// Whether the layout says `S(5)`.
bool IsHostShape(const Shape& shape);

enum class Move : uint8_t { kNone, kToHost, kToDevice };

// Where an instruction takes its one operand, which is an array. XLA spells a move in three ways,
// from early to late: `annotate_device_placement`; `MoveToHost` and `MoveToDevice`; and a `copy` or
// `copy-start` into or out of `S(5)`. The operand may be there already.
Move MoveOf(const Instruction& instruction);

// For a dynamic-update-slice: the array whose elements it writes, before any change of shape. If
// that is on the host, so is the result: this is how a loop stacks what it offloads.
// Null for other ops.
const Instruction* SourceOfUpdate(const Instruction& instruction);

}  // namespace hlokit

#endif  // HLOKIT_HLO_ANALYSIS_OFFLOAD_H_
