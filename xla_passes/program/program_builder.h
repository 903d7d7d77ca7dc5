#ifndef HLOKIT_XLA_PASSES_PROGRAM_PROGRAM_BUILDER_H_
#define HLOKIT_XLA_PASSES_PROGRAM_PROGRAM_BUILDER_H_

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "xla_passes/program/program.h"

namespace hlokit {

// An array in a buffer. `shape` says how it really lies there, which in a module whose layouts were
// never assigned need not be what its users declare.
struct Array {
  int buffer = -1;
  const Shape* shape = nullptr;
};

// The leaves of a value.
using Arrays = absl::InlinedVector<Array, 1>;

// Appends steps to a program. It never overwrites a value: whatever is updated is copied first,
// and CoalesceCopies later removes the copies that prove needless.
class ProgramBuilder {
 public:
  ProgramBuilder(const Instruction& root, std::vector<FusionPlan> plans,
                 const PlanOptions& options);

  // A buffer for each leaf of the instruction's shape.
  Arrays NewArrays(const Instruction& instruction,
                   VirtualBuffer::Kind kind = VirtualBuffer::Kind::kTemporary);
  // One leaf of a constant instruction. Asking again gives the same buffer.
  Array ConstantArray(const Instruction& constant, int leaf, const Shape& shape);

  // Returns the step's number.
  int AddStep(ProgramStep::Kind kind, const Instruction& instruction);
  void SetTrips(int step, int64_t trips) { program_.steps[step].trips = trips; }
  void AddUses(int step, std::span<const Array> arrays, KernelArgument::Use use);

  // Launches the kernels of plans[plan] on the leaves of the instruction's operands.
  absl::StatusOr<Arrays> Launch(int plan, const Instruction& instruction,
                                std::span<const Array> operands);
  // The same array as `shape` lays it out. That takes a kernel unless it already lies so.
  absl::StatusOr<Array> InLayout(Array array, const Shape& shape);
  // Gives each target its source's value, and leaves on the host what is there.
  // Needs: each source lies as its target does.
  void Copy(std::span<const Array> targets, std::span<const Array> sources,
            const Instruction& instruction);
  // The same as if all at once, for when a source may be another's target.
  void CopyAtOnce(std::span<const Array> targets, std::span<const Array> sources,
                  const Instruction& instruction);
  // The same array on the host, or on the device. That takes a transfer unless it is there already.
  Array Place(Array array, bool on_host, const Instruction& instruction);
  // Makes every step so far use `original` in place of `array`, which is the newer buffer.
  void Replace(Array array, Array original) { replacement_[array.buffer] = original.buffer; }

  // Makes a parameter's buffer hold a result in the end.
  void Donate(Array parameter);
  int64_t size() const { return std::ssize(program_.steps) + std::ssize(program_.buffers); }

  Program Finish(std::span<const Array> parameters, std::span<const Array> results) &&;

 private:
  struct LayoutChange {
    int plan = 0;
    const Instruction* copy = nullptr;
  };

  int NewBuffer(VirtualBuffer buffer);
  void AddCopy(int from, int to, const Instruction& instruction);
  // A buffer for each of the plan's.
  absl::StatusOr<std::vector<int>> BindBuffers(int plan, std::span<const Array> operands,
                                               const Instruction& instruction, Arrays& results);
  void PlaceUpdatesOfHostArrays(const FusionPlan& plan, std::span<const int> bound);
  absl::StatusOr<LayoutChange> PlanLayoutChange(const Shape& from, const Shape& to);
  void ApplyReplacements();

  const Instruction& root_;
  PlanOptions options_;
  Program program_;
  std::vector<int> replacement_;
  absl::flat_hash_map<std::pair<const Constant*, std::string>, int> constants_;
  // By the text of the two shapes.
  absl::flat_hash_map<std::string, LayoutChange> layout_changes_;
};

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_PROGRAM_PROGRAM_BUILDER_H_
