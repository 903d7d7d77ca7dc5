#ifndef HLOKIT_RUNTIME_STREAM_WORKSPACE_H_
#define HLOKIT_RUNTIME_STREAM_WORKSPACE_H_

#include <vector>

#include "runtime/platform.h"
#include "runtime/run_steps.h"

namespace hlokit {

// The part of a Workspace that all platforms share.
class StreamWorkspace : public Workspace {
 public:
  // Needs: `executable` is verified.
  StreamWorkspace(const Executable& executable, LoopLimit loop_limit)
      : executable_(executable), loop_limit_(loop_limit), is_set_(executable.parameters.size()) {}

  absl::Status SetArguments(std::span<const Literal> arguments) final;
  absl::Status SetArgument(int parameter, const Literal& argument) final;
  absl::Status SetArgumentToResult(int parameter, int result) final;
  absl::StatusOr<absl::Duration> Run() final;
  absl::StatusOr<std::vector<Literal>> GetResults() final;

 protected:
  // Gives `work` the stream, which is the same each time.
  virtual absl::Status WithStream(absl::FunctionRef<absl::Status(Stream&)> work) = 0;

 private:
  absl::Status CheckParameter(int parameter) const;
  absl::Status CheckHasResults() const;

  const Executable& executable_;
  const LoopLimit loop_limit_;
  std::vector<bool> is_set_;
  bool has_results_ = false;
};

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_STREAM_WORKSPACE_H_
