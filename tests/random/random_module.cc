#include "tests/random/random_module.h"

#include <algorithm>
#include <ranges>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "hlo/ir/verifier.h"
#include "hlo/text/printer.h"
#include "support/check.h"
#include "tests/random/steps.h"

namespace hlokit::random {
namespace {

constexpr int kMaxRank = 6;

struct Step {
  Value (*take)(Draft&, Value);
  int weight;
  bool fits_in_fusion = true;
};

constexpr Step kSteps[] = {
    {ExactOp, 30},
    {InexactOp, 5},
    {Choice, 8},
    {Conversion, 10},
    {Reinterpretation, 4},
    {Rearrangement, 24},
    {Resizing, 18},
    {DynamicMove, 8},
    {Gather, 6},
    {Scatter, 6},
    {Reduce, 12},
    {ReduceWindow, 4},
    {Dot, 6},
    {Convolution, 4},
    {Sort, 3},
    {Call, 6},
    {Map, 2},
    {Recomputation, 4},
    {Stencil, 2},
    {Reevaluation, 10},
    {IntegerExpression, 10},
    {SelectAndScatter, 1, false},
    {TopK, 1, false},
    {Scan, 2, false},
    {UnorderedComparison, 3},
    {GroupedDot, 2, false},
    {Fft, 1, false},
    {LinearAlgebra, 1, false},
    {BatchNorm, 1, false},
    {RandomDraw, 2, false},
    {Loop, 5, false},
    {Conditional, 3, false},
    {Detour, 7, false},
};

Palette PaletteOf(Profile profile) {
  using enum ElementType;
  switch (profile) {
    case Profile::kEverything:
    case Profile::kFusion:
      break;
    case Profile::kRewrites:
      return {{kF32, kS32}, {1, 2, 3, 4}, 256};
    case Profile::kLargeArrays:
      return {
          {kF32, kS32},
          {1, 270, 270, 270},
          300'000,
          {ExactOp, ExactOp, Rearrangement, Resizing, DynamicMove, Scatter, Reduce, Dot, Detour}};
    case Profile::kBuffers:
      return {{kS32},
              {2},
              16,
              {ExactOp, Rearrangement, DynamicMove, DynamicMove, Call, Loop, Conditional, Detour}};
    case Profile::kMoves:
      return {{kS32}, {}, 3000, {Rearrangement, Rearrangement, Resizing, DynamicMove, Gather}};
  }
  return {};
}

auto SomeStep(Draft& draft) {
  const auto& listed = draft.palette().steps;
  constexpr int kHeaviest = std::ranges::max(kSteps, {}, &Step::weight).weight;
  while (true) {
    const Step& step = kSteps[draft.Below(std::ssize(kSteps))];
    const int64_t weight =
        listed.empty() ? step.weight : kHeaviest / 2 * std::ranges::count(listed, step.take);
    if (draft.Below(kHeaviest) < weight && (step.fits_in_fusion || !draft.scope().is_fused)) {
      return step.take;
    }
  }
}

// Makes `later` wait for some value that it need not read.
void Order(Draft& draft, Value later) {
  Value earlier = draft.Recent();
  if (earlier->index() >= later->index() || later->op() == Op::kParameter) return;
  later->Set(Attr::kControlPredecessors, Values{earlier});
}

// The last value, each that it does not depend on, and a few that it does.
Values Results(Draft& draft) {
  const Values& values = draft.scope().values;
  absl::flat_hash_set<Value> needed;
  Values results;
  for (Value value : std::views::reverse(values)) {
    if (needed.contains(value) && !draft.OneIn(6)) continue;
    results.push_back(value);
    for (Values pending = {value}; !pending.empty();) {
      Value next = pending.back();
      pending.pop_back();
      if (needed.insert(next).second)
        std::ranges::copy(next->operands(), std::back_inserter(pending));
    }
  }
  return results;
}

Computation* AddCallerOfFusion(Computation& body) {
  Computation* caller = body.parent()->AddComputation("caller");
  Values operands;
  for (const Instruction* parameter : body.parameters())
    operands.push_back(caller->AddParameter(parameter->shape()));
  caller->set_root(caller->Add(Op::kFusion, body.root()->shape(), operands));
  caller->root()->Set(Attr::kKind, std::string("kLoop")).Set(Attr::kCalls, &body);
  return caller;
}

// Lets a result take the memory of a parameter of its shape.
void Donate(Module& module, const Values& results) {
  for (size_t i = 0; i < results.size(); ++i) {
    for (const Instruction* parameter : module.entry()->parameters()) {
      if (parameter->shape() != results[i]->shape()) continue;
      return module.SetAttribute(
          "input_output_alias",
          absl::StrCat("{ {", i, "}: (", parameter->parameter_number(), ", {}, may-alias) }"));
    }
  }
}

}  // namespace

void Grow(Draft& draft, int steps) {
  while (steps > 0) {
    Value x = draft.Recent();
    const Values before = draft.scope().values;
    Value y = SomeStep(draft)(draft, x);
    const int64_t elements = Product(DimsOf(y));
    // Nothing but an empty array comes of an empty array, so those must stay rare.
    if (y == x || elements > draft.max_elements() || RankOf(y) > kMaxRank ||
        (elements == 0 && !draft.OneIn(4))) {
      draft.scope().values = before;
      continue;
    }
    if (!draft.scope().is_fused && !draft.portable() && draft.OneIn(25)) Order(draft, y);
    draft.scope().values.push_back(y);
    --steps;
  }
}

std::unique_ptr<Module> RandomModule(uint64_t seed, const RandomModuleOptions& options) {
  Draft draft(seed, options.portable, PaletteOf(options.profile));
  draft.scope().is_fused = options.profile == Profile::kFusion;
  Grow(draft, options.steps > 0 ? options.steps : draft.Pick({1, 2, 3, 4, 6, 8, 10, 14, 24}));
  const Values results = Results(draft);
  Computation* entry = draft.scope().computation;
  entry->set_root(draft.Add(Op::kTuple, results));
  entry->RemoveDeadInstructions();
  draft.module().set_entry(draft.scope().is_fused ? AddCallerOfFusion(*entry) : entry);
  draft.module().RemoveDeadComputations();
  if (!options.portable && draft.OneIn(3)) Donate(draft.module(), results);
  CheckOk(Verify(draft.module()));
  return draft.TakeModule();
}

std::string RandomFusion(uint64_t seed, int steps) {
  return PrintModule(*RandomModule(seed, {.profile = Profile::kFusion, .steps = steps}));
}

}  // namespace hlokit::random
