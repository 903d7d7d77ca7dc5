#ifndef HLOKIT_RUNTIME_HOST_TRANSLATOR_INSTRUCTION_COSTS_H_
#define HLOKIT_RUNTIME_HOST_TRANSLATOR_INSTRUCTION_COSTS_H_

#include <vector>

#include "runtime/host/abi/kernel_abi.h"
#include "runtime/ptx/syntax.h"

namespace hlokit::ptx {

// What a thread adds to its counts when it comes to each instruction. The first of each straight
// run of instructions has the counts of the whole run, and the others have none.
//
// The assembler moves loads to the top of a run. So a run waits for memory at most once, and only
// if it needs a value that no earlier run has waited for.
std::vector<ThreadCounts> CountsOfRuns(const Function& function);

}  // namespace hlokit::ptx

#endif  // HLOKIT_RUNTIME_HOST_TRANSLATOR_INSTRUCTION_COSTS_H_
