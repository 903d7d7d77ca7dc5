#ifndef HLOKIT_RUNTIME_HOST_LOWER_NVVM_MATH_H_
#define HLOKIT_RUNTIME_HOST_LOWER_NVVM_MATH_H_

#include "llvm/IR/InstrTypes.h"

namespace hlokit {

// If `call` is an arithmetic NVVM intrinsic or one of libdevice's snippets of inline PTX, replaces
// it with portable IR or a call of a routine (routines.h) and returns true. An `approx` instruction
// becomes the exact operation, so the last bits of a result can differ from a GPU's.
bool LowerNvvmMath(llvm::CallBase& call);

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HOST_LOWER_NVVM_MATH_H_
