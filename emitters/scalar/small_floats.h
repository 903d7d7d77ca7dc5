#ifndef HLOKIT_EMITTERS_SCALAR_SMALL_FLOATS_H_
#define HLOKIT_EMITTERS_SCALAR_SMALL_FLOATS_H_

// The floats of eight bits and fewer, which LLVM lacks. They follow hlo/ir/float_format.h bit for
// bit.

#include "emitters/ir/value.h"

namespace hlokit {

// To f32, which holds them all exactly.
Value DecodeSmallFloat(Value narrow);

// From f32 or f64, with one rounding.
Value EncodeSmallFloat(Value wide, ElementType type);

}  // namespace hlokit

#endif  // HLOKIT_EMITTERS_SCALAR_SMALL_FLOATS_H_
