#include <algorithm>
#include <ranges>
#include <utility>

#include "tools/reduce/edits.h"
#include "tools/reduce/surgery.h"

namespace hlokit {
namespace {

// Callers come first, so that one edit copies each body once and not once for each path to it.
std::vector<Site> FindWrappers(const Module& module) {
  std::vector<Site> sites;
  for (const Computation* computation : module.CalleesFirst() | std::views::reverse) {
    for (Instruction* instruction : computation->instructions()) {
      if (IsPlainCall(instruction)) sites.push_back({instruction});
      if (instruction->op() == Op::kWhile) sites.push_back({instruction, 1});
      if (instruction->op() != Op::kConditional) continue;
      for (int branch = 0; branch + 1 < instruction->operand_count(); ++branch) {
        sites.push_back({instruction, branch});
      }
    }
  }
  return sites;
}

void Unwrap(std::span<const Site> sites, Module& module) {
  Replacements going;
  for (const auto& [wrapper, part] : sites) {
    const Computation& body =
        wrapper->op() == Op::kWhile ? *wrapper->callee(Attr::kBody) : *wrapper->callees()[part];
    const auto arguments =
        wrapper->operands().subspan(wrapper->op() == Op::kConditional ? part + 1 : 0);
    std::vector<Instruction*> copies;
    for (const Instruction* original : body.instructions()) {
      std::vector<Instruction*> operands;
      for (const Instruction* operand : original->operands()) {
        operands.push_back(copies[operand->index()]);
      }
      copies.push_back(original->op() == Op::kParameter
                           ? arguments[original->parameter_number()]
                           : wrapper->parent()->AddClone(*original, operands));
    }
    going[wrapper] = copies[body.root()->index()];
  }
  Replace(going, module);
}

std::vector<Site> FindCallees(const Module& module) {
  std::vector<Site> sites;
  for (const Computation* computation : module.computations()) {
    if (computation != module.entry()) sites.push_back({computation->root()});
  }
  return sites;
}

void Promote(std::span<const Site> sites, Module& module) {
  module.set_entry(sites.front().instruction->parent());
  // Its old callers must not keep its parameters alive.
  module.RemoveDeadComputations();
}

// Loops as front ends write them: a tuple goes in, and the body builds another.
std::vector<Site> FindLoopState(const Module& module) {
  const Callers callers = FindCallers(module);
  std::vector<Site> sites;
  for (const Computation* computation : module.computations()) {
    for (Instruction* loop : computation->instructions()) {
      if (loop->op() != Op::kWhile || !loop->shape().is_tuple()) continue;
      const auto is_private = [&](const Computation* c) { return callers.at(c).size() == 1; };
      const Op start = loop->operand(0)->op();
      if ((start != Op::kTuple && start != Op::kParameter) ||
          loop->callee(Attr::kBody)->root()->op() != Op::kTuple ||
          !std::ranges::all_of(loop->callees(), is_private)) {
        continue;
      }
      for (int i = 0; i < std::ssize(loop->shape().elements()); ++i) sites.push_back({loop, i});
    }
  }
  return sites;
}

void DropElement(Instruction& tuple, int64_t element, const Callers& callers, Replacements& going) {
  std::vector<Shape> shapes = tuple.shape().elements();
  shapes.erase(shapes.begin() + element);
  tuple.set_shape(Shape::Tuple(std::move(shapes)));
  if (tuple.op() == Op::kTuple) {
    std::vector<Instruction*> operands(tuple.operands().begin(), tuple.operands().end());
    operands.erase(operands.begin() + element);
    tuple.set_operands(operands);
  }
  Computation& computation = *tuple.parent();
  for (int i = 0, size = computation.size(); i < size; ++i) {
    Instruction* user = computation.instructions()[i];
    if (user->op() != Op::kGetTupleElement || user->operand(0) != &tuple || going.contains(user)) {
      continue;
    }
    const int64_t index = user->integer(Attr::kIndex);
    if (index > element) user->Set(Attr::kIndex, index - 1);
    if (index == element) going[user] = StandIn(user->shape(), computation, callers);
  }
}

void DropLoopState(std::span<const Site> sites, Module& module) {
  const Callers callers = FindCallers(module);
  Replacements going;
  // From the last, so that the others keep their numbers.
  for (const auto& [loop, element] : sites | std::views::reverse) {
    // It may share its first state with a loop that has changed it.
    if (!loop->operand(0)->shape().EqualsIgnoringLayout(loop->shape())) continue;
    const Computation& body = *loop->callee(Attr::kBody);
    for (Instruction* tuple : {loop->operand(0), loop, body.parameters().front(), body.root(),
                               loop->callee(Attr::kCondition)->parameters().front()}) {
      if (element >= std::ssize(tuple->shape().elements())) continue;
      DropElement(*tuple, element, callers, going);
    }
  }
  Replace(going, module);
}

constexpr Attr kAnnotations[] = {Attr::kMetadata,
                                 Attr::kSharding,
                                 Attr::kFrontendAttributes,
                                 Attr::kBackendConfig,
                                 Attr::kOrigin,
                                 Attr::kControlPredecessors,
                                 Attr::kStatistics,
                                 Attr::kParameterReplication};

// The kinds above, and then the module's own attributes.
std::vector<Site> FindAnnotations(const Module& module) {
  std::vector<Site> sites(std::size(kAnnotations) + module.attributes().size());
  for (int i = 0; i < std::ssize(sites); ++i) sites[i].part = i;
  return sites;
}

void DropAnnotations(std::span<const Site> sites, Module& module) {
  for (const Site& site : sites | std::views::reverse) {
    if (const int64_t own = site.part - std::ssize(kAnnotations); own >= 0) {
      module.SetAttribute(module.attributes()[own].name, "");
      continue;
    }
    if (kAnnotations[site.part] == Attr::kMetadata) module.set_unmodelled({});
    for (const Computation* computation : module.computations()) {
      for (Instruction* instruction : computation->instructions()) {
        instruction->Erase(kAnnotations[site.part]);
      }
    }
  }
}

}  // namespace

const ReducerEdit kUnwrap = {"unwrapping calls and loops", FindWrappers, Unwrap};
const ReducerEdit kPromoteCallee = {"making a callee the entry", FindCallees, Promote, true};
const ReducerEdit kDropLoopState = {"dropping loop state", FindLoopState, DropLoopState};
const ReducerEdit kDropAnnotations = {"dropping annotations", FindAnnotations, DropAnnotations};

}  // namespace hlokit
