#ifndef HLOKIT_XLA_PASSES_MEMORY_MEMORY_MODEL_H_
#define HLOKIT_XLA_PASSES_MEMORY_MEMORY_MODEL_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "hlo/ir/computation.h"

namespace hlokit {

// The arrays that a computation's instructions make and read, with views seen through. It is an
// estimate made before any planning: it knows no cuts, and nothing of what callees allocate.
// All vectors are by instruction index, or by array number. Cost: linear in the operands' leaves.
struct MemoryModel {
  using ArrayList = absl::InlinedVector<int, 2>;

  struct Array {
    // On the device, and on the host. One of the two is zero.
    int64_t bytes = 0;
    int64_t host_bytes = 0;
    // Parameters and constants take no memory of this computation's.
    bool is_given = false;
    bool is_result = false;
    // The instructions that read it, each once.
    absl::InlinedVector<int, 2> readers;
  };

  explicit MemoryModel(const Computation& computation);
  // An instruction for which `will_be_fused` holds makes no array: its users read its operands.
  MemoryModel(const Computation& computation,
              absl::FunctionRef<bool(const Instruction&)> will_be_fused);

  std::vector<Array> arrays;
  std::vector<ArrayList> makes;
  std::vector<ArrayList> reads;
  // What an instruction updates in place if it is the last reader, and otherwise must copy.
  std::vector<ArrayList> overwrites;
};

struct OrderCost {
  // By position: the bytes that are live while the instruction runs, on the device and on the host.
  std::vector<int64_t> live_bytes;
  std::vector<int64_t> live_host_bytes;
  int64_t peak_bytes = 0;
  // Of arrays that could have been updated in place, had their other readers come first.
  int64_t copied_bytes = 0;
};

// Counts the live bytes along an order. Cost: linear in the model.
OrderCost CostOf(const MemoryModel& model, std::span<Instruction* const> order);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_MEMORY_MEMORY_MODEL_H_
