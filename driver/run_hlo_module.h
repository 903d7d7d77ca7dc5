#ifndef HLOKIT_DRIVER_RUN_HLO_MODULE_H_
#define HLOKIT_DRIVER_RUN_HLO_MODULE_H_

#include <span>
#include <string>

#include "driver/console.h"

namespace hlokit {

// The whole of the tool, which docs/tools.md describes.
ExitCode RunHloModule(std::span<const std::string> arguments);

}  // namespace hlokit

#endif  // HLOKIT_DRIVER_RUN_HLO_MODULE_H_
