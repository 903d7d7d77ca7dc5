#ifndef HLOKIT_XLA_PASSES_XLA_COST_ACCESSES_H_
#define HLOKIT_XLA_PASSES_XLA_COST_ACCESSES_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "hlo/analysis/arrays.h"
#include "hlo/ir/computation.h"
#include "xla_passes/indexing/indexer.h"

namespace hlokit {

// An element of an operand that XLA's code for one element of an instruction asks for.
struct OperandAccess {
  static constexpr int kNoBlock = -1;

  const Instruction* operand = nullptr;
  Index index;
  // Which of the instruction's own branches or loops holds it. A value that is computed in one is
  // of no use outside.
  int block = kNoBlock;
  // How often it runs for one element: less than once in a branch, more in a loop.
  double frequency = 1;
};
using OperandAccesses = absl::InlinedVector<OperandAccess, 3>;

// The Indexer, for any instruction of any verified computation. Where it has no map, as for an op
// that we do not model, it reads all operands of equal dimensions at one index.
class AccessTracer {
 public:
  explicit AccessTracer(const Computation& computation);

  // An index that equals no other, but for those made from it.
  Index NewIndex(const Instruction& instruction);
  // The element of `to` at the offset of element `index` of `from`. Needs: equally many elements.
  Index AtSameOffset(const Index& index, const Instruction& from, const Instruction& to);
  // The counter of a new loop over the instruction's steps, if it has any.
  Expr NewStep(const Instruction& instruction);

  // An index that has outgrown all reason is replaced by a new one, so each call has bounded cost.
  OperandAccesses Of(const Instruction& instruction, const Index& index, Expr step);

  // The terms of `index` written out as a tree, which is how XLA's simplifier walks it.
  double TreeSize(const Index& index);

  // The trips of the loop that the instruction is, or 0.
  int64_t Steps(const Instruction& instruction) const;

 private:
  bool HasMaps(const Instruction& instruction) const { return has_maps_[instruction.index()]; }
  OperandAccesses ByMaps(const Instruction& instruction, const Index& index, Expr step);
  OperandAccesses OfOneWindow(const Instruction& scatter, const Index& index);
  double TreeSize(Expr expr);

  Indexer indexer_;
  std::vector<bool> has_maps_;
  absl::flat_hash_map<Expr, double> tree_sizes_;
};

// A scatter that XLA rewrites into a dynamic-update-slice, and then fuses as one.
bool IsScatterOfOneWindow(const Instruction& instruction);

// Whether it only says where an element is: a leaf, or a static move.
bool HasNoCompute(const Instruction& instruction);

// About how many PTX instructions one copy of it takes.
double CodeOf(const Instruction& instruction);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_XLA_COST_ACCESSES_H_
