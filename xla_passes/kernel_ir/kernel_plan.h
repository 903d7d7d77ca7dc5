#ifndef HLOKIT_XLA_PASSES_KERNEL_IR_KERNEL_PLAN_H_
#define HLOKIT_XLA_PASSES_KERNEL_IR_KERNEL_PLAN_H_

// The kernel IR. A kernel has parts, a part has a schedule (schedule.h) and a body (body.h), and a
// body has nodes. printer.h prints it, for `hlo-opt --stage=kernel`.

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "xla_passes/kernel_ir/loop_schedule.h"
#include "xla_passes/kernel_ir/matmul_schedule.h"
#include "xla_passes/kernel_ir/mma_schedule.h"
#include "xla_passes/kernel_ir/reduction_schedule.h"
#include "xla_passes/kernel_ir/scatter_schedule.h"
#include "xla_passes/kernel_ir/sort_schedule.h"
#include "xla_passes/kernel_ir/transpose_schedule.h"

namespace hlokit {

template <IsSchedule... Schedules>
using OneSchedule = std::variant<Schedules...>;
using Schedule = OneSchedule<LoopSchedule, ReductionSchedule, TransposeSchedule, ScatterSchedule,
                             MatmulSchedule, SortSchedule, MmaSchedule>;

// Calls `visit` on each field of a Schedule, in order. The fields are mutable if the schedule is.
void ForEachField(auto& schedule, auto visit) {
  std::visit(
      [&](auto& own) {
        std::apply([&](auto&... fields) { (visit(fields), ...); }, own.Fields(own));
      },
      schedule);
}

// One iteration space of a kernel, run by blocks of its own.
struct Part {
  Schedule schedule;
  Body body;
  int64_t blocks = 1;
  // What line info attributes the schedule's own code to: the op that it is for, or else a result.
  const Instruction* hero = nullptr;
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

// At least what the part needs, in a block of any size.
int64_t SharedBytes(const Part& part);

Folding FoldingOf(const Part& part);
Cost CostOf(const Part& part, BodyMeter meter);

// For people: "loop over 8192 points".
std::string Describe(const Schedule& schedule);

// Equal for two kernels only if the same code and launch serve both.
std::string KernelKey(const KernelPlan& kernel);

// Whether the node has a number that a kernel could load instead: a constant, or an offset.
bool HasImmediate(const Node& node);
// The same key without those numbers.
std::string KeyWithoutImmediates(const KernelPlan& kernel);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_IR_KERNEL_PLAN_H_
