#ifndef HLOKIT_HLO_EVAL_SCAN_H_
#define HLOKIT_HLO_EVAL_SCAN_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/eval/operation.h"

namespace hlokit::eval {

// One slice after another. A cumulative sum of floats is taken in f64, and each output rounded
// once.
absl::StatusOr<std::vector<Literal>> Scan(const Instruction& scan,
                                          std::span<const Literal* const> operands,
                                          Context& context);

}  // namespace hlokit::eval

#endif  // HLOKIT_HLO_EVAL_SCAN_H_
