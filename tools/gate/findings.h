#ifndef HLOKIT_TOOLS_GATE_FINDINGS_H_
#define HLOKIT_TOOLS_GATE_FINDINGS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "tools/common/console.h"

// What a run of the gate has to say, and its four forms.
namespace hlokit {

// Raised when a field of --report goes away or changes its meaning.
inline constexpr int kGateReportVersion = 1;

struct Finding {
  enum class Kind : uint8_t {
    kFailed,  // It hung, crashed or was refused.
    kWorse,
    kChanged,
    kNew,
    kRemoved,
    kBetter,
  };

  Kind kind = Kind::kWorse;
  // For growth, a pattern for the family: `stencil_*.hlo`.
  std::string file;
  std::string fusion;
  std::string stage;
  // Empty unless it is kWorse or kBetter, which have the two values.
  std::string figure;
  double before = 0;
  double after = 0;
  std::string detail;
  ExitCode code = ExitCode::kSuccess;
  // The files that it would take more measurements of to be surer. None for a count.
  std::vector<std::string> timed_files;
};

struct GateReport {
  // The files that were given.
  std::vector<std::string> files;
  std::vector<Finding> findings;
  // How it judged, in sentences.
  std::vector<std::string> notes;

  ExitCode code() const;
};

std::string FormatTable(const GateReport& report);
std::string FormatMarkdown(const GateReport& report);
std::string FormatJson(const GateReport& report);
// A test case for each file, and for each family or removed file that has a finding.
std::string FormatJunit(const GateReport& report);

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_GATE_FINDINGS_H_
