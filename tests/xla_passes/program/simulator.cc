#include "tests/xla_passes/program/simulator.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>

#include "absl/strings/str_cat.h"
#include "hlo/eval/interpreter.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

using enum ProgramStep::Kind;
using Bytes = std::span<std::byte>;

constexpr std::byte kGarbage{0xa5};

bool Overlap(Bytes a, Bytes b) {
  return std::less()(a.data(), b.data() + b.size()) && std::less()(b.data(), a.data() + a.size());
}

class Machine {
 public:
  Machine(const Program& program, const BufferAssignment& assignment)
      : program_(program), assignment_(assignment) {
    for (const int64_t bytes : assignment.allocation_bytes) memory_.emplace_back(bytes, kGarbage);
  }

  absl::StatusOr<std::vector<Literal>> Run(std::span<const Literal> arguments) {
    for (const ProgramStep& step : program_.steps) HLOKIT_RETURN_IF_ERROR(Check(step));
    for (const auto [number, use] : program_.steps.front().uses) {
      const VirtualBuffer& buffer = program_.buffers[number];
      if (buffer.kind != VirtualBuffer::Kind::kConstant) continue;
      WriteInLayout(buffer.instruction->literals()[buffer.leaf], *buffer.shape, At(number));
    }
    for (size_t i = 0; i < arguments.size(); ++i) {
      WriteInLayout(arguments[i], *program_.parameters[i].shape, At(program_.parameters[i].buffer));
    }
    for (int i = 0; i < std::ssize(program_.steps); ++i) {
      HLOKIT_ASSIGN_OR_RETURN(i, Execute(i));
    }
    std::vector<Literal> results;
    results.reserve(program_.results.size());
    for (const auto [buffer, shape] : program_.results) {
      results.push_back(ReadFromLayout(*shape, At(buffer)));
    }
    return results;
  }

 private:
  Bytes At(int buffer) {
    const auto [allocation, offset] = assignment_.addresses[buffer];
    return Bytes(memory_[allocation]).subspan(offset, program_.buffers[buffer].bytes);
  }

  absl::Status Check(const ProgramStep& step) {
    const auto fault = [&step](int buffer, std::string_view problem) {
      return absl::InternalError(absl::StrCat(DescribeStep(step), ": b", buffer, " ", problem));
    };
    for (const auto [buffer, use] : step.uses) {
      const auto [allocation, offset] = assignment_.addresses[buffer];
      const int64_t bytes = program_.buffers[buffer].bytes;
      if (offset % (bytes < 256 ? 16 : 256) != 0) return fault(buffer, "is misaligned");
      if (offset + bytes > std::ssize(memory_[allocation])) return fault(buffer, "does not fit");
      if (use == KernelArgument::Use::kRead || step.kind == kStart) continue;
      const VirtualBuffer::Kind kind = program_.buffers[buffer].kind;
      if (kind == VirtualBuffer::Kind::kParameter || kind == VirtualBuffer::Kind::kConstant) {
        return fault(buffer, "is not ours to write");
      }
      for (const BufferUse& other : step.uses) {
        // A kernel that updates a buffer may read it too; one that writes it anew may not.
        const bool may_be_same = step.kind != kLaunch || use == KernelArgument::Use::kUpdate ||
                                 other.use == KernelArgument::Use::kWrite;
        if (other.buffer == buffer && may_be_same) continue;
        if (Overlap(At(buffer), At(other.buffer))) return fault(buffer, "overlaps another");
      }
    }
    return absl::OkStatus();
  }

  // The nearest bracket of that kind that is not nested deeper than step `from`.
  int Find(int from, int direction, ProgramStep::Kind kind) const {
    int depth = 0;
    for (int i = from + direction;; i += direction) {
      const ProgramStep::Kind here = program_.steps[i].kind;
      if (depth == 0 && here == kind) return i;
      if (here == kLoopBegin || here == kBranchBegin) depth += direction;
      if (here == kLoopEnd || here == kBranchEnd) depth -= direction;
    }
  }

