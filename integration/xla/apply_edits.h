#ifndef HLOKIT_INTEGRATION_XLA_APPLY_EDITS_H_
#define HLOKIT_INTEGRATION_XLA_APPLY_EDITS_H_

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hlokit.h"
#include "xla/hlo/ir/hlo_module.h"

namespace hlokit {

// Edits go by names. XLA keeps these unique as a rule, but a pass may set any.
void MakeNamesUnique(xla::HloModule& module);

// Applies the edits of `result`, but for those in computations outside `execution_threads`; an
// empty set means all threads. Returns whether it applied any.
//
// Needs: the module that the result was made from, unchanged since.
// Cost:  XLA reads the rewritten module once, to copy what is new from it.
absl::StatusOr<bool> ApplyEdits(const HlokitResult& result,
                                const absl::flat_hash_set<absl::string_view>& execution_threads,
                                xla::HloModule& module);

}  // namespace hlokit

#endif  // HLOKIT_INTEGRATION_XLA_APPLY_EDITS_H_
