#ifndef HLOKIT_XLA_PASSES_PARTITIONER_PARTITIONER_H_
#define HLOKIT_XLA_PASSES_PARTITIONER_PARTITIONER_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "xla_passes/common/cost.h"
#include "xla_passes/partitioner/fusion_graph.h"

namespace hlokit {

// Instructions that are each evaluated at a single index for one element of the root. A copy of a
// subgraph therefore costs about what the subgraph does unfused, and all duplication happens
// between subgraphs: their roots are the only places worth a decision.
//
//   x = tanh(p)          x is read through two maps, so it starts a subgraph: {x}
//   a = slice(x) [0:7]
//   b = slice(x) [1:8]
//   y = add(a, b)        the result starts one, and a and b join it: {y, a, b}
struct Subgraph {
  enum class Reason : uint8_t {
    kStored,        // It is a result, or must go through memory.
    kSeveralMaps,   // Its users read it at different indices.
    kSeveralUsers,  // Its users lie in different subgraphs.
    kRepeated,      // It is read more often than it has elements, as under a broadcast.
  };

  const Instruction* root = nullptr;
  Reason reason = Reason::kStored;
  int size = 0;
  Cost unfused;
  // The evaluations behind one element of the root.
  double work_per_element = 0;
};

std::string_view ReasonName(Subgraph::Reason reason);

struct Partition {
  // Users first.
  std::vector<Subgraph> subgraphs;
  // By instruction index; -1 for leaves that are not results, get-tuple-elements and a root tuple.
  std::vector<int> subgraph_of;
};

// Pushes indexing maps from the results to the parameters. It looks through every op that moves
// indices, and goes by what the maps are, not by how they came about.
// Cost: one map for each operand of each instruction.
Partition PartitionByMaps(const FusionGraph& graph);

// The evaluations that one element of the producer takes itself.
double WorkPerElement(const Instruction& producer);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_PARTITIONER_PARTITIONER_H_
