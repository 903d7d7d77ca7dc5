#ifndef HLOKIT_HLO_BUILDER_TUPLES_H_
#define HLOKIT_HLO_BUILDER_TUPLES_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "hlo/ir/computation.h"

namespace hlokit {

// These keep the layouts of their operands, so passes use them on instructions of any kind.
Instruction* AddTuple(Computation& computation, std::span<Instruction* const> elements);
Instruction* AddTupleElement(Instruction* tuple, int64_t index, std::string_view name = "");

}  // namespace hlokit

#endif  // HLOKIT_HLO_BUILDER_TUPLES_H_
