#ifndef HLOKIT_INTEGRATION_C_REQUEST_H_
#define HLOKIT_INTEGRATION_C_REQUEST_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/executable.h"
#include "xla_passes/pipeline.h"

namespace hlokit {

// The one pass that is not among AllPasses(), because it needs the emitters.
inline constexpr std::string_view kEmitKernels = "emit-kernels";

// The arguments of hlokit_rewrite, but for the module.
struct Request {
  enum class Output : uint8_t { kProto, kText, kEdits };

  std::vector<std::string> passes;
  Output output = Output::kProto;
  std::string file = "<module>";
  PassOptions options;
  GpuArch arch;
  std::optional<std::vector<std::string>> fusions;
};

// Errors: InvalidArgument, which names the pass or option and says what would be right.
absl::StatusOr<Request> ParseRequest(std::string_view passes,
                                     std::span<const std::string_view> options);

}  // namespace hlokit

#endif  // HLOKIT_INTEGRATION_C_REQUEST_H_