  int ChooseBranch(int begin) {
    const ProgramStep& step = program_.steps[begin];
    const Bytes selector = At(step.uses[0].buffer);
    const int last = static_cast<int>(step.instruction->callees().size()) - 1;
    int32_t branch = selector[0] == std::byte{0} ? 1 : 0;
    if (selector.size() == sizeof(branch)) std::memcpy(&branch, selector.data(), sizeof(branch));
    if (branch < 0 || branch > last) branch = last;
    for (; branch > 0; --branch) begin = Find(begin, 1, kBranchNext);
    return begin;
  }

  // Returns the step after which to go on.
  absl::StatusOr<int> Execute(int i) {
    const ProgramStep& step = program_.steps[i];
    if (step.kind == kLaunch) HLOKIT_RETURN_IF_ERROR(Launch(step));
    if (step.kind == kCopy || step.kind == kTransfer) {
      std::ranges::copy(At(step.uses[0].buffer), At(step.uses[1].buffer).begin());
    }
    if (step.kind == kZero) std::ranges::fill(At(step.uses[0].buffer), std::byte{0});
    if (step.kind == kLoopTest && (step.trips ? trips_made_[i]++ == *step.trips
                                              : At(step.uses[0].buffer)[0] == std::byte{0})) {
      trips_made_.erase(i);

      return Find(i, 1, kLoopEnd);
    }
    if (step.kind == kLoopEnd) return Find(i, -1, kLoopBegin);
    if (step.kind == kBranchBegin) return ChooseBranch(i);
    if (step.kind == kBranchNext) return Find(i, 1, kBranchEnd);
    return i;
  }

  // Each kernel reads its operands, and scribbles over what it writes. The last one then fills in
  // the results.
  absl::Status Launch(const ProgramStep& step) {
    const FusionPlan& plan = program_.plans[step.plan];
    if (step.kernel == 0) StartFusion(plan);
    const std::vector<KernelArgument>& arguments = plan.kernels[step.kernel].arguments;
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (!places_.emplace(arguments[i].buffer, At(step.uses[i].buffer)).second) continue;
      const int starts_as = plan.buffers[arguments[i].buffer].starts_as;
      const PlanBuffer& read = plan.buffers[starts_as < 0 ? arguments[i].buffer : starts_as];
      if (read.kind != PlanBuffer::Kind::kOperand) continue;
      operands_[read.leaf] = ReadFromLayout(read.array->shape(), At(step.uses[i].buffer));
    }
    for (const auto [buffer, use] : step.uses) {
      if (use == KernelArgument::Use::kWrite) std::ranges::fill(At(buffer), kGarbage);
    }
    if (step.kernel + 1 < std::ssize(plan.kernels)) return absl::OkStatus();

    HLOKIT_ASSIGN_OR_RETURN(const std::vector<Literal> results, Interpret(*plan.flat, operands_));
    for (const auto& [number, place] : places_) {
      const PlanBuffer& buffer = plan.buffers[number];
      if (buffer.kind != PlanBuffer::Kind::kResult) continue;
      WriteInLayout(results[buffer.leaf], buffer.array->shape(), place);
    }
    return absl::OkStatus();
  }

  void StartFusion(const FusionPlan& plan) {
    places_.clear();
    operands_.clear();
    for (const Instruction* parameter : plan.flat->entry()->parameters()) {
      for (const Shape* leaf : parameter->shape().leaves()) operands_.emplace_back(*leaf);
    }
  }

  const Program& program_;
  // By the step of a loop's test.
  std::map<int, int64_t> trips_made_;
  const BufferAssignment& assignment_;
  std::vector<std::vector<std::byte>> memory_;
  // Of the fusion under way.
  std::map<int, Bytes> places_;
  std::vector<Literal> operands_;
};

}  // namespace

absl::StatusOr<std::vector<Literal>> Simulate(const Program& program,
                                              const BufferAssignment& assignment,
                                              std::span<const Literal> arguments) {
  return Machine(program, assignment).Run(arguments);
}

}  // namespace hlokit
