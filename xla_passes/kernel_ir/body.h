#ifndef HLOKIT_XLA_PASSES_KERNEL_IR_BODY_H_
#define HLOKIT_XLA_PASSES_KERNEL_IR_BODY_H_

// A body is what one thread computes: scalar operations in SSA form, index arithmetic included,
// each placed in the region that executes it. Emitters translate it node by node.

#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "hlo/ir/computation.h"

namespace hlokit {

using NodeId = int32_t;
inline constexpr NodeId kNoNode = -1;
using NodeIds = absl::InlinedVector<NodeId, 3>;

// Below, a and b are the first two operands.
enum class NodeKind : uint8_t {
  // Indices.
  kVariable,      // Number `ref` of those that the schedule supplies.
  kCounter,       // The iteration of loop `ref`.
  kIndex,         // The constant `value`.
  kAdd,           // a + b
  kMultiply,      // a * value
  kDivide,        // a / value, with a >= 0
  kRemainder,     // a % value, with a >= 0
  kLimit,         // a if 0 <= a <= value, else value
  kRuntimeIndex,  // The integer element a, clamped to [low, value].
  // Conditions.
  kWithin,  // 0 <= a <= value
  kAnd,     // a and b
  // Elements that come from somewhere.
  kConstant,  // The value of the splat `instruction`; zero without one.
  kIota,      // The index a, as an element.
  kLoad,      // `lanes` elements of argument `ref` from offset a + value, aligned as a whole.
  kLane,      // Element `value` of the load a.
  kStaged,    // Number `ref` of the elements that the schedule supplies.
  kCall,      // Function `ref` at offset a.
  // Elements that are computed: each is one evaluation of `instruction`.
  kMove,         // a, unchanged.
  kElementwise,  // The instruction's op on the operands.
  kJoinBits,     // The operands' bits side by side, the first lowest.
  kPickBits,     // Piece number b of the bits of a.
  kChoice,       // (condition, element) pairs, then the element for when no condition holds.
  kSwitch,       // By the index a, one of the other operands; only its region runs. See Switch.
  // Loops.
  kProduct,  // a * b, both converted to `type` first: one term of a dot or convolution.
  kLoop,     // Runs loop `ref`. Its operands are all that the loop needs.
  kResult,   // Accumulator `value` of the loop a, converted to `type`.
  // Effects.
  kStore,  // The operands after a, to argument `ref` from offset a + value, aligned as a whole.
};

struct Node {
  NodeKind kind;
  // For elements.
  ElementType type = ElementType::kPred;
  int16_t lanes = 1;
  int32_t ref = 0;
  int64_t value = 0;
  int64_t low = 0;
  const Instruction* instruction = nullptr;
  NodeIds operands;

  bool operator==(const Node&) const = default;
};

// Nodes that run together, operands first. They may use nodes of the enclosing regions.
struct Region {
  int parent = -1;
  std::vector<NodeId> nodes;
};

// One reduce, reduce-window, dot or convolution at one index.
struct Reduction {
  // What one step folds into the accumulators, unless `guard` is present and false.
  struct Term {
    NodeId guard = kNoNode;
    NodeIds values;
  };

  const Instruction* instruction = nullptr;
  // A flat scalar computation of the accumulators, then the values.
  const Computation* combiner = nullptr;
  // One for each accumulator.
  NodeIds inits;
  // Whether folding the inits in several times is the same as once.
  bool neutral_inits = false;
  // An iteration takes several steps when it is unrolled.
  std::vector<Term> terms;
};

// Independent reductions of equal length, and the stores that go along with them.
struct Loop {
  int region = 0;
  int64_t iterations = 1;
  // Whether the threads of a point share the iterations out. See ReductionSchedule.
  bool cooperative = false;
  std::vector<Reduction> reductions;
  // A thread runs this many iterations between two branches, and any rest in one more copy.
  int copies = 1;
};

// Arm i runs in region `first_region + i`, for indices from starts[i] up to the next start.
struct Switch {
  int first_region = 0;
  std::vector<int64_t> starts;
};

struct Body {
  std::vector<Node> nodes;
  // regions[0] is the whole body.
  std::vector<Region> regions;
  std::vector<Loop> loops;
  std::vector<Switch> switches;
  // What the body hands to its schedule or caller.
  std::vector<NodeId> results;
  // Where threads share a point: the region, after all of regions[0], that only one of them runs.
  int leader_region = -1;
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_KERNEL_IR_BODY_H_
