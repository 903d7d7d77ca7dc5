#ifndef HLOKIT_RUNTIME_PLATFORM_H_
#define HLOKIT_RUNTIME_PLATFORM_H_

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "hlo/ir/literal.h"
#include "runtime/executable.h"

namespace hlokit {

// Memory on the device for one run at a time, in which arguments and results stay between runs.
// It is for one thread at a time, and must not outlive its executable.
class Workspace {
 public:
  virtual ~Workspace() = default;

  // `arguments` are the leaves of the parameters.
  virtual absl::Status SetArguments(std::span<const Literal> arguments) = 0;
  // Replaces the leaf with that number, by a new value or by a result of the last run.
  virtual absl::Status SetArgument(int parameter, const Literal& argument) = 0;
  virtual absl::Status SetArgumentToResult(int parameter, int result) = 0;

  // Returns the time that the device took. An argument that is donated then holds its result, and
  // the others are unchanged.
  virtual absl::StatusOr<absl::Duration> Run() = 0;

  virtual absl::StatusOr<std::vector<Literal>> GetResults() = 0;
};

// An executable whose code and constants are on a device.
class LoadedExecutable {
 public:
  virtual ~LoadedExecutable() = default;

  // `arguments` are the leaves of the parameters; the result is the leaves of the root. Several
  // threads may run at once. On CUDA, a run keeps its memory for the next one.
  virtual absl::StatusOr<std::vector<Literal>> Run(std::span<const Literal> arguments) const = 0;

  // The interpreter has none.
  virtual absl::StatusOr<std::unique_ptr<Workspace>> NewWorkspace() const {
    return absl::UnimplementedError("this platform keeps nothing between runs");
  }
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
