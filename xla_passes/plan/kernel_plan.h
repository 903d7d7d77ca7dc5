#ifndef HLOKIT_XLA_PASSES_PLAN_KERNEL_PLAN_H_
#define HLOKIT_XLA_PASSES_PLAN_KERNEL_PLAN_H_

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "xla_passes/plan/body.h"
#include "xla_passes/plan/sort_network.h"

namespace hlokit {

inline constexpr int kWarpSize = 32;

// One thread a point. The body's variable is the point.
struct LoopSchedule {
  int64_t points = 0;
};

// `threads_per_point` threads share each point, and the iterations of its cooperative loops. The
// body's variable is the point. Consecutive threads take `adjacent_points` different points before
// they return to the first, which is what makes their loads contiguous:
//
//                  threads_per_point   adjacent_points
//   row            32 and more         1
//   multi-row      2 to 16             1
//   column         any                 32
//   small column   any                 2 to 16
//
// Both are powers of two, and their product divides the block.
struct ReductionSchedule {
  int64_t points = 0;
  int threads_per_point = 1;
  int adjacent_points = 1;

  // The threads' accumulators are combined by shuffles within each warp. If a point spans warps,
  // each thread then reads some warps' results from shared memory, and they are shuffled again.
  int warps() const;
  int first_shuffles() const;
  int shared_reads() const;
  int second_shuffles() const;
  // How often all that applies the combiner, in each thread.
  int merges() const;
};

// A block fills tiles in shared memory along the input's minor dimension, then drains them along
// the output's. Both bodies have the variables (batch, row, column, depth). `fill` runs along the
// rows, `lanes` at a time, so that its row variable counts groups of `lanes`; its results are
// `lanes` elements for each tile. The part's body does the same along the columns and takes them as
// kStaged nodes.
struct TransposeSchedule {
  int64_t batches = 1;
  int64_t rows = 1;
  int64_t columns = 1;
  // A short minor dimension that stays minor.
  int depth = 1;
  int tile_size = kWarpSize;
  int lanes = 1;
  // How often the loop over a tile holds `fill`, so that as many loads are under way at once.
  int fill_copies = 1;
  Body fill;

  // The elements from one group of `lanes` columns of a tile to the next. Its padding spreads the
  // threads that follow a row over the banks.
  int pitch(ElementType type) const;
  int tile_elements(ElementType type) const { return tile_size / lanes * pitch(type); }
};

// The body's variables are (update, group of `lanes` elements of its window). Its results are
// whether the window is inside, then for each target an offset and the elements that go there, side
// by side. Under kUnique, the offset is a multiple of `lanes`.
struct ScatterSchedule {
  enum class Mode : uint8_t {
    kUnique,  // No two threads meet: load, combine, store.
    kAtomic,  // An atomic operation, or a compare-and-swap loop.
    kSorted,  // A thread combines its run of updates while they hit one offset, then as kAtomic.
    kSerial,  // No atomic operation is wide enough, so one thread does it all.
  };

  Mode mode = Mode::kAtomic;
  int64_t updates = 0;
  // In groups.
  int64_t window = 0;
  int lanes = 1;
  // How many consecutive updates a thread takes.
  int64_t run = 1;
  const Computation* combiner = nullptr;
  // Argument numbers.
  std::vector<int> targets;

  int64_t threads() const;
};

// A dot or convolution as a batch of matrix products, tiled through shared memory. `left` and
// `right` have the variables (batch, row, column, step), and yield one element of an operand;
// `left` does not use the column, nor `right` the row. The part's body is the epilogue: it has the
// first three variables, and takes the sum as a kStaged node.
struct MatmulSchedule {
  static constexpr int kStepsPerTile = 16;
  // The block needs at least so many threads.
  static constexpr int kThreads = 256;

  int64_t batches = 1;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t steps = 1;
  // Of the products and sums.
  ElementType type = ElementType::kF32;
  int tile_size = kWarpSize;
  // Which way each array is contiguous.
  bool left_along_steps = true;
  bool right_along_steps = false;
  bool result_along_rows = false;
  Body left;
  Body right;

  // The elements from one step of an operand's tile to the next. It keeps vectors aligned.
  int pitch() const { return tile_size + 4; }
  // The multiplications and additions of one step, in one thread.
  int operations_per_step() const { return 2 * tile_size * tile_size / kThreads; }
};

// Both bodies have the variables (row, position), and a result for each of the sort's operands. The
// part's body yields the elements, and `offsets` where they go.
struct SortSchedule {
  SortPass pass;
  int64_t rows = 1;
  int64_t length = 1;
  const Computation* comparator = nullptr;
  // Argument numbers; -1 for an array that nothing needs.
  std::vector<int> targets;
  Body offsets;

  // For a step in global memory.
  int64_t pairs_per_row() const;
};

using Schedule = std::variant<LoopSchedule, ReductionSchedule, TransposeSchedule, ScatterSchedule,
                              MatmulSchedule, SortSchedule>;

// One iteration space of a kernel, run by blocks of its own.
struct Part {
  Schedule schedule;
  Body body;
  int64_t blocks = 1;
};

// One element of `instruction`. The body's variable is the element's offset.
struct Function {
  const Instruction* instruction = nullptr;
  Body body;
  // The arguments that it and its callees load.
  std::vector<int> arguments;
};

struct KernelArgument {
  enum class Use : uint8_t {
    kRead,
    kWrite,   // Every byte once, and nothing is read.
    kUpdate,  // Anything else.
  };

  // In FusionPlan::buffers.
  int buffer = 0;
  Use use = Use::kRead;
  ElementType type = ElementType::kPred;
  int storage_bits = 8;
};

// One launch. Its parameters are pointers to its arguments, each aligned to 16 bytes.
struct KernelPlan {
  std::vector<KernelArgument> arguments;
  int threads_per_block = 1;
  // 32 where that provably holds every index, else 64.
  int index_bits = 32;
  std::vector<Part> parts;
  // A function calls only later ones.
  std::vector<Function> functions;
  // Only under InlinePolicy::kAlways: every call is replaced by a copy of its function.
  bool expand_calls = false;

  int64_t blocks() const;
};

std::vector<const Body*> BodiesOf(const Part& part);
std::vector<const Body*> BodiesOf(const KernelPlan& kernel);
std::vector<Body*> BodiesOf(KernelPlan& kernel);

// The most that a kernel may declare statically, and the most pointers that it can be passed.
inline constexpr int64_t kMaxSharedBytes = int64_t{48} * 1024;
inline constexpr int kMaxKernelArguments = 4095;

// At least what the part needs, in a block of any size.
int64_t SharedBytes(const Part& part);

// All of its numbers: "loop over 8192 points".
std::string Describe(const Schedule& schedule);

// Equal for two kernels only if the same code and launch serve both.
std::string KernelKey(const KernelPlan& kernel);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_PLAN_KERNEL_PLAN_H_
