#include <algorithm>

#include "xla_passes/indexing/index.h"
#include "xla_passes/plan/combiner.h"
#include "xla_passes/planner/parts.h"

namespace hlokit {
namespace {

using Mode = ScatterSchedule::Mode;

// Runs pay where sorted indices repeat a lot, and while there are threads to spare.
constexpr int64_t kMaxRun = 32;
constexpr int64_t kMinThreads = int64_t{1} << 14;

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

}  // namespace

std::optional<Part> ScatterPart(const Stage& stage, const Instruction& scatter) {
  if (UpdateCount(scatter) == 0 || WindowSize(scatter) == 0 ||
      ArrayShapeOf(scatter).element_count() == 0) {
    return std::nullopt;
  }
  ScatterSchedule schedule = ChooseSchedule(scatter);
  BodyBuilder builder(stage);
  NodeGraph& nodes = builder.nodes();
  const Expr update = nodes.AddVariable(schedule.updates);
  const Expr element = nodes.AddVariable(schedule.window);
  const ScatterTarget target = builder.indexer().TargetOf(scatter, update, element);
  std::vector<NodeId> values;
  for (const Read& read : target.reads) {
    const NodeId value = builder.Element(*read.operand, read.index);
    if (read.role == Read::Role::kValue) values.push_back(value);
  }

  // The thread's own number must fit too.
  nodes.Lower(update * schedule.window + element);
  const Guard always = {{update * 0, {0, 0}}};
  std::vector<NodeId> results = {nodes.Lower(target.guard.empty() ? always : target.guard)};
  schedule.targets.resize(values.size());
  results.resize(1 + 2 * values.size());
  for (const Instruction* array : stage.graph.ArraysOf(scatter)) {
    const int64_t i = array->integer(Attr::kIndex);
    schedule.targets[i] = stage.buffers[array->index()];
    results[1 + 2 * i] =
        nodes.Lower(OffsetOf(builder.indexer().context(), target.index, array->shape()));
    results[2 + 2 * i] = values[i];
  }
  return Part{std::move(schedule), std::move(builder).Finish(std::move(results))};
}

}  // namespace hlokit
