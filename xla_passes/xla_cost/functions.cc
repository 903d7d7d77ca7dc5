#include "xla_passes/xla_cost/functions.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"

namespace hlokit {
namespace {

using Reason = XlaFunction::Reason;

constexpr int kMaxFunctionInstructions = 2000;

// Whether XLA needs no new operation for `to`: each component is one that `from` has.
bool OnlyPicks(const Index& from, const Index& to) {
  return std::ranges::all_of(to, [&](Expr expr) { return absl::c_contains(from, expr); });
}

}  // namespace

std::string_view ReasonName(Reason reason) {
  switch (reason) {
    case Reason::kResult:
      return "a result";
    case Reason::kSeveralFunctions:
      return "read by several functions";
    case Reason::kSeveralMaps:
      return "read through several maps";
    case Reason::kNotElementwise:
      return "read by several users, not all elementwise";
    case Reason::kFull:
      return "read by a function that is full";
  }
  return "";
}

XlaPartitioner::XlaPartitioner(const Computation& body, XlaVersion version, AccessTracer& tracer)
    : version_(version), tracer_(tracer), uses_(body.size()), function_of_(body.size(), -1) {}

std::optional<Reason> XlaPartitioner::Obstacle(const Instruction& instruction) const {
  const std::vector<Use>& uses = uses_[instruction.index()];
  const Use& first = uses.front();
  const auto any = [&](auto differs) { return std::ranges::any_of(uses, differs); };
  if (any([&](const Use& use) { return use.function != first.function; })) {
    return Reason::kSeveralFunctions;
  }
  if (any([&](const Use& use) { return use.block != first.block || use.index != first.index; })) {
    return Reason::kSeveralMaps;
  }
  if (version_ == XlaVersion::k050) {
    const bool has_one_user = !any([&](const Use& use) { return use.user != first.user; });
    const bool is_mixed = any([&](const Use& use) {
      return !IsElementwise(use.user->op()) || use.elementwise_group != first.elementwise_group;
    });
    if (!has_one_user && is_mixed) return Reason::kNotElementwise;
  } else if (uses.size() == 1 && sizes_[first.function] >= kMaxFunctionInstructions) {
    return Reason::kFull;
  }
  return std::nullopt;
}

XlaPartitioner::Spellings XlaPartitioner::SpellingsOf(const Instruction& instruction) const {
  Spellings all;
  for (const Use& use : uses_[instruction.index()]) {
    all.insert(all.end(), use.spellings.begin(), use.spellings.end());
  }
  std::ranges::sort(all, {}, &Spelling::id);
  all.erase(std::ranges::unique(all, {}, &Spelling::id).begin(), all.end());
  return all;
}

double XlaPartitioner::EmissionsOf(const Instruction& instruction) const {
  const std::vector<Use>& uses = uses_[instruction.index()];
  if (uses.empty() || uses.front().index.empty() || Obstacle(instruction)) return 1;
  double emissions = 0;
  for (const Spelling& spelling : SpellingsOf(instruction)) emissions += spelling.emissions;
  return emissions;
}

XlaPartitioner::Use XlaPartitioner::StartFunction(const Instruction& root, Reason reason) {
  absl::flat_hash_set<std::tuple<int, int, Index>> sites;
  for (const Use& use : uses_[root.index()]) {
    if (!sites.insert({use.function, use.block, use.index}).second) continue;
    functions_[use.function].calls.push_back({&root, use.block});
    ++functions_[use.function].operations[use.block];
  }
  functions_.push_back({.root = &root, .reason = reason});
  sizes_.push_back(0);
  const int id = next_id_++;
  return {.function = static_cast<int>(functions_.size()) - 1,
          .index = tracer_.NewIndex(root),
          .elementwise_group = id,
          .spellings = {{id, 1}}};
}

void XlaPartitioner::Visit(const Instruction& instruction, bool is_stored) {
  std::vector<Use>& uses = uses_[instruction.index()];
  if (uses.empty() && !is_stored) return;
  const std::optional<Reason> reason = is_stored ? Reason::kResult : Obstacle(instruction);
  const double emissions = reason ? 1 : EmissionsOf(instruction);
  Use own = reason ? StartFunction(instruction, *reason) : uses.front();
  if (!reason) {
    own.spellings = SpellingsOf(instruction);
    if (!IsElementwise(own.user->op())) own.elementwise_group = next_id_++;
  }
  uses = {};

  function_of_[instruction.index()] = own.function;
  ++sizes_[own.function];
  XlaFunction& function = functions_[own.function];
  function.has_compute |= !HasNoCompute(instruction);
  function.operations[own.block] += 1;
  PassOn(instruction, own, emissions);
}

void XlaPartitioner::PassOn(const Instruction& instruction, const Use& own, double emissions) {
  std::vector<double>& operations = functions_[own.function].operations;
  const int first_block = static_cast<int>(operations.size());
  for (OperandAccess& access : tracer_.Of(instruction, own.index, tracer_.NewStep(instruction))) {
    Use use = {&instruction, own.function, own.block, std::move(access.index),
               own.elementwise_group};
    if (access.block != OperandAccess::kNoBlock) {
      use.block = first_block + access.block;
      operations.resize(std::max<size_t>(operations.size(), use.block + 1));
    }
    const bool is_same = use.block == own.block && OnlyPicks(own.index, use.index);
    use.spellings = is_same ? own.spellings : Spellings{{next_id_++, emissions}};
    uses_[access.operand->index()].push_back(std::move(use));
  }
}

}  // namespace hlokit
