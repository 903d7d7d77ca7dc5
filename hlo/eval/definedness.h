#ifndef HLOKIT_HLO_EVAL_DEFINEDNESS_H_
#define HLOKIT_HLO_EVAL_DEFINEDNESS_H_

#include "hlo/ir/instruction.h"

namespace hlokit {

// Whether an elementwise instruction means anything on its types. XLA's verifier, and so ours, lets
// through some that do not, such as the remainder of complex numbers.
bool IsDefinedOnItsTypes(const Instruction& elementwise);

}  // namespace hlokit

#endif  // HLOKIT_HLO_EVAL_DEFINEDNESS_H_
