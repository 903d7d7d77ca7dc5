#ifndef HLOKIT_XLA_PASSES_XLA_COST_COPY_COUNTER_H_
#define HLOKIT_XLA_PASSES_XLA_COST_COPY_COUNTER_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "hlo/ir/computation.h"
#include "xla_passes/xla_cost/accesses.h"

namespace hlokit {

// What kernels need of one instruction.
struct Need {
  // With every call expanded.
  double copies = 0;
  // Those of the copies that lie in the branches of several updates at run-time places.
  double copies_under_updates = 0;
  // Over all threads.
  double evaluations = 0;
  // Of the largest index, as a tree.
  double index_size = 0;
  // The highest level that needs it.
  int level = 0;
};

// Counts what is left of each instruction once MLIR and then LLVM have inlined and merged all that
// they can: one copy for each distinct index, in each block that no enclosing block serves.
//
//   y[i] = x[i] + x[i + 1]                    a chain of n has n + 1 copies of the first x
//   y[i] = x[i] + (i < last ? x[i + 1] : 0)   2^n, since no branch sees another's values
//
// LLVM stops inlining at a few thousand instructions, and calls share nothing. So where there are
// many indices, they become calls of one function, and the counts multiply.
//
// Cost: linear in the computation; indices are told apart only within an allowance of that size.
class CopyCounter {
 public:
  CopyCounter(const Computation& computation, AccessTracer& tracer);

  // Each instruction is taken in turn, users first: any of the first three, and then Visit.
  Need NeedOf(const Instruction& instruction);
  // The levels below `level` load it, and need no copy.
  void LoadBelow(const Instruction& instruction, int level);
  // A kernel of `level` computes all of it. Arrays of equal size share one.
  void Store(const Instruction& instruction, int level);
  void Visit(const Instruction& instruction);

 private:
  // A kernel's body, a branch or a loop.
  struct Block {
    int parent = -1;
    int level = 0;
    // How many of the branches around it belong to such updates.
    int updates = 0;
    bool is_in_loop = false;
  };
  struct Demand {
    int block;
    Index index;
    double copies;
    double evaluations;
  };
  struct Kernel {
    int block;
    const Instruction* first;
    Index index;
  };
  struct Loop {
    int block;
    Expr step;
  };

  // Merges the demands that one copy serves.
  std::vector<Demand>& Merged(const Instruction& instruction);
  void TurnIntoCalls(const Instruction& instruction, std::vector<Demand>& demands);
  void Visit(const Instruction& instruction, const Demand& demand);
  Loop LoopOf(const Instruction& instruction, int parent);
  int AddBlock(Block block);

  AccessTracer& tracer_;
  std::vector<Block> blocks_;
  // By instruction.
  std::vector<std::vector<Demand>> demands_;
  std::vector<bool> is_merged_;
  std::vector<bool> feeds_loop_;
  std::vector<bool> needs_loop_;
  // By level and elements.
  absl::flat_hash_map<std::pair<int, double>, Kernel> kernels_;
  // By enclosing block and steps: the loop that the last reductions of a kernel share.
  absl::flat_hash_map<std::pair<int, int64_t>, Loop> last_loops_;
  int64_t allowance_;
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_XLA_COST_COPY_COUNTER_H_
