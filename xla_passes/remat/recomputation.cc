#include "xla_passes/remat/recomputation.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

#include "hlo/analysis/offload.h"
#include "hlo/ir/module.h"
#include "xla_passes/memory/lazy_order.h"
#include "xla_passes/memory/orders.h"
#include "xla_passes/remat/anchors.h"

namespace hlokit {
namespace {

bool IsBareReload(const Instruction& instruction, std::span<const ValueFacts> values) {
  if (MoveOf(instruction) != Move::kToDevice) return false;
  const Instruction* source = &BehindViews(*instruction.operand(0), values);
  if (source->op() == Op::kCopyDone) source = source->operand(0);
  return MoveOf(*source) == Move::kToHost;
}

// The duplicates along `order`, without their regions and anchors.
std::vector<Duplicate> DuplicatesIn(std::span<Instruction* const> order,
                                    std::span<const ValueFacts> values) {
  std::vector<int> latest(values.size(), kNoInstruction);
  std::vector<int> latest_in_mark_class(values.size(), kNoInstruction);
  std::vector<Duplicate> duplicates;
  for (const Instruction* instruction : order) {
    const int i = instruction->index();
    if (values[i].form != Form::kStored) continue;
    const Duplicate duplicate = {
        .index = i,
        .previous = std::exchange(latest[values[i].value_class], i),
        .previous_in_mark_class = std::exchange(latest_in_mark_class[values[i].mark_class], i),
        .is_bare_reload = IsBareReload(*instruction, values)};
    if (duplicate.previous != kNoInstruction || duplicate.is_bare_reload) {
      duplicates.push_back(duplicate);
    }
  }
  return duplicates;
}

MemoryModel ModelBeforeFusion(const Computation& computation, std::span<const ValueFacts> values) {
  MemoryModel model(computation, [values](const Instruction& instruction) {
    return values[instruction.index()].form == Form::kView;
  });
  for (int i = 0; i < computation.size(); ++i) {
    for (const int array : model.makes[i]) {
      model.arrays[array].is_given |=
          values[i].form == Form::kFree || model.arrays[array].is_result;
    }
  }
  return model;
}

// Moves each get-tuple-element up to its tuple, so that the element can be an anchor as soon as the
// tuple exists.
Order WithElementsEarly(const Order& order, std::span<const ValueFacts> values) {
  const auto follows_tuple = [values](const Instruction* instruction) {
    return instruction->op() == Op::kGetTupleElement && values[instruction->index()].is_pure;
  };
  std::vector<Order> elements(order.size());
  for (Instruction* instruction : std::views::reverse(order)) {
    if (follows_tuple(instruction))
      elements[instruction->operand(0)->index()].push_back(instruction);
  }
  Order early;
  Order pending;
  for (Instruction* instruction : order) {
    if (!follows_tuple(instruction)) pending.push_back(instruction);
    while (!pending.empty()) {
      early.push_back(pending.back());
      pending.pop_back();
      std::ranges::copy(elements[early.back()->index()], std::back_inserter(pending));
    }
  }
  return early;
}

Order OrderToRecompute(const Computation& computation, std::span<const ValueFacts> values,
                       const MemoryModel& model) {
  const Dependencies dependencies = DependenciesOf(computation);
  // Marked instructions add nothing to the length of a chain. Otherwise the recomputation of the
  // last checkpoint could be taken for the forward pass, and run before it.
  const Order guide = DepthFirstOrder(computation, dependencies, [values](const Instruction& step) {
    return values[step.index()].is_marked ? 0 : 1;
  });
  std::vector<bool> waits(computation.size());
  for (const Duplicate& duplicate : DuplicatesIn(guide, values)) {
    waits[duplicate.index] = !values[duplicate.index].is_shared;
  }
  return WithElementsEarly(LazyOrder(model, dependencies, guide, waits), values);
}

// A shared value joins no region, because it would unite the regions of all microbatches.
void FindRegions(const Computation& computation, Recomputation& found) {
  const auto leader = [&found](int d) {
    while (found.duplicates[d].region != d) {
      d = found.duplicates[d].region = found.duplicates[found.duplicates[d].region].region;
    }
    return d;
  };
  for (int d = 0; d < std::ssize(found.duplicates); ++d) {
    found.duplicates[d].region = d;
    const Instruction& instruction = *computation.instructions()[found.duplicates[d].index];
    for (const Instruction* operand : instruction.operands()) {
      const int input = BehindViews(*operand, found.values).index();
      if (found.duplicate_of[input] < 0 || found.values[input].is_shared) continue;
      found.duplicates[leader(found.duplicate_of[input])].region = d;
    }
  }
  for (int d = 0; d < std::ssize(found.duplicates); ++d) found.duplicates[d].region = leader(d);
}

}  // namespace

std::optional<Recomputation> FindRecomputation(const Computation& computation,
                                               std::vector<ValueFacts> values) {
  const std::span<Instruction* const> written = computation.instructions();
  if (DuplicatesIn(written, values).empty()) return std::nullopt;

  MemoryModel model = ModelBeforeFusion(computation, values);
  const Order order = computation.parent()->is_scheduled()
                          ? Order(written.begin(), written.end())
                          : OrderToRecompute(computation, values, model);
  Recomputation found{.values = std::move(values), .model = std::move(model)};
  found.position.resize(order.size());
  for (const Instruction* instruction : order) {
    found.position[instruction->index()] = static_cast<int>(found.order.size());
    found.order.push_back(instruction->index());
  }
  found.duplicates = DuplicatesIn(order, found.values);
  found.duplicate_of.resize(order.size(), -1);
  for (int d = 0; d < std::ssize(found.duplicates); ++d) {
    found.duplicate_of[found.duplicates[d].index] = d;
  }
  FindRegions(computation, found);
  FindAnchors(computation, found);
  return found;
}

}  // namespace hlokit
