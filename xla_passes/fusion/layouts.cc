#include "xla_passes/fusion/layouts.h"

#include <algorithm>
#include <array>

#include "absl/algorithm/container.h"
#include "hlo/ir/dims.h"
#include "xla_passes/common/sweep.h"
#include "xla_passes/fusion/fusibility.h"

namespace hlokit {
namespace {

// A smaller product is not tiled, and its transposes fuse into it.
constexpr int64_t kLeastBytes = 1 << 14;

// The most minor dimension with several elements, or -1.
int64_t MinorDimension(const Shape& shape) {
  const Dims& order = shape.layout().minor_to_major;
  const auto minor = std::ranges::find_if(order, [&](int64_t d) { return shape.dim(d) > 1; });
  return minor == order.end() ? -1 : *minor;
}

Shape WithOrder(const Shape& shape, Dims minor_to_major) {
  return Shape::Array(shape.type(), shape.dims(), {std::move(minor_to_major)});
}

// A tile runs along any dimension but those of the batch.
bool ReadsWell(const Instruction& user, const Instruction& operand, int64_t minor) {
  if (user.op() != Op::kDot || !IsPlain(user)) return false;
  return (user.operand(0) != &operand ||
          !absl::c_contains(user.dims(Attr::kLhsBatchDims), minor)) &&
         (user.operand(1) != &operand || !absl::c_contains(user.dims(Attr::kRhsBatchDims), minor));
}

}  // namespace

bool ChooseLayouts(Computation& computation) {
  std::vector<absl::InlinedVector<const Instruction*, 1>> users(computation.size());
  for (const Instruction* user : computation.instructions()) {
    for (const Instruction* operand : user->operands()) users[operand->index()].push_back(user);
  }
  bool changed = false;
  for (Instruction* transpose : computation.instructions()) {
    if (transpose->op() != Op::kTranspose || transpose->shape().byte_size() < kLeastBytes) continue;
    Instruction* source = transpose->operand(0);
    if (!IsPlain(*transpose) || !IsPlain(*source) || IsFreeView(*transpose)) continue;
    const Dims& permutation = transpose->dims(Attr::kDimensions);
    Dims inverse(permutation.size());
    for (int64_t d = 0; d < std::ssize(permutation); ++d) inverse[permutation[d]] = d;

    const Shape written =
        WithOrder(source->shape(), Pick(permutation, transpose->shape().layout().minor_to_major));
    const Shape viewed =
        WithOrder(transpose->shape(), Pick(inverse, source->shape().layout().minor_to_major));
    const auto reads_well = [&](const Instruction* user) {
      return ReadsWell(*user, *transpose, MinorDimension(viewed));
    };
    if (transpose != computation.root() &&
        std::ranges::all_of(users[transpose->index()], reads_well)) {
      transpose->set_shape(viewed);
    } else if (source->op() == Op::kDot && source != computation.root() &&
               users[source->index()].size() == 1 &&
               MinorDimension(written) >= std::ssize(source->dims(Attr::kLhsBatchDims))) {
      source->set_shape(written);
    } else {
      continue;
    }
    transpose->Become(Op::kBitcast, std::array{source});
    changed = true;
  }
  return changed;
}

}  // namespace hlokit
