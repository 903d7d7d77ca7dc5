#ifndef HLOKIT_XLA_PASSES_REMAT_VALUES_H_
#define HLOKIT_XLA_PASSES_REMAT_VALUES_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "hlo/ir/computation.h"
#include "xla_passes/simplify/equivalence.h"
#include "xla_passes/simplify/side_effects.h"

namespace hlokit {

// What an instruction is likely to cost in memory once it is fused.
enum class Form : uint8_t {
  kFree,    // A few cheap ops away from scalar constants. Each reader computes it for itself.
  kView,    // A broadcast, reshape or transpose, which its readers look through.
  kAlias,   // A tuple, an element of one, a barrier: the memory of its operands.
  kGiven,   // A parameter or a large constant.
  kStored,  // An array of its own.
};

// What is known about an instruction without regard to order.
struct ValueFacts {
  Form form = Form::kStored;
  // Whether it may be merged, and deleted once nothing reads it.
  bool is_pure = false;
  // Whether it has a mark (marks.h), returns from the host, or repeats a value from such a one.
  bool is_marked = false;
  // Whether only light ops lie between it and parameters or constants.
  bool is_prepared = false;
  // A prepared value that the same contraction applies to several others, as a weight's cast is
  // applied to each microbatch; or what goes into one.
  bool is_shared = false;

  // Each number is the index of the first instruction that has it.
  // The same function of the operands.
  int operation = 0;
  // The same bits, seeing through barriers and through trips to the host and back.
  int number = 0;
  // What plain CSE merges: the same bits, with no barrier or trip between.
  int plain = 0;
  // The same, and with no mark (marks.h) to say that they are to stay apart.
  int kin = 0;
};

// By index. Cost: linear.
std::vector<ValueFacts> NumberValues(const Computation& computation, const Equivalence& equivalence,
                                     SideEffects& effects);

// The value that an operand is a view of, or itself. Cost: constant.
const Instruction& BehindViews(const Instruction& operand, std::span<const ValueFacts> values);

bool IsContraction(const Instruction& instruction);

// Hash-consing: gives equal numbers to equal operations on equal operands.
class NumberTable {
 public:
  // Returns the number that the first such call gave as `fresh`. `tag` must be equal too.
  template <typename NumberOf>
  int Find(const Instruction& instruction, int operation, int tag, NumberOf number_of, int fresh) {
    Key key = {operation, tag};
    for (const Instruction* operand : instruction.operands()) key.push_back(number_of(*operand));
    if (IsCommutative(instruction) && key[2] > key[3]) std::swap(key[2], key[3]);
    return numbers_.try_emplace(std::move(key), fresh).first->second;
  }

 private:
  using Key = absl::InlinedVector<int, 4>;
  absl::flat_hash_map<Key, int> numbers_;
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_REMAT_VALUES_H_
