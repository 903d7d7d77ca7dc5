#include "runtime/verify_executable.h"

#include <cstdint>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "support/status_macros.h"

namespace hlokit {
namespace {

constexpr int kMaxThreadsPerBlock = 1024;
constexpr int64_t kMaxGridColumns = (int64_t{1} << 31) - 1;
constexpr int64_t kMaxGridRows = 65535;
constexpr int kMaxBlockZ = 64;
// That of sm_90, which has the most.
constexpr int64_t kMaxSharedBytes = int64_t{227} * 1024;

class Verifier {
 public:
  explicit Verifier(const Executable& executable) : executable_(executable) {}

  absl::Status Run() const {
    for (const Allocation& allocation : executable_.allocations) {
      if (std::cmp_less(allocation.bytes, allocation.constant.size())) {
        return Error("an allocation of ", allocation.bytes, " bytes holds a constant of ",
                     allocation.constant.size());
      }
      if (allocation.on_host && !allocation.constant.empty()) {
        return Error("a constant is on the host");
      }
    }
    for (const Kernel& kernel : executable_.kernels) HLOKIT_RETURN_IF_ERROR(Verify(kernel));
    for (const Binding& parameter : executable_.parameters) {
      HLOKIT_RETURN_IF_ERROR(Verify(parameter, Access::kWrite));
    }
    for (const Binding& result : executable_.results) {
      HLOKIT_RETURN_IF_ERROR(Verify(result, Access::kRead));
    }
    return VerifySteps(executable_.steps);
  }

 private:
  template <typename... Parts>
  absl::Status Error(const Parts&... parts) const {
    return Invalid("executable '", executable_.name, "': ", parts...);
  }

  absl::Status Verify(const Kernel& kernel) const {
    if (kernel.unit < 0 || kernel.unit >= std::ssize(executable_.units)) {
      return Error("kernel '", kernel.name, "' is in unit ", kernel.unit, ", which does not exist");
    }
    const auto [columns, rows] = kernel.blocks;
    if (columns < 0 || columns > kMaxGridColumns || rows < 0 || rows > kMaxGridRows ||
        kernel.threads_per_block < 1 || kernel.threads_per_block > kMaxThreadsPerBlock) {
      return Error("kernel '", kernel.name, "' has ", columns, "x", rows, " blocks of ",
                   kernel.threads_per_block, " threads; a GPU allows ", kMaxGridColumns, "x",
                   kMaxGridRows, " blocks of 1 to ", kMaxThreadsPerBlock);
    }
    if (kernel.grid_z < 0 || kernel.grid_z > kMaxGridRows || kernel.block_y < 1 ||
        kernel.block_z < 1 || kernel.block_z > kMaxBlockZ ||
        kernel.threads_per_block % (int64_t{kernel.block_y} * kernel.block_z) != 0) {
      return Error("kernel '", kernel.name, "' has a grid_z of ", kernel.grid_z, " and ",
                   kernel.block_y, "x", kernel.block_z, " rows in a block, which no GPU allows");
    }
    if (kernel.dynamic_shared_bytes < 0 || kernel.dynamic_shared_bytes > kMaxSharedBytes) {
      return Error("kernel '", kernel.name, "' has ", kernel.dynamic_shared_bytes,
                   " bytes of dynamic shared memory; no GPU allows over ", kMaxSharedBytes);
    }
    return absl::OkStatus();
  }

  absl::Status Verify(const BufferSlice& slice, Access access) const {
    if (slice.bytes == 0) return absl::OkStatus();  // It needs no memory.
    if (slice.allocation < 0 || slice.allocation >= std::ssize(executable_.allocations)) {
      return Error("allocation ", slice.allocation, " does not exist");
    }
    const Allocation& allocation = executable_.allocations[slice.allocation];
    if (slice.offset < 0 || slice.bytes < 0 || slice.bytes > allocation.bytes - slice.offset) {
      return Error(slice.bytes, " bytes at offset ", slice.offset, " do not fit allocation ",
                   slice.allocation, ", which has ", allocation.bytes);
    }
    if (access != Access::kRead && !allocation.constant.empty()) {
      return Error("allocation ", slice.allocation, " is a constant, but is written");
    }
    return absl::OkStatus();
  }

  absl::Status Verify(const Binding& binding, Access access) const {
    if (binding.shape.is_tuple() || binding.shape.byte_size() != binding.slice.bytes) {
      return Error(binding.shape.ToString(), " is not an array of ", binding.slice.bytes, " bytes");
    }
    return Verify(binding.slice, access);
  }

  absl::Status VerifySteps(std::span<const Step> steps) const {
    for (const Step& step : steps) {
      HLOKIT_RETURN_IF_ERROR(
          std::visit([this](const auto& action) { return Verify(action); }, step.action));
    }
    return absl::OkStatus();
  }

  absl::Status Verify(const LaunchStep& launch) const {
    if (launch.kernel < 0 || launch.kernel >= std::ssize(executable_.kernels)) {
      return Error("'", launch.label, "' launches kernel ", launch.kernel,
                   ", which does not exist");
    }
    for (const LaunchStep::Argument& argument : launch.arguments) {
      HLOKIT_RETURN_IF_ERROR(Verify(argument.slice, argument.access));
    }
    return absl::OkStatus();
  }

  absl::Status Verify(const CopyStep& copy) const {
    const auto& [from, to] = copy;
    HLOKIT_RETURN_IF_ERROR(Verify(from, Access::kRead));
    HLOKIT_RETURN_IF_ERROR(Verify(to, Access::kWrite));
    if (from.bytes != to.bytes) return Error("a copy of ", from.bytes, " bytes into ", to.bytes);
    if (from != to && from.allocation == to.allocation && from.offset < to.offset + to.bytes &&
        to.offset < from.offset + from.bytes) {
      return Error("a copy within allocation ", to.allocation, " overlaps itself");
    }
    return absl::OkStatus();
  }

  absl::Status Verify(const ZeroStep& zero) const { return Verify(zero.slice, Access::kWrite); }

  absl::Status Verify(const WhileStep& loop) const {
    if (loop.trips)
      return *loop.trips < 0 ? Error("a loop has ", *loop.trips, " trips") : VerifySteps(loop.body);
    if (loop.predicate.bytes != 1) return Error("a while loop's predicate is not one byte");
    HLOKIT_RETURN_IF_ERROR(Verify(loop.predicate, Access::kRead));
    HLOKIT_RETURN_IF_ERROR(VerifySteps(loop.condition));
    return VerifySteps(loop.body);
  }

  absl::Status Verify(const ConditionalStep& conditional) const {
    const int64_t bytes = conditional.selector.bytes;
    const int64_t branches = std::ssize(conditional.branches);
    if (!(bytes == 1 && branches == 2) && !(bytes == 4 && branches > 0)) {
      return Error("a selector of ", bytes, " bytes cannot choose among ", branches, " branches");
    }
    HLOKIT_RETURN_IF_ERROR(Verify(conditional.selector, Access::kRead));
    for (const std::vector<Step>& branch : conditional.branches) {
      HLOKIT_RETURN_IF_ERROR(VerifySteps(branch));
    }
    return absl::OkStatus();
  }

  const Executable& executable_;
};

}  // namespace

absl::Status VerifyExecutable(const Executable& executable) { return Verifier(executable).Run(); }

}  // namespace hlokit
