#ifndef HLOKIT_TOOLS_DOCTOR_HLO_DOCTOR_H_
#define HLOKIT_TOOLS_DOCTOR_HLO_DOCTOR_H_

#include <span>
#include <string>

#include "tools/common/console.h"

namespace hlokit {

// The whole of `hlo_doctor`, given the arguments after its name.
absl::StatusOr<ExitCode> HloDoctor(std::span<const std::string> arguments);

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_DOCTOR_HLO_DOCTOR_H_
