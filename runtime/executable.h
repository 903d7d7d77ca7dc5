#ifndef HLOKIT_RUNTIME_EXECUTABLE_H_
#define HLOKIT_RUNTIME_EXECUTABLE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "hlo/ir/shape.h"

namespace hlokit {

// A GPU generation: 80 is sm_80.
struct GpuArch {
  int sm = 80;
  bool operator==(const GpuArch&) const = default;
};

// Kernels that were compiled together.
struct CodeUnit {
  // What Host runs, and what the assembler or the driver gets.
  std::string ptx;
  // Empty unless compiled for CUDA.
  std::string cubin;
  // The NVPTX module as LLVM bitcode, if it was asked for. Host makes PTX of it if there is none.
  std::string bitcode;
};

// A kernel's parameters are pointers to global memory and nothing else.
struct Kernel {
  std::string name;
  int unit = 0;
  // The grid's x and y.
  std::array<int64_t, 2> blocks = {1, 1};
  int threads_per_block = 1;

  // Only other compilers' kernels need the rest. block_y * block_z divides threads_per_block.
  int64_t grid_z = 1;
  int block_y = 1;
  int block_z = 1;
  int64_t dynamic_shared_bytes = 0;
  // Whether threads may return while others still wait for them, or shuffle from them. A GPU allows
  // that. Our kernels never mean to do it, so otherwise Host takes it for a fault.
  bool may_exit_early = false;

  std::array<int64_t, 3> grid() const { return {blocks[0], blocks[1], grid_z}; }
  std::array<int64_t, 3> block() const {
    return {threads_per_block / block_y / block_z, block_y, block_z};
  }
  int64_t block_count() const { return blocks[0] * blocks[1] * grid_z; }
};

// A block of device memory. It starts at a multiple of kAllocationAlignment, and its size is
// rounded up to one, so that an atomic update of a narrow element may touch its whole word.
struct Allocation {
  int64_t bytes = 0;
  // If not empty, the allocation's contents. They are copied once, and no step writes them.
  std::vector<std::byte> constant;
  // Whether it is the host's memory instead, pinned and within the kernels' reach. No constant is.
  bool on_host = false;
};

inline constexpr int64_t kAllocationAlignment = 256;

// Where an array lives.
struct BufferSlice {
  int allocation = 0;
  int64_t offset = 0;
  int64_t bytes = 0;
  bool operator==(const BufferSlice&) const = default;
};

// What a kernel promises about one argument; Host's memory check holds it to that.
enum class Access : uint8_t {
  kRead,    // Never written.
  kWrite,   // Every byte is written exactly once, and none is read.
  kUpdate,  // Holds a value already; any part may be read and written, without races.
};

struct LaunchStep {
  struct Argument {
    BufferSlice slice;
    Access access = Access::kRead;
  };
  int kernel = 0;
  std::vector<Argument> arguments;
  // The instruction that the launch computes, for messages.
  std::string label;
};

// One between the device and the host may overlap with the later steps that leave its slices alone.
struct CopyStep {
  BufferSlice from;
  BufferSlice to;
};

struct ZeroStep {
  BufferSlice slice;
};

struct Step;

// Runs `condition`, and while that leaves the pred at `predicate` true, `body`.
struct WhileStep {
  std::vector<Step> condition;
  BufferSlice predicate;
  std::vector<Step> body;
  // If it is known, the body runs that often, and the condition and the predicate are not used.
  std::optional<int64_t> trips;
};

// Runs one branch. `selector` holds a pred (true is branch 0) or an s32 (out of range is the last).
struct ConditionalStep {
  BufferSlice selector;
  std::vector<std::vector<Step>> branches;
};

struct Step {
  std::variant<LaunchStep, CopyStep, ZeroStep, WhileStep, ConditionalStep> action;
};

// An array that enters or leaves a run. In memory it follows its shape's layout.
struct Binding {
  Shape shape;
  BufferSlice slice;
};

// All that a platform needs to run a compiled module. Plain data: it refers to no HLO.
struct Executable {
  std::string name;
  GpuArch arch;
  std::vector<CodeUnit> units;
  std::vector<Kernel> kernels;
  std::vector<Allocation> allocations;
  // The leaves of the entry's parameters and of its result, in order.
  std::vector<Binding> parameters;
  std::vector<Binding> results;
  std::vector<Step> steps;
};

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_EXECUTABLE_H_
