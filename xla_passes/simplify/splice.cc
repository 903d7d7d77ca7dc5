#include "xla_passes/simplify/splice.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "xla_passes/common/sweep.h"

namespace hlokit {
namespace {

constexpr std::string_view kOpNameKey = "op_name=\"";
// Names stop growing here, or their total length would be quadratic in the depth of calls.
constexpr size_t kMaxScopeLength = 1024;

// Still escaped. Empty if there is none.
std::string_view OpNameOf(const Instruction& instruction) {
  std::string_view text = instruction.text(Attr::kMetadata);
  const size_t key = text.find(kOpNameKey);
  if (key == std::string_view::npos) return {};
  text.remove_prefix(key + kOpNameKey.size());
  size_t end = 0;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return text.substr(0, end);
}

// Older versions of JAX write the whole path, from `jit(`, in callees too.
std::string ScopedName(std::string_view scope, std::string_view name) {
  if (name.empty()) return std::string(scope);
  const std::string_view outermost = scope.substr(0, scope.find('/'));
  if (name.starts_with(outermost) || scope.size() > kMaxScopeLength) return std::string(name);
  return absl::StrCat(scope, "/", name);
}

void PutInScope(std::string_view scope, Instruction& copy) {
  if (scope.empty() || copy.op() == Op::kConstant) return;
  const std::string_view name = OpNameOf(copy);
  std::string metadata(copy.text(Attr::kMetadata));
  if (const size_t key = metadata.find(kOpNameKey); key != std::string::npos) {
    metadata.replace(key + kOpNameKey.size(), name.size(), ScopedName(scope, name));
  } else if (metadata.empty()) {
    metadata = absl::StrCat("{", kOpNameKey, scope, "\"}");
  }
  copy.Set(Attr::kMetadata, std::move(metadata));
}

// A computation that is being copied.
struct Frame {
  const Computation* callee;
  std::vector<Instruction*> arguments;
  std::string scope;
  // Of its instructions so far.
  std::vector<Instruction*> copies;

  std::vector<Instruction*> CopiesOf(std::span<Instruction* const> originals) const {
    std::vector<Instruction*> found;
    found.reserve(originals.size());
    for (const Instruction* original : originals) found.push_back(copies[original->index()]);
    return found;
  }
};

// XLA lets no two such instructions share a computation.
bool OwnsCallee(const Instruction* instruction) {
  return instruction->op_name() == "fusion" || instruction->op_name() == "fusion-start" ||
         instruction->op_name() == "async-start";
}

void CloneCallee(Instruction& owner) {
  for (std::vector<Instruction*> pending = {&owner}; !pending.empty();) {
    Instruction& next = *pending.back();
    pending.pop_back();
    next.ReplaceCallees([&](Computation* callee) {
      Computation* clone = callee->parent()->AddClone(*callee);
      std::ranges::copy_if(clone->instructions(), std::back_inserter(pending), OwnsCallee);
      return clone;
    });
  }
}

Instruction* Copy(const Instruction& original, const Frame& frame, Computation& into) {
  if (original.op() == Op::kParameter) {
    return InLayoutOf(original.shape(), frame.arguments[original.parameter_number()]);
  }
  Instruction* copy = into.AddClone(original, frame.CopiesOf(original.operands()));
  if (const auto predecessors = original.predecessors(); !predecessors.empty()) {
    copy->Set(Attr::kControlPredecessors, frame.CopiesOf(predecessors));
  }
  if (OwnsCallee(copy)) CloneCallee(*copy);
  PutInScope(frame.scope, *copy);
  return copy;
}

}  // namespace

bool CanSplice(const Computation& callee) {
  const auto can_move = [](const Instruction* instruction) {
    if (instruction->op() == Op::kParameter) {
      return !instruction->IsOpaque() && instruction->Find(Attr::kSharding) == nullptr &&
             instruction->predecessors().empty();
    }
    return std::ranges::all_of(
        instruction->verbatim_attributes(),
        [](const VerbatimAttribute& attribute) { return attribute.instructions.empty(); });
  };
  return callee.unmodelled().attributes.empty() &&
         std::ranges::all_of(callee.instructions(), can_move);
}

Instruction* Splice(const Instruction& site, const Computation& callee,
                    std::span<Instruction* const> arguments,
                    absl::FunctionRef<bool(const Instruction&)> expands) {
  std::vector<Frame> stack;
  stack.push_back({&callee, {arguments.begin(), arguments.end()}, std::string(OpNameOf(site))});
  Instruction* returned = nullptr;
  while (!stack.empty()) {
    Frame& frame = stack.back();
    if (std::ssize(frame.copies) == frame.callee->size()) {
      returned = frame.copies[frame.callee->root()->index()];
      stack.pop_back();
      continue;
    }
    const Instruction& next = *frame.callee->instructions()[frame.copies.size()];
    if (returned != nullptr) {
      frame.copies.push_back(InLayoutOf(next.shape(), std::exchange(returned, nullptr)));
    } else if (next.op() == Op::kCall && expands(next)) {
      stack.push_back({next.callee(Attr::kToApply), frame.CopiesOf(next.operands()),
                       ScopedName(frame.scope, OpNameOf(next))});
    } else {
      frame.copies.push_back(Copy(next, frame, *site.parent()));
    }
  }
  return returned;
}

}  // namespace hlokit
