#include "runtime/host/host_platform.h"

#include <sys/sysinfo.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/host/aligned_buffer.h"
#include "runtime/host/jit.h"
#include "runtime/host/launch.h"
#include "runtime/host/thread_pool.h"
#include "runtime/memory_map.h"
#include "runtime/memory_meter.h"
#include "runtime/run_steps.h"
#include "runtime/stream.h"
#include "runtime/stream_workspace.h"
#include "runtime/verify_executable.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

// Fills a checked run's workspace, so that relying on fresh memory being zero shows in the result.
constexpr int kJunkByte = 0x7b;

// Linux may grant more than it has, and kills the process that then uses it.
bool FitsInMachine(int64_t bytes) {
  static const uint64_t kMachineBytes = [] {
    struct sysinfo info = {};
    return sysinfo(&info) == 0 ? (info.totalram + info.totalswap) * info.mem_unit : UINT64_MAX;
  }();
  return std::cmp_less_equal(bytes, kMachineBytes);
}

absl::StatusOr<AlignedBuffer> Allocate(int64_t bytes) {
  AlignedBuffer buffer = FitsInMachine(bytes) ? AllocateAligned(bytes) : nullptr;
  if (buffer != nullptr) return buffer;
  return Exhausted("out of memory on Host: the executable needs ", bytes, " bytes");
}

// All that runs share.
struct HostProgram {
  HostOptions options;
  std::shared_ptr<ThreadPool> pool;
  Executable executable;
  MemoryMap map;
  AlignedBuffer constants;
  std::unique_ptr<JitCode> code;
};

class HostStream final : public Stream {
 public:
  // Here both are the same memory, so `memory` holds the workspace and then what is on the host.
  HostStream(const HostProgram& program, std::byte* memory)
      : program_(program),
        blocks_{program.constants.get(), memory, memory + program.map.workspace_bytes()} {}

  absl::Status Write(const BufferSlice& slice,
                     absl::FunctionRef<void(std::span<std::byte>)> fill) override {
    fill(std::span(Address(slice), slice.bytes));
    return absl::OkStatus();
  }

  absl::Status Read(const BufferSlice& slice,
                    absl::FunctionRef<void(std::span<const std::byte>)> use) override {
    use(std::span(Address(slice), slice.bytes));
    return absl::OkStatus();
  }

  absl::Status Launch(const LaunchStep& launch) override {
    const Kernel& kernel = program_.executable.kernels[launch.kernel];
    const TraceSpan span(program_.options.trace, "launch", kernel.name, launch.label);
    absl::Status status = RunKernel(kernel, program_.code->kernel(launch.kernel), launch);
    if (status.ok()) return status;
    return {status.code(), absl::StrCat("kernel '", kernel.name, "' for '", launch.label,
                                        "': ", status.message())};
  }

  absl::Status Copy(const BufferSlice& from, const BufferSlice& to) override {
    std::memcpy(Address(to), Address(from), to.bytes);
    return absl::OkStatus();
  }

  absl::Status Zero(const BufferSlice& slice) override {
    std::memset(Address(slice), 0, slice.bytes);
    return absl::OkStatus();
  }

  absl::Status Wait() override { return absl::OkStatus(); }

 private:
  std::byte* Address(const BufferSlice& slice) const { return program_.map.Locate(slice, blocks_); }

  absl::Status RunKernel(const Kernel& kernel, const HostKernel& code, const LaunchStep& launch) {
    if (std::ssize(launch.arguments) != code.parameter_count) {
      return Invalid("it takes ", code.parameter_count, " arguments, found ",
                     launch.arguments.size());
    }
    addresses_.clear();
    for (const auto& argument : launch.arguments) addresses_.push_back(Address(argument.slice));
    return program_.options.check_memory
               ? RunGridChecked(kernel, code, addresses_, launch, program_.options.traffic)
               : RunGrid(kernel, code, addresses_, *program_.pool);
  }

  const HostProgram& program_;
  MemoryBlocks<std::byte*> blocks_;
  std::vector<void*> addresses_;
};

