#include "tools/doctor/judged_body.h"

#include <algorithm>
#include <utility>

#include "xla_passes/partitioner/flatten.h"

namespace hlokit {

JudgedBody::JudgedBody(const Instruction& fusion) : body_(fusion.callee(Attr::kCalls)) {
  const auto is_call = [](const Instruction* instruction) {
    return instruction->op() == Op::kCall || instruction->op() == Op::kFusion;
  };
  if (std::ranges::none_of(body_->instructions(), is_call)) return;
  absl::StatusOr<std::unique_ptr<Module>> flat = Flatten(fusion);
  if (!flat.ok()) return;
  flat_ = *std::move(flat);
  body_ = flat_->entry();
}

JudgedBody::JudgedBody(const Case& found) : body_(found.reproducer->entry()) {
  if (!found.is_chain) *this = JudgedBody(*body_->root());
}

}  // namespace hlokit
