#include "xla_passes/xla_cost/copy_counter.h"

#include <algorithm>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"

namespace hlokit {
namespace {

// Demands are expanded one by one up to this many in all. After that, an instruction with more
// than a few is taken as a function that is called for each.
constexpr int64_t kAllowance = 8000;
constexpr int64_t kAllowancePerInstruction = 8;
constexpr size_t kFewDemands = 32;

// How far up a block looks for a value that it can use.
constexpr int kMaxEnclosingBlocks = 8;

// XLA and LLVM unroll by the size of the body. An outer loop's is large, but once an inner loop is
// a call, it counts as small.
constexpr int64_t kOuterUnrolling = 4;
constexpr int64_t kInnerUnrolling = 32;

// Keeps sums of products finite.
constexpr double kCountless = 1e100;

bool IsRunTimeUpdate(const Instruction& instruction) {
  if (instruction.op() != Op::kDynamicUpdateSlice) return instruction.op() == Op::kScatter;
  return std::ranges::any_of(instruction.operands().subspan(2),
                             [](const Instruction* start) { return start->op() != Op::kConstant; });
}

}  // namespace

CopyCounter::CopyCounter(const Computation& computation, AccessTracer& tracer)
    : tracer_(tracer),
      demands_(computation.size()),
      is_merged_(computation.size()),
      feeds_loop_(computation.size()),
      allowance_(kAllowance + kAllowancePerInstruction * computation.size()) {
  for (const Instruction* instruction : computation.instructions()) {
    needs_loop_.push_back(tracer.Steps(*instruction) > 1 ||
                          std::ranges::any_of(instruction->operands(), [&](Instruction* operand) {
                            return needs_loop_[operand->index()];
                          }));
  }
}

int CopyCounter::AddBlock(Block block) {
  blocks_.push_back(block);
  return static_cast<int>(blocks_.size()) - 1;
}

std::vector<CopyCounter::Demand>& CopyCounter::Merged(const Instruction& instruction) {
  std::vector<Demand>& demands = demands_[instruction.index()];
  if (demands.size() <= 1 || is_merged_[instruction.index()]) return demands;
  is_merged_[instruction.index()] = true;
  // A block has a higher number than those around it.
  std::ranges::stable_sort(demands, {}, &Demand::block);
  absl::flat_hash_map<Index, int> index_numbers(demands.size());
  // Pairs of a block and the number of an index.
  absl::flat_hash_set<std::pair<int, int>> copies(demands.size());
  std::vector<Demand> merged;
  // Two loops are never found equal, only two calls in one block.
  const int reach = needs_loop_[instruction.index()] ? 0 : kMaxEnclosingBlocks;
  for (Demand& demand : demands) {
    const auto [known, is_new] = index_numbers.try_emplace(demand.index, index_numbers.size());
    bool is_served = false;
    for (int up = 0, block = demand.block; !is_new && !is_served && block >= 0 && up <= reach;
         ++up) {
      is_served = copies.contains({block, known->second});
      block = blocks_[block].parent;
    }
    if (is_served) continue;
    copies.emplace(demand.block, known->second);
    merged.push_back(std::move(demand));
  }
  return demands = std::move(merged);
}

Need CopyCounter::NeedOf(const Instruction& instruction) {
  Need need;
  for (const Demand& demand : Merged(instruction)) {
    const Block& block = blocks_[demand.block];
    need.copies += demand.copies;
    need.copies_under_updates += block.updates > 1 ? demand.copies : 0;
    need.evaluations += demand.evaluations;
    need.index_size = std::max(need.index_size, tracer_.TreeSize(demand.index));
    need.level = std::max(need.level, block.level);
  }
  return need;
}

void CopyCounter::LoadBelow(const Instruction& instruction, int level) {
  std::erase_if(demands_[instruction.index()],
                [&](const Demand& demand) { return blocks_[demand.block].level < level; });
}

void CopyCounter::Store(const Instruction& instruction, int level) {
  const double elements = ElementCount(instruction);
  if (elements == 0) return;
  const auto [place, is_new] = kernels_.try_emplace({level, elements});
  Kernel& kernel = place->second;
  is_merged_[instruction.index()] = false;
  if (is_new) kernel = {AddBlock({.level = level}), &instruction, tracer_.NewIndex(instruction)};
  demands_[instruction.index()].push_back(
      {kernel.block, tracer_.AtSameOffset(kernel.index, *kernel.first, instruction), 1, elements});
}

void CopyCounter::TurnIntoCalls(const Instruction& instruction, std::vector<Demand>& demands) {
  absl::btree_map<int, Demand> by_level;
  for (const Demand& demand : demands) {
    const Block caller = blocks_[demand.block];
    const auto [place, is_new] = by_level.try_emplace(caller.level);
    Demand& all = place->second;
    if (is_new) all = {AddBlock({.level = caller.level}), tracer_.NewIndex(instruction), 0, 0};
    blocks_[all.block].updates = std::max(blocks_[all.block].updates, caller.updates);
    blocks_[all.block].is_in_loop |= caller.is_in_loop;
    all.copies = std::min(all.copies + demand.copies, kCountless);
    all.evaluations = std::min(all.evaluations + demand.evaluations, kCountless);
  }
  demands.clear();
  for (auto& [level, demand] : by_level) demands.push_back(std::move(demand));
}

void CopyCounter::Visit(const Instruction& instruction) {
  std::vector<Demand> demands = std::exchange(Merged(instruction), {});
  if (instruction.operand_count() == 0) return;
  const int64_t accesses = std::ssize(demands) * instruction.operand_count();
  if (demands.size() > kFewDemands && accesses > allowance_) TurnIntoCalls(instruction, demands);
  if (demands.size() > 1) allowance_ -= std::ssize(demands);
  for (const Demand& demand : demands) Visit(instruction, demand);
  if (!feeds_loop_[instruction.index()] && tracer_.Steps(instruction) <= 1) return;
  for (const Instruction* operand : instruction.operands()) feeds_loop_[operand->index()] = true;
}

CopyCounter::Loop CopyCounter::LoopOf(const Instruction& instruction, int parent) {
  const auto new_loop = [&] {
    Block block = blocks_[parent];
    block.parent = parent;
    block.is_in_loop = true;
    return Loop{AddBlock(block), tracer_.NewStep(instruction)};
  };
  if (feeds_loop_[instruction.index()] || instruction.op() != Op::kReduce) return new_loop();
  const auto [place, is_new] = last_loops_.try_emplace({parent, tracer_.Steps(instruction)});
  if (is_new) place->second = new_loop();
  return place->second;
}

void CopyCounter::Visit(const Instruction& instruction, const Demand& demand) {
  const Block around = blocks_[demand.block];
  const int64_t steps = tracer_.Steps(instruction);
  const Loop loop =
      steps > 1 ? LoopOf(instruction, demand.block) : Loop{-1, tracer_.NewStep(instruction)};
  const int first_branch = static_cast<int>(blocks_.size());
  for (OperandAccess& access : tracer_.Of(instruction, demand.index, loop.step)) {
    Demand next = {demand.block, std::move(access.index), demand.copies,
                   std::min(demand.evaluations * access.frequency, kCountless)};
    if (access.block != OperandAccess::kNoBlock && steps > 1) {
      next.block = loop.block;
      const int64_t unrolling = around.is_in_loop ? kInnerUnrolling : kOuterUnrolling;
      next.copies = std::min(next.copies * std::min(steps, unrolling), kCountless);
    } else if (access.block != OperandAccess::kNoBlock) {
      next.block = first_branch + access.block;
      if (next.block == std::ssize(blocks_)) {
        const int updates = around.updates + (IsRunTimeUpdate(instruction) ? 1 : 0);
        AddBlock({demand.block, around.level, updates, around.is_in_loop});
      }
    }
    is_merged_[access.operand->index()] = false;
    demands_[access.operand->index()].push_back(std::move(next));
  }
}

}  // namespace hlokit
