#include "hlo/ir/module.h"

#include <algorithm>
#include <cstddef>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "hlo/ir/alias_text.h"
#include "hlo/ir/name_table.h"

namespace hlokit {
namespace {

using ComputationMap = absl::flat_hash_map<const Computation*, Computation*>;

// `roots` and all that they reach, each after its callees. A cycle is cut where it closes.
std::vector<Computation*> PostOrder(std::span<Computation* const> roots) {
  struct Visit {
    Computation* computation;
    bool callees_done;
  };
  std::vector<Visit> stack;
  for (size_t i = roots.size(); i > 0; --i) stack.push_back({roots[i - 1], false});
  absl::flat_hash_set<const Computation*> entered;
  std::vector<Computation*> order;
  while (!stack.empty()) {
    const auto [computation, callees_done] = stack.back();
    stack.pop_back();
    if (callees_done) {
      order.push_back(computation);
    } else if (entered.insert(computation).second) {
      stack.push_back({computation, true});
      const auto first = static_cast<std::ptrdiff_t>(stack.size());
      for (const Instruction* instruction : computation->instructions()) {
        for (Computation* callee : instruction->callees()) stack.push_back({callee, false});
      }
      std::reverse(stack.begin() + first, stack.end());
    }
  }
  return order;
}

void CallCopies(Computation& computation, const ComputationMap& copies) {
  for (Instruction* instruction : computation.instructions()) {
    instruction->ReplaceCallees([&copies](Computation* callee) { return copies.at(callee); });
  }
}

}  // namespace

Module::Module(std::string name, std::string file)
    : name_(std::move(name)),
      file_(std::move(file)),
      computation_names_(std::make_unique<NameTable>()) {}

Module::~Module() = default;

std::string_view Module::attribute(std::string_view name) const {
  const auto found = std::ranges::find(attributes_, name, &VerbatimAttribute::name);
  return found != attributes_.end() ? found->text : std::string_view();
}

void Module::SetAttribute(std::string_view name, std::string text) {
  const auto found = std::ranges::find(attributes_, name, &VerbatimAttribute::name);
  if (found == attributes_.end()) {
    if (!text.empty()) attributes_.push_back({std::string(name), std::move(text)});
  } else if (text.empty()) {
    attributes_.erase(found);
  } else {
    found->text = std::move(text);
  }
}

std::vector<InputOutputAlias> Module::input_output_aliases() const {
  return ParseAliases(attribute("input_output_alias")).value_or(std::vector<InputOutputAlias>());
}

std::vector<Computation*> Module::CalleesFirst() const { return PostOrder(computations_); }

void Module::set_entry(Computation* entry, bool is_explicit) {
  entry_ = entry;
  has_explicit_entry_ = is_explicit;
}

Computation* Module::AddComputation(std::string_view name) {
  Computation* computation = storage_.emplace_back(new Computation()).get();
  computation->parent_ = this;
  computation->name_ = computation_names_->Unique(name);
  computations_.push_back(computation);
  return computation;
}

Computation* Module::AddClone(const Computation& original) {
  const auto add_copy = [this](const Computation& source) {
    Computation* copy = AddComputation(source.name());
    copy->CopyFrom(source, /*exact_names=*/source.parent() != this);
    return copy;
  };
  if (original.parent() == this) return add_copy(original);

  std::vector<Computation*> callees;
  for (const Instruction* instruction : original.instructions()) {
    for (Computation* callee : instruction->callees()) callees.push_back(callee);
  }
  ComputationMap copies;
  for (const Computation* callee : PostOrder(callees)) {
    Computation* copy = add_copy(*callee);
    CallCopies(*copy, copies);
    copies.emplace(callee, copy);
  }
  Computation* clone = add_copy(original);
  CallCopies(*clone, copies);
  return clone;
}

int Module::RemoveDeadComputations() {
  const std::vector<Computation*> reached = PostOrder({&entry_, 1});
  const absl::flat_hash_set<const Computation*> live(reached.begin(), reached.end());
  const auto is_dead = [&live](const auto& computation) { return !live.contains(&*computation); };
  std::erase_if(computations_, is_dead);
  return static_cast<int>(std::erase_if(storage_, is_dead));
}

std::unique_ptr<Module> Module::Clone() const {
  auto clone = std::make_unique<Module>(name_, file_);
  clone->attributes_ = attributes_;
  clone->unmodelled_ = unmodelled_;
  ComputationMap copies;
  for (const Computation* computation : computations_) {
    Computation* copy = clone->AddComputation(computation->name());
    copy->CopyFrom(*computation, /*exact_names=*/true);
    copies.emplace(computation, copy);
  }
  for (Computation* copy : clone->computations_) CallCopies(*copy, copies);
  if (entry_ != nullptr) clone->set_entry(copies.at(entry_), has_explicit_entry_);
  return clone;
}

std::string Module::UniqueInstructionName(std::string_view suggestion) {
  if (instruction_names_ == nullptr) {
    instruction_names_ = std::make_unique<NameTable>();
    for (const Computation* computation : computations_) {
      for (const Instruction* instruction : computation->instructions()) {
        instruction_names_->Reserve(instruction->name());
      }
    }
  }
  return instruction_names_->Unique(suggestion);
}

}  // namespace hlokit
