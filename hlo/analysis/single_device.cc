#include "hlo/analysis/single_device.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "hlo/ir/attribute.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/module.h"
#include "hlo/ir/op.h"
#include "hlo/ir/shape.h"

namespace hlokit {
namespace {

constexpr auto kAnnotations = std::to_array<std::string_view>({
    "LayoutConstraint",
    "MoveToDevice",
    "MoveToHost",
    "PinToDevice",
    "SPMDFullToShardShape",
    "SPMDShardToFullShape",
    "Sharding",
    "annotate_device_placement",
    "xla.sdy.FuncResultSharding",
    "xla.sdy.GlobalToLocalShape",
    "xla.sdy.LocalToGlobalShape",
    "xla.sdy.PropagationBarrier",
    "xla.sdy.ShardingGroup",
});

bool ReturnsItsOperands(const Instruction& instruction) {
  std::vector<const Shape*> leaves;
  for (const Instruction* operand : instruction.operands()) {
    for (const Shape* leaf : operand->shape().leaves()) leaves.push_back(leaf);
  }
  return std::ranges::equal(
      leaves, instruction.shape().leaves(),
      [](const Shape* a, const Shape* b) { return a->EqualsIgnoringLayout(*b); });
}

std::string WithoutSpaces(std::string_view text) { return absl::StrReplaceAll(text, {{" ", ""}}); }

// With a channel and without global device ids, the groups of these name replicas, and each takes
// in all the partitions of its replicas.
bool SpansPartitions(const Instruction& collective) {
  const Op op = collective.op();
  return (op == Op::kAllGather || op == Op::kAllReduce || op == Op::kReduceScatter) &&
         collective.Find(Attr::kChannelId) != nullptr &&
         !collective.flag(Attr::kUseGlobalDeviceIds);
}

// Whether device 0 is alone in its group. No groups at all means one group of every device.
bool IsAlone(const Instruction& collective) {
  const Module& module = *collective.parent()->parent();
  const auto is_one = [&](std::string_view name) {
    return module.attribute(name).empty() || module.attribute(name) == "1";
  };
  if (SpansPartitions(collective) && !is_one("num_partitions")) return false;
  const std::string groups = WithoutSpaces(collective.text(Attr::kReplicaGroups));
  if (!groups.empty() && groups != "{}") {
    return absl::StrContains(groups, "{0}") || absl::StrContains(groups, ",1]<=");
  }
  return is_one("replica_count") && is_one("num_partitions");
}

}  // namespace

bool IsAnnotation(const Instruction& instruction) {
  return instruction.op() == Op::kCustomCall &&
         std::ranges::count(kAnnotations, instruction.text(Attr::kCustomCallTarget)) > 0 &&
         (ReturnsItsOperands(instruction) || instruction.shape().leaf_count() == 0);
}

bool IsAllocation(const Instruction& instruction) {
  return instruction.op() == Op::kCustomCall && instruction.operands().empty() &&
         instruction.shape().is_array() &&
         instruction.text(Attr::kCustomCallTarget) == "AllocateBuffer";
}

bool InvolvesOneDevice(const Instruction& collective) {
  if (!ReturnsItsOperands(collective)) return false;
  if (collective.op() != Op::kCollectivePermute) return IsAlone(collective);
  return ReceivesNothing(collective) ||
         WithoutSpaces(collective.text(Attr::kSourceTargetPairs)) == "{{0,0}}";
}

bool ReceivesNothing(const Instruction& collective) {
  return collective.op() == Op::kCollectivePermute &&
         !absl::StrContains(collective.text(Attr::kSourceTargetPairs), ',');
}

}  // namespace hlokit
