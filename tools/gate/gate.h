#ifndef HLOKIT_TOOLS_GATE_GATE_H_
#define HLOKIT_TOOLS_GATE_GATE_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/gate/baseline.h"
#include "tools/gate/findings.h"
#include "tools/gate/gate_flags.h"

namespace hlokit {

struct GateOutcome {
  GateReport report;
  // Under --update, and if the report has no failure: the records of the new baseline.
  std::vector<Record> records;
};

// Measures the files and judges them against the baseline, which may be empty.
//
// A file is measured only until it has failed, so a plan that has blown up is never compiled. An
// error is a file that cannot be read or a command that cannot be run.
absl::StatusOr<GateOutcome> RunGate(std::span<const std::string> files, const Baseline& baseline,
                                    const GateFlags& flags);

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_GATE_GATE_H_
