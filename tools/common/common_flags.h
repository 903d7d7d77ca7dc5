#ifndef HLOKIT_TOOLS_COMMON_COMMON_FLAGS_H_
#define HLOKIT_TOOLS_COMMON_COMMON_FLAGS_H_

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "emitters/compile/compile.h"
#include "hlo/load_module.h"
#include "tools/common/flag_set.h"

namespace hlokit {

// The flags of every tool that compiles.
struct CommonFlags {
  bool help = false;
  InputFormat format = InputFormat::kAuto;
  std::optional<GpuArch> arch;
  CompileOptions compile;
  std::string dump_to;
  std::string report;
};

void AddCommonFlags(FlagSet& set, CommonFlags& flags);

// Reads XLA_FLAGS and then `arguments`, which override it, and prints the warnings. Returns the
// files. Needs: AddCommonFlags(set, flags).
absl::StatusOr<std::vector<std::string>> ParseCommandLine(const FlagSet& set,
                                                          std::span<const std::string> arguments,
                                                          CommonFlags& flags);

// What the flags ask for, for the tool's module of that number. Without --arch, it is `fallback`.
CompileOptions OptionsFor(const CommonFlags& flags, const Module& module, int number,
                          GpuArch fallback);

// The end of every --help.
std::string_view ExitCodeHelp();

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_COMMON_COMMON_FLAGS_H_
