#include "runtime/run_steps.h"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <variant>

#include "support/status_macros.h"

namespace hlokit {
namespace {

class StepWalker {
 public:
  StepWalker(const Executable& executable, Stream& stream, LoopLimit loop_limit)
      : executable_(executable), stream_(stream), loop_limit_(loop_limit) {}

  absl::Status Walk(std::span<const Step> steps) {
    while (!steps.empty()) {
      const size_t straight = std::ranges::find_if(steps, IsControlFlow) - steps.begin();
      const std::span<const Step> some = steps.first(std::max<size_t>(straight, 1));
      const auto issue = [&] { return RunEach(some); };
      HLOKIT_RETURN_IF_ERROR(straight > 1 ? stream_.Repeatable(some.front(), issue) : issue());
      steps = steps.subspan(some.size());
    }
    return absl::OkStatus();
  }

 private:
  static bool IsControlFlow(const Step& step) {
    return std::holds_alternative<WhileStep>(step.action) ||
           std::holds_alternative<ConditionalStep>(step.action);
  }

  absl::Status RunEach(std::span<const Step> steps) {
    for (const Step& step : steps) {
      HLOKIT_RETURN_IF_ERROR(
          std::visit([this](const auto& action) { return Run(action); }, step.action));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<bool> Continues(const WhileStep& loop, int64_t trips_made) {
    if (loop.trips) return trips_made < *loop.trips;
    HLOKIT_RETURN_IF_ERROR(Walk(loop.condition));
    HLOKIT_ASSIGN_OR_RETURN(const uint32_t predicate, ReadScalar(loop.predicate));
    return predicate != 0;
  }

  absl::Status Run(const LaunchStep& launch) {
    const bool is_empty = executable_.kernels[launch.kernel].block_count() == 0;
    return is_empty ? absl::OkStatus() : stream_.Launch(launch);
  }

  absl::Status Run(const CopyStep& copy) {
    if (copy.to.bytes == 0 || copy.from == copy.to) return absl::OkStatus();
    return stream_.Copy(copy.from, copy.to);
  }

  absl::Status Run(const ZeroStep& zero) {
    return zero.slice.bytes == 0 ? absl::OkStatus() : stream_.Zero(zero.slice);
  }

  absl::Status Run(const WhileStep& loop) {
    const Stopwatch stopwatch;
    for (int64_t iteration = 0;; ++iteration) {
      HLOKIT_ASSIGN_OR_RETURN(const bool continues, Continues(loop, iteration));
      if (!continues) return absl::OkStatus();
      if (const auto objection = loop_limit_.Objection(iteration, stopwatch)) {
        return Exhausted("a while loop of '", executable_.name, "' ", *objection);
      }
      HLOKIT_RETURN_IF_ERROR(Walk(loop.body));
    }
  }

  absl::Status Run(const ConditionalStep& conditional) {
    HLOKIT_ASSIGN_OR_RETURN(const uint32_t selector, ReadScalar(conditional.selector));
    if (conditional.selector.bytes == 1) return Walk(conditional.branches[selector != 0 ? 0 : 1]);
    // Read as unsigned, a negative index is out of range like any other.
    return Walk(conditional.branches[std::min<size_t>(selector, conditional.branches.size() - 1)]);
  }

  absl::StatusOr<uint32_t> ReadScalar(const BufferSlice& slice) {
    uint32_t value = 0;
    HLOKIT_RETURN_IF_ERROR(stream_.Read(slice, [&](std::span<const std::byte> memory) {
      std::memcpy(&value, memory.data(), memory.size());
    }));
    return value;
  }

  const Executable& executable_;
  Stream& stream_;
  LoopLimit loop_limit_;
};

}  // namespace

absl::StatusOr<std::vector<Literal>> ReadResults(const Executable& executable, Stream& stream) {
  std::vector<Literal> results;
  results.reserve(executable.results.size());
  for (const Binding& result : executable.results) {
    if (result.slice.bytes == 0) {
      results.emplace_back(result.shape);
      continue;
    }
    HLOKIT_RETURN_IF_ERROR(stream.Read(result.slice, [&](std::span<const std::byte> memory) {
      results.push_back(ReadFromLayout(result.shape, memory));
    }));
  }
  return results;
}

absl::Status WriteArgument(const Executable& executable, size_t number, const Literal& argument,
                           Stream& stream) {
  const Binding& parameter = executable.parameters[number];
  if (!argument.shape().EqualsIgnoringLayout(parameter.shape)) {
    return Invalid("argument ", number, " of '", executable.name, "' must be ",
                   parameter.shape.ToStringWithoutLayout(), ", found ",
                   argument.shape().ToStringWithoutLayout());
  }
  if (parameter.slice.bytes == 0) return absl::OkStatus();
  return stream.Write(parameter.slice, [&](std::span<std::byte> memory) {
    WriteInLayout(argument, parameter.shape, memory);
  });
}

absl::Status WriteArguments(const Executable& executable, std::span<const Literal> arguments,
                            Stream& stream) {
  if (arguments.size() != executable.parameters.size()) {
    return Invalid("'", executable.name, "' takes ", executable.parameters.size(),
                   " arguments, found ", arguments.size());
  }
  for (size_t i = 0; i < arguments.size(); ++i)
    HLOKIT_RETURN_IF_ERROR(WriteArgument(executable, i, arguments[i], stream));
  return absl::OkStatus();
}

absl::Status IssueSteps(const Executable& executable, Stream& stream, LoopLimit loop_limit) {
  return StepWalker(executable, stream, loop_limit).Walk(executable.steps);
}

absl::StatusOr<std::vector<Literal>> RunSteps(const Executable& executable,
                                              std::span<const Literal> arguments, Stream& stream,
                                              LoopLimit loop_limit) {
  HLOKIT_RETURN_IF_ERROR(WriteArguments(executable, arguments, stream));
  HLOKIT_RETURN_IF_ERROR(IssueSteps(executable, stream, loop_limit));
  // A kernel's fault must be reported even if there is no result to read.
  HLOKIT_RETURN_IF_ERROR(stream.Wait());
  return ReadResults(executable, stream);
}

}  // namespace hlokit
