#ifndef HLOKIT_XLA_PASSES_PROGRAM_BUFFER_ASSIGNMENT_H_
#define HLOKIT_XLA_PASSES_PROGRAM_BUFFER_ASSIGNMENT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "xla_passes/program/program.h"

namespace hlokit {

// The step at which the most bytes of temporaries are live, on the device or on the host.
struct MemoryPeak {
  int step = 0;
  int64_t bytes = 0;
  // How many of those are the results of cuts.
  int64_t cut_bytes = 0;
  // The live temporaries, largest first.
  std::vector<int> buffers;
};

// An address for each buffer of a program.
struct BufferAssignment {
  // Two allocations always exist. Each parameter and each result then has its own, and so do the
  // temporaries on the host, if there are any.
  static constexpr int kTemporaries = 0;
  static constexpr int kConstants = 1;

  struct Address {
    int allocation = kTemporaries;
    int64_t offset = 0;
  };

  // By buffer. That of an empty or unused buffer means nothing.
  std::vector<Address> addresses;
  std::vector<int64_t> allocation_bytes;
  std::vector<bool> allocation_on_host;
  // A donated parameter counts as a result.
  int64_t parameter_bytes = 0;
  int64_t result_bytes = 0;
  // What temp_bytes() and `peak` are for the device.
  int64_t host_temp_bytes = 0;
  MemoryPeak peak;
  MemoryPeak host_peak;

  // As XLA counts them: without parameters, results and constants. Gaps can make this more than the
  // peak, and temporaries that borrow a result's memory can make it less.
  int64_t temp_bytes() const { return allocation_bytes[kTemporaries]; }
  int64_t constant_bytes() const { return allocation_bytes[kConstants]; }
  int64_t total_bytes() const {
    return temp_bytes() + host_temp_bytes + constant_bytes() + parameter_bytes + result_bytes;
  }
};

// Guarantees: buffers that are live at one step share no byte; memory is free for reuse from the
//             step after its last use; alignment as in offsets.h.
// Errors:     ResourceExhausted if the sizes add up to more than any machine addresses.
// Cost:       O(n log n).
absl::StatusOr<BufferAssignment> AssignBuffers(const Program& program);

// By step, the bytes of temporaries that are live there.
std::vector<int64_t> LiveBytes(const Program& program, bool on_host);

// ResourceExhausted, with the bytes and their causes, if temp_bytes() is over `limit`.
absl::Status CheckMemoryLimit(const Program& program, const BufferAssignment& assignment,
                              int64_t limit);

// What `hlo-opt --stage=buffer-assignment` prints: totals, the peak, buffers and steps.
std::string PrintBufferAssignment(const Program& program, const BufferAssignment& assignment);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_PROGRAM_BUFFER_ASSIGNMENT_H_