class HostWorkspace final : public StreamWorkspace {
 public:
  HostWorkspace(const HostProgram& program, AlignedBuffer memory)
      : StreamWorkspace(program.executable, program.options.loop_limit),
        memory_(std::move(memory)),
        stream_(program, memory_.get()) {}

 private:
  absl::Status WithStream(absl::FunctionRef<absl::Status(Stream&)> work) override {
    return work(stream_);
  }

  AlignedBuffer memory_;
  HostStream stream_;
};

class HostExecutable final : public LoadedExecutable {
 public:
  explicit HostExecutable(HostProgram program) : program_(std::move(program)) {}

  absl::StatusOr<std::vector<Literal>> Run(std::span<const Literal> arguments) const override {
    HLOKIT_ASSIGN_OR_RETURN(const AlignedBuffer workspace, AllocateWorkspace());
    HostStream stream(program_, workspace.get());
    const auto run = [&](Stream& on) {
      return RunSteps(program_.executable, arguments, on, program_.options.loop_limit);
    };
    if (program_.options.high_water == nullptr) return run(stream);
    MeteredStream metered(program_.executable, stream);
    absl::StatusOr<std::vector<Literal>> results = run(metered);
    *program_.options.high_water = metered.FindHighWater();
    return results;
  }

  absl::StatusOr<std::unique_ptr<Workspace>> NewWorkspace() const override {
    HLOKIT_ASSIGN_OR_RETURN(AlignedBuffer memory, AllocateWorkspace());
    return std::make_unique<HostWorkspace>(program_, std::move(memory));
  }

 private:
  absl::StatusOr<AlignedBuffer> AllocateWorkspace() const {
    const int64_t bytes = program_.map.workspace_bytes() + program_.map.host_bytes();
    HLOKIT_ASSIGN_OR_RETURN(AlignedBuffer memory, Allocate(bytes));
    if (program_.options.check_memory) std::memset(memory.get(), kJunkByte, bytes);
    return memory;
  }

  HostProgram program_;
};

// Moves the constants out of `allocations`.
absl::StatusOr<AlignedBuffer> PlaceConstants(std::vector<Allocation>& allocations,
                                             const MemoryMap& map) {
  HLOKIT_ASSIGN_OR_RETURN(AlignedBuffer block, Allocate(map.constant_bytes()));
  for (int i = 0; i < std::ssize(allocations); ++i) {
    const std::vector<std::byte> constant = std::exchange(allocations[i].constant, {});
    const BufferSlice slice = {.allocation = i, .bytes = std::ssize(constant)};
    std::ranges::copy(constant, map.Locate<std::byte*>(slice, {.constants = block.get()}));
  }
  return block;
}

class HostPlatform final : public Platform {
 public:
  explicit HostPlatform(HostOptions options)
      : options_(options), pool_(std::make_shared<ThreadPool>(options.threads)) {}

  std::string_view name() const override { return "Host"; }

  absl::StatusOr<std::unique_ptr<LoadedExecutable>> Load(Executable executable) const override {
    HLOKIT_RETURN_IF_ERROR(VerifyExecutable(executable));
    HostProgram program = {.options = options_, .pool = pool_};
    HLOKIT_ASSIGN_OR_RETURN(program.map, MemoryMap::Create(executable.allocations));
    HLOKIT_ASSIGN_OR_RETURN(program.constants, PlaceConstants(executable.allocations, program.map));
    const ptx::TranslationOptions translation = {
        .check_memory = options_.check_memory,
        .approximation_direction = static_cast<int>(options_.approx_error)};
    HLOKIT_ASSIGN_OR_RETURN(program.code, JitCode::Compile(executable, translation, *pool_));
    executable.units.clear();
    program.executable = std::move(executable);
    return std::make_unique<HostExecutable>(std::move(program));
  }

 private:
  HostOptions options_;
  std::shared_ptr<ThreadPool> pool_;
};

}  // namespace

std::unique_ptr<Platform> MakeHostPlatform(HostOptions options) {
  options.check_memory |= options.traffic != nullptr;
  return std::make_unique<HostPlatform>(options);
}

}  // namespace hlokit
