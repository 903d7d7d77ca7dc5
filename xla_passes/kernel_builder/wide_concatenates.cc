#include "xla_passes/kernel_builder/wide_concatenates.h"

#include <algorithm>

#include "hlo/builder/builder.h"
#include "xla_passes/common/prices.h"

namespace hlokit {
namespace {

constexpr int kMostOperands = 256;
static_assert(kMostOperands * kArrayPrice <= kKernelPrice);

// Replaces each run of operands by its concatenate.
void NestOnce(Instruction& concatenate, std::vector<const Instruction*>& inner) {
  const build::Values operands = build::ValuesOf(concatenate.operands());
  const int64_t axis = concatenate.dims(Attr::kDimensions)[0];
  std::vector<Instruction*> runs;
  for (auto first = operands.begin(); first != operands.end();) {
    const auto last = first + std::min<int64_t>(kMostOperands, operands.end() - first);
    runs.push_back(build::Concatenate({first, last}, axis).instruction());
    if (last - first > 1) inner.push_back(runs.back());
    first = last;
  }
  concatenate.Become(Op::kConcatenate, runs).Set(Attr::kDimensions, Dims{axis});
}

}  // namespace

std::vector<const Instruction*> NestWideConcatenates(Module& flat) {
  std::vector<const Instruction*> inner;
  Computation& body = *flat.entry();
  for (int i = 0, size = body.size(); i < size; ++i) {
    Instruction& instruction = *body.instructions()[i];
    while (instruction.op() == Op::kConcatenate && instruction.operand_count() > kMostOperands)
      NestOnce(instruction, inner);
  }
  if (!inner.empty()) body.Sort();
  return inner;
}

}  // namespace hlokit
