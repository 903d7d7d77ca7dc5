#include "xla_passes/fusion/repetition.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <ranges>
#include <vector>

#include "hlo/ir/op_table.h"

namespace hlokit {
namespace {

using Kind = Fusibility::Kind;

// Bounds what repeating adds for each edge of the graph.
constexpr int kMaxRepeatedSize = 12;
constexpr int kForever = std::numeric_limits<int>::max();

bool OnlySelectsElements(Op op) {
  constexpr Op kOps[] = {Op::kBitcast, Op::kBroadcast, Op::kConstant, Op::kCopy,     Op::kIota,
                         Op::kReshape, Op::kReverse,   Op::kSlice,    Op::kTranspose};
  return std::ranges::count(kOps, op) > 0;
}

// When an instruction's users run, if each light one waits until it is needed. Time is the number
// of contractions before then: no fusion has two, so a value that spans one is surely stored.
struct Uses {
  int first = kForever;
  int last = -1;
};

std::vector<Uses> FindUses(const Computation& computation, std::span<const Fusibility> facts) {
  std::vector<Uses> uses(computation.size());
  auto now = static_cast<int>(std::ranges::count(facts, Kind::kContraction, &Fusibility::kind));
  uses[computation.root()->index()] = {now, now};
  for (const Instruction* user : std::views::reverse(computation.instructions())) {
    const Kind kind = facts[user->index()].kind;
    if (kind == Kind::kContraction) --now;
    const int time = kind == Kind::kLight ? uses[user->index()].first : now;
    for (const Instruction* operand : user->operands()) {
      Uses& theirs = uses[operand->index()];
      theirs = {std::min(theirs.first, time), std::max(theirs.last, time)};
    }
  }
  return uses;
}

// What a reader takes on to get a value.
struct Price {
  int instructions = 0;
  int64_t loaded_bytes = 0;
  // Of those, the ones that are not resident, and until when they are all in memory anyway, or -1.
  int64_t transient_bytes = 0;
  int stored_until = kForever;
};

Price PriceOfLoading(const Instruction& instruction, const Fusibility& facts, Uses uses) {
  const int64_t bytes = instruction.shape().byte_size();
  if (facts.is_resident) return {.loaded_bytes = bytes};
  return {0, bytes, bytes, uses.first < uses.last ? uses.last : -1};
}

Price PriceOfRepeating(const Instruction& instruction, std::span<const Price> prices) {
  Price sum = {.instructions = 1};
  const auto operands = instruction.operands();
  for (auto operand = operands.begin(); operand != operands.end(); ++operand) {
    if (std::find(operands.begin(), operand, *operand) != operand) continue;
    const Price& price = prices[(*operand)->index()];
    sum.instructions += price.instructions;
    sum.loaded_bytes += price.loaded_bytes;
    sum.transient_bytes += price.transient_bytes;
    sum.stored_until = std::min(sum.stored_until, price.stored_until);
  }
  const int64_t bytes = instruction.shape().byte_size();
  if (instruction.op() == Op::kSlice || instruction.op() == Op::kDynamicSlice) {
    sum.loaded_bytes = std::min(sum.loaded_bytes, bytes);
  }
  // Keeping something this much smaller alive is never the worse choice.
  if (2 * sum.transient_bytes <= bytes) sum.stored_until = kForever;
  return sum;
}

bool IsWorthRepeating(const Instruction& instruction, const Price& price, Uses uses) {
  // A stored broadcast is the worst choice, so one more is allowed on top of any operand.
  const int limit = kMaxRepeatedSize + (instruction.op() == Op::kBroadcast ? 1 : 0);
  if (price.instructions > limit) return false;
  if (OnlySelectsElements(instruction.op())) return true;
  const int64_t bytes = instruction.shape().byte_size();
  const auto is_within = [bytes](int64_t size, int arrays) {
    return size / arrays <= bytes + bytes / 8;  // The eighth is for some vectors.
  };
  // Keeping one stored array a while longer is no worse than storing another of its size.
  const bool costs_no_memory = price.stored_until >= uses.last ||
                               (price.stored_until >= 0 && is_within(price.transient_bytes, 1));
  return costs_no_memory && is_within(price.loaded_bytes, 2);
}

}  // namespace

void ChooseRepeated(const Computation& computation, std::span<Fusibility> facts) {
  const std::vector<Uses> uses = FindUses(computation, facts);
  std::vector<Price> prices;
  prices.reserve(computation.size());
  for (const Instruction* instruction : computation.instructions()) {
    Fusibility& own = facts[instruction->index()];
    const Uses own_uses = uses[instruction->index()];
    prices.push_back(PriceOfLoading(*instruction, own, own_uses));
    if (own.kind != Kind::kLight || own.reads_overwritten || own.is_overwritten) continue;
    if (!OnlySelectsElements(instruction->op()) && !HasTrait(instruction->op(), Trait::kCheap))
      continue;
    const Price price = PriceOfRepeating(*instruction, prices);
    if (!IsWorthRepeating(*instruction, price, own_uses)) continue;
    prices.back() = price;
    own.is_repeated = true;
    own.loaded_bytes = price.loaded_bytes;
  }
}

}  // namespace hlokit
