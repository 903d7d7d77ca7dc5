#ifndef HLOKIT_DRIVER_DOCTOR_HLO_DOCTOR_H_
#define HLOKIT_DRIVER_DOCTOR_HLO_DOCTOR_H_

#include <span>
#include <string>

#include "driver/console.h"

namespace hlokit {

// The whole of `hlo_doctor`, given the arguments after its name.
ExitCode HloDoctor(std::span<const std::string> arguments);

}  // namespace hlokit

#endif  // HLOKIT_DRIVER_DOCTOR_HLO_DOCTOR_H_
