#include "emitters/compile/executable_steps.h"

#include <algorithm>
#include <span>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "hlo/ir/literal.h"
#include "support/check.h"
#include "support/host_memory.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

Access AccessOf(KernelArgument::Use use) {
  if (use == KernelArgument::Use::kRead) return Access::kRead;
  return use == KernelArgument::Use::kWrite ? Access::kWrite : Access::kUpdate;
}

class StepWriter {
 public:
  StepWriter(const Program& program, const BufferAssignment& assignment, const KernelSet& kernels,
             const ForeignKernels& foreign)
      : program_(program), assignment_(assignment), kernels_(kernels), foreign_(foreign) {}

  // Turns the program's brackets into nested lists.
  std::vector<Step> Steps() const {
    std::vector<Step> steps;
    // The lists being filled, innermost last. A list's own last step is the one that is open.
    std::vector<std::vector<Step>*> open = {&steps};
    for (const ProgramStep& step : program_.steps) Add(step, open);
    return steps;
  }

  std::vector<Binding> Bindings(std::span<const ProgramBinding> leaves) const {
    std::vector<Binding> bindings;
    for (const auto [buffer, shape] : leaves) bindings.push_back({*shape, SliceOf(buffer)});
    return bindings;
  }

  std::vector<std::byte> Constants() const {
    std::vector<std::byte> pool(assignment_.constant_bytes());
    for (int i = 0; i < std::ssize(program_.buffers); ++i) {
      const VirtualBuffer& buffer = program_.buffers[i];
      if (buffer.kind != VirtualBuffer::Kind::kConstant || !buffer.NeedsMemory()) continue;
      WriteInLayout(buffer.instruction->literals()[buffer.leaf], *buffer.shape,
                    std::span(pool).subspan(assignment_.addresses[i].offset, buffer.bytes));
    }
    return pool;
  }

 private:
  BufferSlice SliceOf(int buffer) const {
    const auto [allocation, offset] = assignment_.addresses[buffer];
    return {allocation, offset, program_.buffers[buffer].bytes};
  }

  LaunchStep Launch(const ProgramStep& step) const {
    LaunchStep launch{.kernel = kernels_.number_of[step.plan][step.kernel],
                      .label = step.instruction->name()};
    for (const auto [buffer, use] : step.uses) {
      launch.arguments.push_back({SliceOf(buffer), AccessOf(use)});
    }
    return launch;
  }

  // A foreign kernel does not promise to write each byte of a result just once.
  LaunchStep LaunchForeign(const ProgramStep& step) const {
    const int number = foreign_.number_of.at(step.instruction);
    LaunchStep launch{.kernel = static_cast<int>(kernels_.kernels.size()) + number,
                      .label = step.instruction->name()};
    for (const auto [buffer, use] : step.uses) {
      launch.arguments.push_back(
          {SliceOf(buffer), use == KernelArgument::Use::kRead ? Access::kRead : Access::kUpdate});
    }
    auto result = launch.arguments.begin() + step.instruction->operand_count();
    for (const int64_t place : foreign_.kernels[number].result_places) {
      std::rotate(launch.arguments.begin() + place, result, result + 1);
      ++result;
    }
    return launch;
  }

  void Add(const ProgramStep& step, std::vector<std::vector<Step>*>& open) const {
    using enum ProgramStep::Kind;
    const auto slice = [&](int use) { return SliceOf(step.uses[use].buffer); };
    const auto enclosing = [&open]() -> auto& { return open[open.size() - 2]->back().action; };
    std::vector<Step>& steps = *open.back();
    switch (step.kind) {
      case kStart:
      case kFinish:
        break;
      case kLaunch:
        steps.push_back({Launch(step)});
        break;
      case kPtxCall:
        steps.push_back({LaunchForeign(step)});
        break;
      case kCopy:
      case kTransfer:
        steps.push_back({CopyStep{.from = slice(0), .to = slice(1)}});
        break;
      case kZero:
        steps.push_back({ZeroStep{slice(0)}});
        break;
      case kLibraryCall:
        FailCheck(absl::StrCat(step.instruction->name(), " cannot run"));
      case kLoopBegin:
        open.push_back(&steps.emplace_back().action.emplace<WhileStep>().condition);
        break;
      case kLoopTest:
        std::get<WhileStep>(enclosing()).trips = step.trips;
        if (!step.trips) std::get<WhileStep>(enclosing()).predicate = slice(0);
        open.back() = &std::get<WhileStep>(enclosing()).body;
        break;
      case kBranchBegin:
        steps.push_back({ConditionalStep{.selector = slice(0)}});
        open.emplace_back();
        [[fallthrough]];
      case kBranchNext:
        open.back() = &std::get<ConditionalStep>(enclosing()).branches.emplace_back();
        break;
      case kLoopEnd:
      case kBranchEnd:
        open.pop_back();
        break;
    }
  }

  const Program& program_;
  const BufferAssignment& assignment_;
  const KernelSet& kernels_;
  const ForeignKernels& foreign_;
};

}  // namespace

absl::Status AddSteps(const Program& program, const BufferAssignment& assignment,
                      const KernelSet& kernels, const ForeignKernels& foreign,
                      Executable& executable) {
  // An elided constant gets its values only now, as a literal and then in the pool.
  const Module& module = *program.steps.front().instruction->parent()->parent();
  HLOKIT_RETURN_IF_ERROR(CheckAvailable(
      2 * assignment.constant_bytes(), absl::StrCat(module.file(), ":1:1: holding the constants")));
  const StepWriter writer(program, assignment, kernels, foreign);
  for (size_t i = 0; i < assignment.allocation_bytes.size(); ++i) {
    executable.allocations.push_back(
        {.bytes = assignment.allocation_bytes[i], .on_host = assignment.allocation_on_host[i]});
  }
  executable.allocations[BufferAssignment::kConstants].constant = writer.Constants();
  executable.parameters = writer.Bindings(program.parameters);
  executable.results = writer.Bindings(program.results);
  executable.steps = writer.Steps();
  return absl::OkStatus();
}

}  // namespace hlokit
