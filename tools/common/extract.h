#ifndef HLOKIT_TOOLS_COMMON_EXTRACT_H_
#define HLOKIT_TOOLS_COMMON_EXTRACT_H_

#include <memory>
#include <span>

#include "hlo/ir/module.h"

namespace hlokit {

// A module whose entry holds copies of `instructions`, with their names, places and metadata. Each
// other operand of theirs becomes a parameter, and those that none of them reads are the result.
//
// Needs: at least one instruction; all of one computation, operands first, and no parameter.
std::unique_ptr<Module> ExtractInstructions(std::span<const Instruction* const> instructions);

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_COMMON_EXTRACT_H_
