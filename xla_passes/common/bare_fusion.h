#ifndef HLOKIT_XLA_PASSES_COMMON_BARE_FUSION_H_
#define HLOKIT_XLA_PASSES_COMMON_BARE_FUSION_H_

#include "hlo/ir/module.h"

namespace hlokit {

// A file without ENTRY whose last computation holds no fusion is the body of one fusion, as in
// XLA's emitter tests. This gives it an entry that is that fusion, and returns whether it did.
// A computation with control flow, or anything else that no fusion can hold, stays the entry.
bool WrapBareFusionBody(Module& module);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_COMMON_BARE_FUSION_H_
