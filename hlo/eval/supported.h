#ifndef HLOKIT_HLO_EVAL_SUPPORTED_H_
#define HLOKIT_HLO_EVAL_SUPPORTED_H_

#include "absl/status/status.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"

namespace hlokit::eval {

// Whether the interpreter can run all that `computation` or `instruction` reaches. If not, the
// error has one located line for each kind of op that it lacks, or names an array that cannot fit.
// Cost: linear in what is reached.
absl::Status CheckSupported(const Computation& computation);
absl::Status CheckSupported(const Instruction& instruction);

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_SUPPORTED_H_
