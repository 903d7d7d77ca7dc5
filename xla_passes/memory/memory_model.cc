#include "xla_passes/memory/memory_model.h"

#include <algorithm>

#include "hlo/analysis/leaf_offsets.h"
#include "hlo/analysis/offload.h"
#include "hlo/analysis/roles.h"
#include "support/sort_distinct.h"

namespace hlokit {
namespace {

using ArrayList = MemoryModel::ArrayList;

// Larger arrays count as this large, so that no sum overflows.
constexpr int64_t kMostBytes = int64_t{1} << 38;

// A value that depends on more arrays than this is stored, which keeps the model linear in size.
constexpr size_t kMaxFusedArrays = 128;

// The operands of an update of an array that hold its old value.
std::span<Instruction* const> UpdatedOperands(const Instruction& instruction) {
  switch (instruction.op()) {
    case Op::kDynamicUpdateSlice:
    case Op::kWhile:
      return instruction.operands().first(1);
    case Op::kScatter:
      return instruction.operands().first(instruction.operand_count() / 2);
    default:
      return {};
  }
}

const Instruction* SkipBitcasts(const Instruction* instruction) {
  while (instruction->op() == Op::kBitcast) instruction = instruction->operand(0);
  return instruction;
}

// For a fusion: the operands that reach a result through nothing but updates.
std::vector<const Instruction*> OperandsUpdatedInside(const Instruction& fusion) {
  const Computation& body = *fusion.callee(Attr::kCalls);
  Instruction* const root = body.root();
  const auto results = root->op() == Op::kTuple ? root->operands() : std::span(&root, 1);
  std::vector<bool> seen(body.size());
  std::vector<const Instruction*> pending(results.begin(), results.end());
  std::vector<const Instruction*> operands;
  while (!pending.empty()) {
    const Instruction* update = SkipBitcasts(pending.back());
    pending.pop_back();
    for (const Instruction* old : UpdatedOperands(*update)) {
      old = SkipBitcasts(old);
      if (seen[old->index()]) continue;
      seen[old->index()] = true;
      pending.push_back(old);
      if (old->op() == Op::kParameter) operands.push_back(fusion.operand(old->parameter_number()));
    }
  }
  return operands;
}

template <typename Instructions>
ArrayList LeavesOf(const Instructions& instructions, const std::vector<ArrayList>& leaves) {
  ArrayList arrays;
  for (const Instruction* instruction : instructions) {
    const ArrayList& own = leaves[instruction->index()];
    arrays.insert(arrays.end(), own.begin(), own.end());
  }
  return arrays;
}

ArrayList Distinct(ArrayList arrays) {
  SortDistinct(arrays);
  return arrays;
}

}  // namespace

MemoryModel::MemoryModel(const Computation& computation)
    : MemoryModel(computation, [](const Instruction&) { return false; }) {}

MemoryModel::MemoryModel(const Computation& computation,
                         absl::FunctionRef<bool(const Instruction&)> will_be_fused)
    : makes(computation.size()), reads(computation.size()), overwrites(computation.size()) {
  std::vector<ArrayList> leaves(computation.size());
  LeafOffsets offsets;
  for (const Instruction* instruction : computation.instructions()) {
    const int i = instruction->index();
    const Role role = RoleOf(*instruction);
    if (role == Role::kElement) {
      const LeafRange range = offsets.OfElement(*instruction);
      const int* first = leaves[instruction->operand(0)->index()].begin() + range.first;
      leaves[i].assign(first, first + range.count);
      continue;
    }
    if (will_be_fused(*instruction)) {
      leaves[i] = Distinct(LeavesOf(instruction->operands(), leaves));
      if (leaves[i].size() <= kMaxFusedArrays) continue;
      leaves[i].clear();
    }
    if (role == Role::kForward || role == Role::kReinterpret) {
      leaves[i] = LeavesOf(instruction->operands(), leaves);
      leaves[i].resize(instruction->shape().leaf_count());
      continue;
    }
    const Instruction* update = SourceOfUpdate(*instruction);
    const bool goes_to_host = (role != Role::kCopyStart && MoveOf(*instruction) == Move::kToHost) ||
                              (update != nullptr && MoveOf(*update) == Move::kToHost);
    for (const Shape* leaf : instruction->shape().leaves()) {
      const int64_t bytes = std::min(leaf->byte_size(), kMostBytes);
      const bool on_host = goes_to_host || IsHostShape(*leaf);
      leaves[i].push_back(static_cast<int>(arrays.size()));
      arrays.push_back({.bytes = on_host ? 0 : bytes,
                        .host_bytes = on_host ? bytes : 0,
                        .is_given = role == Role::kParameter || role == Role::kConstant});
    }
    makes[i] = leaves[i];
    reads[i] = Distinct(LeavesOf(instruction->operands(), leaves));
    for (const int array : reads[i]) arrays[array].readers.push_back(i);
    overwrites[i] = Distinct(instruction->op() == Op::kFusion
                                 ? LeavesOf(OperandsUpdatedInside(*instruction), leaves)
                                 : LeavesOf(UpdatedOperands(*instruction), leaves));
  }
  for (const int array : leaves[computation.root()->index()]) arrays[array].is_result = true;
}

OrderCost CostOf(const MemoryModel& model, std::span<Instruction* const> order) {
  std::vector<size_t> times_read(model.arrays.size());
  const auto is_dead = [&](int array) {
    return times_read[array] == model.arrays[array].readers.size() &&
           !model.arrays[array].is_result;
  };
  int64_t live = 0;
  int64_t live_on_host = 0;
  const auto count = [&](int number, int sign) {
    const MemoryModel::Array& array = model.arrays[number];
    if (array.is_given) return;
    live += sign * array.bytes;
    live_on_host += sign * array.host_bytes;
  };
  OrderCost cost;
  for (const Instruction* instruction : order) {
    const int i = instruction->index();
    for (const int array : model.reads[i]) ++times_read[array];
    for (const int array : model.makes[i]) count(array, 1);
    int64_t reused = 0;
    for (const int array : model.overwrites[i]) {
      if (is_dead(array)) {
        reused += model.arrays[array].bytes;
      } else if (!model.arrays[array].is_result) {
        cost.copied_bytes += model.arrays[array].bytes;
      }
    }
    cost.live_bytes.push_back(std::max<int64_t>(live - reused, 0));
    cost.live_host_bytes.push_back(live_on_host);
    cost.peak_bytes = std::max(cost.peak_bytes, live - reused);
    for (const ArrayList* touched : {&model.reads[i], &model.makes[i]}) {
      for (const int array : *touched) {
        if (is_dead(array)) count(array, -1);
      }
    }
  }
  return cost;
}

}  // namespace hlokit
