#ifndef HLOKIT_TOOLS_RUN_ISOLATE_H_
#define HLOKIT_TOOLS_RUN_ISOLATE_H_

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "hlo/data/compare.h"
#include "hlo/ir/module.h"
#include "runtime/platform.h"

namespace hlokit {

using ModuleLoader =
    std::function<absl::StatusOr<std::unique_ptr<LoadedExecutable>>(const Module&)>;

// Interprets the module, through its calls, loops and branches. Each instruction that launches
// kernels is also loaded and run alone, on the interpreter's operands, so that no earlier error
// reaches it. Describes the first whose results differ, as `file:line:column: ...`. With
// `excuses_rounding`, that is the first whose difference Sensitivity calls a fault.
//
// Needs: a module that compiles, and ends on these arguments.
// Cost:  one interpretation, and one load for each such instruction.
absl::StatusOr<std::optional<std::string>> FindFirstWrongInstruction(
    const Module& module, std::span<const Literal> arguments, const ModuleLoader& load,
    const Tolerance& tolerance, bool excuses_rounding = false);

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_RUN_ISOLATE_H_
