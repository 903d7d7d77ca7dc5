#include "xla_passes/partitioner/compilable.h"

#include <algorithm>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/eval/definedness.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/dot_algorithm.h"
#include "hlo/ir/op_table.h"
#include "xla_passes/indexing/index.h"

namespace hlokit {
namespace {

bool FitsCombiner(const Instruction& instruction) {
  const auto is_single = [](const Shape* leaf) { return leaf->element_count() == 1; };
  return HasTrait(instruction.op(), Trait::kInCombiner) &&
         std::ranges::all_of(instruction.shape().leaves(), is_single);
}

bool MovesTooFar(const Instruction& instruction) {
  const auto exceeds = [](std::initializer_list<int64_t> numbers) {
    return std::ranges::any_of(numbers,
                               [](int64_t n) { return n > kMaxExtent || n < -kMaxExtent; });
  };
  double window_size = 1;
  for (const WindowDim& dim : instruction.window()) {
    window_size *= static_cast<double>(dim.size);
    if (exceeds({dim.stride, dim.pad_low, dim.pad_high, dim.base_dilation, dim.window_dilation})) {
      return true;
    }
  }
  return window_size > kMaxExtent ||
         std::ranges::any_of(instruction.padding(), [&](const PadDim& dim) {
           return exceeds({dim.low, dim.high, dim.interior});
         });
}

// A bitcast to another width regroups bits, so none may be padding.
bool RegroupsPadding(const Instruction& instruction) {
  if (instruction.op() != Op::kBitcast) return false;
  const Shape& to = instruction.shape();
  const Shape& from = instruction.operand(0)->shape();
  if (!to.is_array() || !from.is_array()) return true;
  if (to.element_count() == from.element_count() && BitWidth(to.type()) == BitWidth(from.type())) {
    return false;
  }
  return to.element_count() * BitWidth(to.type()) != from.element_count() * BitWidth(from.type());
}

// Empty if the instruction can be compiled.
std::string Obstacle(const Instruction& instruction, bool in_combiner) {
  if (instruction.op() == Op::kUnknown) {
    const std::string& complaint = instruction.unmodelled()->complaint;
    return complaint.empty() ? "there is no emitter for this op"
                             : absl::StrCat("this form is not supported: it ", complaint);
  }
  if (!instruction.verbatim_attributes().empty() && instruction.op() != Op::kFusion) {
    return absl::StrCat("the attribute ", instruction.verbatim_attributes()[0].name, " is unknown");
  }
  for (const Shape* leaf : instruction.shape().leaves()) {
    if (!leaf->is_array()) return "a kernel computes only arrays";
    if (leaf->is_dynamic()) return "it has a dynamic dimension";
    if (leaf->element_count() > kMaxExtent) return "it has more than 2^40 elements";
  }
  if (!HasTrait(instruction.op(), Trait::kInKernel)) {
    if (in_combiner) return "it is inside a to_apply, which must be scalar and elementwise";
    return absl::StrCat("this form is not supported: it gives ",
                        instruction.shape().ToStringWithoutLayout(), " from ",
                        absl::StrJoin(instruction.operands(), ", ",
                                      [](std::string* out, const Instruction* operand) {
                                        operand->shape().AppendTo(*out, /*with_layout=*/false);
                                      }));
  }
  if (IsElementwise(instruction.op()) && !IsDefinedOnItsTypes(instruction)) {
    return absl::StrCat("it is not defined on ",
                        ElementTypeName(instruction.operand(0)->shape().type()));
  }
  if (const absl::Status honoured = DotAlgorithmOf(instruction).status(); !honoured.ok()) {
    return std::string(honoured.message());
  }
  if (MovesTooFar(instruction)) return "its padding or window exceeds 2^40";
  if (RegroupsPadding(instruction)) return "it changes the number of bits";
  if (in_combiner && !FitsCombiner(instruction)) return "a to_apply must be scalar and elementwise";
  return "";
}

}  // namespace

absl::Status CheckCompilable(const Instruction& fusion) {
  std::vector<std::string> problems;
  // Pairs of a computation, and whether it is applied to scalars.
  std::deque<std::pair<const Computation*, bool>> pending;
  absl::flat_hash_set<std::pair<const Computation*, bool>> seen;
  const auto visit = [&](const Instruction& instruction, bool in_combiner) {
    if (const std::string obstacle = Obstacle(instruction, in_combiner); !obstacle.empty()) {
      const std::string message = absl::StrCat("cannot compile ", instruction.op_name(), " '",
                                               instruction.name(), "': ", obstacle);
      problems.emplace_back(instruction.Error(absl::StatusCode::kUnimplemented, message).message());
      return;
    }
    const bool inlines = instruction.op() == Op::kCall || instruction.op() == Op::kFusion;
    for (const Computation* callee : instruction.callees()) {
      const std::pair use = {callee, in_combiner || !inlines};
      if (seen.insert(use).second) pending.push_back(use);
    }
  };
  visit(fusion, false);
  for (const Instruction* operand : fusion.operands()) {
    for (const Shape* leaf : operand->shape().leaves()) {
      if (!problems.empty() || (!leaf->is_dynamic() && leaf->element_count() <= kMaxExtent)) {
        continue;
      }
      problems.emplace_back(fusion
                                .Error(absl::StatusCode::kUnimplemented,
                                       leaf->is_dynamic()
                                           ? "an operand has a dynamic dimension"
                                           : "an operand has more than 2^40 elements")
                                .message());
    }
  }
  while (!pending.empty()) {
    const auto [computation, in_combiner] = pending.front();
    pending.pop_front();
    for (const Instruction* instruction : computation->instructions()) {
      visit(*instruction, in_combiner);
    }
  }
  return problems.empty() ? absl::OkStatus()
                          : absl::UnimplementedError(absl::StrJoin(problems, "\n"));
}

}  // namespace hlokit
