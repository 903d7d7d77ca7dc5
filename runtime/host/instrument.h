#ifndef HLOKIT_RUNTIME_HOST_INSTRUMENT_H_
#define HLOKIT_RUNTIME_HOST_INSTRUMENT_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/GlobalVariable.h"

namespace hlokit {

// Makes `function` call kTrapSymbol where x86 would kill the process: at traps, at unreachable code
// and before an undefined integer division.
void GuardTraps(llvm::Function& function);

// Routes each access of `function` through kAccessSymbol, except those that are plainly to its own
// variables, and numbers them from `sites` on. Fails with Unimplemented on an intrinsic whose
// accesses it cannot see.
absl::Status InstrumentAccesses(llvm::Function& function, uint32_t& sites);

// Makes all users of `tables` see tagged pointers, numbered in order.
void TagTables(const std::vector<llvm::GlobalVariable*>& tables);

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HOST_INSTRUMENT_H_
