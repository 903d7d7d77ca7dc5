#include <algorithm>
#include <numeric>

#include "hlo/analysis/combiner.h"
#include "xla_passes/indexing/index.h"
#include "xla_passes/kernel_builder/parts.h"

namespace hlokit {
namespace {

using Mode = ScatterSchedule::Mode;

// Runs pay where sorted indices repeat a lot, and while there are threads to spare.
constexpr int64_t kMaxRun = 32;
constexpr int64_t kMinThreads = int64_t{1} << 14;
constexpr int kMaxLanes = 4;

// Whether each array can be updated by atomic operations of its own.
bool AllowsAtomics(const Computation& combiner) {
  const int count = ResultCount(combiner);
  for (int i = 0; i < count; ++i) {
    const std::optional<Op> op = SimpleOp(combiner, i);
    const bool too_wide = BitWidth(combiner.parameters()[i]->shape().type()) > 64;
    if ((too_wide && op != Op::kAdd) || (count > 1 && !op)) return false;
  }
  return true;
}

ScatterSchedule ChooseSchedule(const Instruction& scatter) {
  ScatterSchedule schedule = {.updates = UpdateCount(scatter),
                              .window = WindowSize(scatter),
                              .combiner = scatter.callee(Attr::kToApply)};
  const int64_t places =
      std::max<int64_t>(ArrayShapeOf(scatter).element_count() / schedule.window, 1);
  const int64_t run = std::min(
      {kMaxRun, schedule.updates / places, schedule.updates * schedule.window / kMinThreads});
  if (scatter.flag(Attr::kUniqueIndices)) {
    schedule.mode = Mode::kUnique;
  } else if (!AllowsAtomics(*schedule.combiner)) {
    schedule.mode = Mode::kSerial;
  } else if (scatter.flag(Attr::kIndicesAreSorted) && run > 1 && SimpleOp(*schedule.combiner, 0)) {
    schedule.mode = Mode::kSorted;
    schedule.run = run;
  }
  return schedule;
}

// Empty unless the lanes go to neighbouring places, as ScatterSchedule requires.
std::optional<Part> PartOf(const KernelContext& kernel, const Instruction& scatter,
                           ScatterSchedule schedule) {
  BodyBuilder builder(kernel);
  NodeGraph& nodes = builder.nodes();
  const Expr update = nodes.AddVariable(schedule.updates);
  const Expr group = nodes.AddVariable(schedule.window);
  std::vector<const Instruction*> arrays(ResultCount(*schedule.combiner));
  for (const Instruction* array : kernel.graph.ArraysOf(scatter)) {
    arrays[array->integer(Attr::kIndex)] = array;
  }

  std::vector<ScatterTarget> targets;
  std::vector<NodeIds> elements(arrays.size());
  for (int lane = 0; lane < schedule.lanes; ++lane) {
    targets.push_back(builder.indexer().TargetOf(scatter, update, group * schedule.lanes + lane));
    for (size_t i = 0; const Read& read : targets.back().reads) {
      const NodeId value = builder.Element(*read.operand, read.index);
      if (read.role == Read::Role::kValue) elements[i++].push_back(value);
    }
  }

  // The thread's own number must fit too.
  nodes.Lower(update * schedule.window + group);
  const Guard always = {{update * 0, {0, 0}}};
  std::vector<NodeId> results = {nodes.Lower(targets[0].guard.empty() ? always : targets[0].guard)};
  for (size_t i = 0; i < arrays.size(); ++i) {
    const auto offset = [&](int lane) {
      return OffsetOf(builder.indexer().context(), targets[lane].index, arrays[i]->shape());
    };
    const Expr first = offset(0);
    for (int lane = 1; lane < schedule.lanes; ++lane) {
      const bool is_aligned = Mod(first, schedule.lanes) == first * 0;
      if (offset(lane) != first + lane || (schedule.mode == Mode::kUnique && !is_aligned)) {
        return std::nullopt;
      }
    }
    schedule.targets.push_back(kernel.buffers[arrays[i]->index()]);
    results.push_back(nodes.Lower(first));
    results.insert(results.end(), elements[i].begin(), elements[i].end());
  }
  return Part{.schedule = std::move(schedule),
              .body = std::move(builder).Finish(std::move(results)),
              .hero = &scatter};
}

}  // namespace

bool HasUpdates(const Instruction& scatter) {
  return UpdateCount(scatter) > 0 && WindowSize(scatter) > 0 &&
         ArrayShapeOf(scatter).element_count() > 0;
}

Part ScatterPart(const KernelContext& kernel, const Instruction& scatter) {
  return *PartOf(kernel, scatter, ChooseSchedule(scatter));
}

std::optional<Part> UnrolledScatterPart(const KernelContext& kernel, const Instruction& scatter,
                                        const Part& plain) {
  ScatterSchedule schedule = ChooseSchedule(scatter);
  const bool has_threads_to_spare =
      schedule.mode == Mode::kSorted || schedule.threads() >= kernel.target.resident_threads;
  if (!has_threads_to_spare || !plain.body.loops.empty() || !IsSmall(plain.body, kMaxLanes)) {
    return std::nullopt;
  }
  schedule.lanes = static_cast<int>(std::gcd(schedule.window, kMaxLanes));
  for (const Instruction* array : kernel.graph.ArraysOf(scatter)) {
    const int bits = array->shape().storage_bits();
    schedule.lanes = std::min(schedule.lanes, bits < 8 ? 1 : kVectorBits / bits);
  }
  if (schedule.lanes == 1) return std::nullopt;
  schedule.window /= schedule.lanes;
  return PartOf(kernel, scatter, std::move(schedule));
}

}  // namespace hlokit
