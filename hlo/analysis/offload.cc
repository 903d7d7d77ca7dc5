#include "hlo/analysis/offload.h"

#include <string_view>

#include "absl/strings/match.h"
#include "hlo/analysis/single_device.h"

namespace hlokit {
namespace {

constexpr int kHostMemorySpace = 5;
// JAX puts one reshape or broadcast between a move and an update.
constexpr int kMaxChangesOfShape = 4;

Move MoveBetween(const Shape& from, const Shape& to) {
  if (IsHostShape(from) == IsHostShape(to)) return Move::kNone;
  return IsHostShape(to) ? Move::kToHost : Move::kToDevice;
}

Move MoveOfAnnotation(const Instruction& call) {
  const std::string_view target = call.text(Attr::kCustomCallTarget);
  if (target == "MoveToHost") return Move::kToHost;
  if (target == "MoveToDevice") return Move::kToDevice;
  if (target != "annotate_device_placement") return Move::kNone;
  const std::string_view attributes = call.text(Attr::kFrontendAttributes);
  // Either "pinned_host" or "unpinned_host".
  if (absl::StrContains(attributes, "pinned_host\"")) return Move::kToHost;
  return absl::StrContains(attributes, "\"device\"") ? Move::kToDevice : Move::kNone;
}

}  // namespace

bool IsHostShape(const Shape& shape) {
  return shape.is_array() && shape.layout().memory_space == kHostMemorySpace;
}

Move MoveOf(const Instruction& instruction) {
  if (instruction.operand_count() != 1) return Move::kNone;
  const Shape& from = instruction.operand(0)->shape();
  const Shape& to = instruction.shape();
  if (!from.is_array()) return Move::kNone;
  switch (instruction.op()) {
    case Op::kCopy:
      return MoveBetween(from, to);
    case Op::kCopyStart:
      return MoveBetween(from, to.elements().front());
    case Op::kCustomCall:
      return to.is_array() && IsAnnotation(instruction) ? MoveOfAnnotation(instruction)
                                                        : Move::kNone;
    default:
      return Move::kNone;
  }
}

const Instruction* SourceOfUpdate(const Instruction& instruction) {
  if (instruction.op() != Op::kDynamicUpdateSlice) return nullptr;
  const Instruction* source = instruction.operand(1);
  for (int i = 0; i < kMaxChangesOfShape; ++i) {
    const Op op = source->op();
    if (op != Op::kReshape && op != Op::kBitcast && op != Op::kBroadcast) break;
    source = source->operand(0);
  }
  return source;
}

}  // namespace hlokit
