#ifndef HLOKIT_TOOLS_OPT_STAGES_H_
#define HLOKIT_TOOLS_OPT_STAGES_H_

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "emitters/compile/compile.h"
#include "tools/common/report.h"

namespace hlokit {

// Something that `hlo-opt --stage` can print.
struct OutputStage {
  std::string_view name;
  std::string_view summary;
  // Takes a verified module that far, and notes in the report what that took. Null for `hlo`,
  // whose result is still a module.
  absl::StatusOr<std::string> (*print)(std::unique_ptr<Module> module,
                                       const CompileOptions& options, ModuleReport& report);
};

// In the order of compilation.
std::span<const OutputStage> AllStages();

// An unknown name is InvalidArgument, which lists the known ones.
absl::StatusOr<const OutputStage*> StageNamed(std::string_view name);

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_OPT_STAGES_H_
