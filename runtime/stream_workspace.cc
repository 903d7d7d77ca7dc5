#include "runtime/stream_workspace.h"

#include <algorithm>

#include "support/status_macros.h"

namespace hlokit {

absl::Status StreamWorkspace::CheckParameter(int parameter) const {
  if (parameter >= 0 && parameter < std::ssize(is_set_)) return absl::OkStatus();
  return Invalid("'", executable_.name, "' has no argument ", parameter);
}

absl::Status StreamWorkspace::CheckHasResults() const {
  if (has_results_) return absl::OkStatus();
  return Invalid("'", executable_.name, "' has no results until a run has succeeded");
}

absl::Status StreamWorkspace::SetArguments(std::span<const Literal> arguments) {
  HLOKIT_RETURN_IF_ERROR(
      WithStream([&](Stream& stream) { return WriteArguments(executable_, arguments, stream); }));
  is_set_.assign(is_set_.size(), true);
  return absl::OkStatus();
}

absl::Status StreamWorkspace::SetArgument(int parameter, const Literal& argument) {
  HLOKIT_RETURN_IF_ERROR(CheckParameter(parameter));
  HLOKIT_RETURN_IF_ERROR(WithStream(
      [&](Stream& stream) { return WriteArgument(executable_, parameter, argument, stream); }));
  is_set_[parameter] = true;
  return absl::OkStatus();
}

absl::Status StreamWorkspace::SetArgumentToResult(int parameter, int result) {
  HLOKIT_RETURN_IF_ERROR(CheckParameter(parameter));
  HLOKIT_RETURN_IF_ERROR(CheckHasResults());
  if (result < 0 || result >= std::ssize(executable_.results))
    return Invalid("'", executable_.name, "' has no result ", result);
  const Binding& from = executable_.results[result];
  const Binding& to = executable_.parameters[parameter];
  if (from.shape != to.shape) {
    return Invalid("argument ", parameter, " of '", executable_.name, "' must be ",
                   to.shape.ToString(), ", and result ", result, " is ", from.shape.ToString());
  }
  if (to.slice.bytes == 0 || from.slice == to.slice) return absl::OkStatus();
  return WithStream([&](Stream& stream) { return stream.Copy(from.slice, to.slice); });
}

absl::StatusOr<absl::Duration> StreamWorkspace::Run() {
  if (const auto unset = std::ranges::find(is_set_, false); unset != is_set_.end())
    return Invalid("argument ", unset - is_set_.begin(), " of '", executable_.name,
                   "' has not been set");
  has_results_ = false;
  absl::Duration time;
  HLOKIT_RETURN_IF_ERROR(WithStream([&](Stream& stream) -> absl::Status {
    HLOKIT_ASSIGN_OR_RETURN(
        time, stream.Time([&] { return IssueSteps(executable_, stream, loop_limit_); }));
    return absl::OkStatus();
  }));
  has_results_ = true;
  return time;
}

absl::StatusOr<std::vector<Literal>> StreamWorkspace::GetResults() {
  HLOKIT_RETURN_IF_ERROR(CheckHasResults());
  std::vector<Literal> results;
  HLOKIT_RETURN_IF_ERROR(WithStream([&](Stream& stream) -> absl::Status {
    HLOKIT_ASSIGN_OR_RETURN(results, ReadResults(executable_, stream));
    return absl::OkStatus();
  }));
  return results;
}

}  // namespace hlokit
