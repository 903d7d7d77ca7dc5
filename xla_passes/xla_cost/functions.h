#ifndef HLOKIT_XLA_PASSES_XLA_COST_FUNCTIONS_H_
#define HLOKIT_XLA_PASSES_XLA_COST_FUNCTIONS_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "hlo/ir/computation.h"
#include "xla_passes/xla_cost/accesses.h"
#include "xla_passes/xla_cost/version.h"

namespace hlokit {

// A subgraph of a fusion, which XLA emits as one MLIR function of its root's index.
struct XlaFunction {
  enum class Reason : uint8_t {
    kResult,
    kSeveralFunctions,  // Its users lie in different functions.
    kSeveralMaps,       // Its users read it at different indices, or in different branches.
    kNotElementwise,    // 0.5.0 only: it has several users, and not all are elementwise.
    kFull,              // Its user's function has reached the limit of size.
  };
  struct Call {
    const Instruction* callee;
    // Block 0 is the function's body; the others are its branches and loops.
    int block;
  };

  const Instruction* root = nullptr;
  Reason reason = Reason::kResult;
  bool has_compute = false;
  // By block: its MLIR operations.
  std::vector<double> operations = {0};
  // One for each distinct index.
  std::vector<Call> calls;
};

std::string_view ReasonName(XlaFunction::Reason reason);

// Replays XLA's partitioner, and the emitter that turns each subgraph into a function.
//
// That emitter remembers a value by the SSA values of its index, not by what they mean. So an
// instruction that is reached through two different bitcasts is emitted twice, even though the
// partitioner saw one map; in a chain of such diamonds the emissions double at each.
//
// Cost: one map for each operand of each instruction.
class XlaPartitioner {
 public:
  XlaPartitioner(const Computation& body, XlaVersion version, AccessTracer& tracer);

  // How often the instruction would be emitted. Needs: all its users have been visited.
  double EmissionsOf(const Instruction& instruction) const;
  // Users first. An instruction that is stored starts a function whatever its users are.
  void Visit(const Instruction& instruction, bool is_stored);

  // Callers first.
  const std::vector<XlaFunction>& functions() const { return functions_; }
  // By instruction index; -1 for what nothing reads.
  const std::vector<int>& function_of() const { return function_of_; }

 private:
  // The SSA values of an index, named by the access that made them.
  struct Spelling {
    int id;
    double emissions;
  };
  using Spellings = absl::InlinedVector<Spelling, 1>;
  struct Use {
    const Instruction* user;
    int function;
    int block;
    Index index;
    // The same for two instructions if only elementwise ops lie between them.
    int elementwise_group;
    Spellings spellings;
  };

  // Why the instruction cannot join the function of its users, if it cannot.
  std::optional<XlaFunction::Reason> Obstacle(const Instruction& instruction) const;
  Spellings SpellingsOf(const Instruction& instruction) const;
  Use StartFunction(const Instruction& root, XlaFunction::Reason reason);
  void PassOn(const Instruction& instruction, const Use& own, double emissions);

  const XlaVersion version_;
  AccessTracer& tracer_;
  std::vector<std::vector<Use>> uses_;
  std::vector<XlaFunction> functions_;
  std::vector<int> sizes_;
  std::vector<int> function_of_;
  int next_id_ = 0;
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_XLA_COST_FUNCTIONS_H_
