#ifndef HLOKIT_DRIVER_GATE_COMPILE_TIME_GATE_H_
#define HLOKIT_DRIVER_GATE_COMPILE_TIME_GATE_H_

#include <span>
#include <string>

#include "driver/console.h"

namespace hlokit {

// The whole of the tool, which docs/gate.md describes.
ExitCode CompileTimeGate(std::span<const std::string> arguments);

}  // namespace hlokit

#endif  // HLOKIT_DRIVER_GATE_COMPILE_TIME_GATE_H_
