#ifndef HLOKIT_RUNTIME_PLATFORM_H_
#define HLOKIT_RUNTIME_PLATFORM_H_

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/literal.h"
#include "runtime/executable.h"

namespace hlokit {

// An executable whose code and constants are on a device.
class LoadedExecutable {
 public:
  virtual ~LoadedExecutable() = default;

  // `arguments` are the leaves of the parameters; the result is the leaves of the root. Several
  // threads may run at once, and a run leaves nothing allocated but pinned host memory, for the
  // next run.
  virtual absl::StatusOr<std::vector<Literal>> Run(std::span<const Literal> arguments) const = 0;
};

// Somewhere to run kernels. What it loads stays usable after the platform is gone.
class Platform {
 public:
  virtual ~Platform() = default;

  virtual std::string_view name() const = 0;
  virtual absl::StatusOr<std::unique_ptr<LoadedExecutable>> Load(Executable executable) const = 0;
};

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_PLATFORM_H_
