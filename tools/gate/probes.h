#ifndef HLOKIT_TOOLS_GATE_PROBES_H_
#define HLOKIT_TOOLS_GATE_PROBES_H_

#include <string>

#include "absl/status/status.h"
#include "tools/common/common_flags.h"

// What the gate's children do: each compiles a file with hlokit on one thread, and prints lines of
// figures as it learns them, so that a hang leaves a trace of how far it got.
namespace hlokit {

// The figure that counts the calls that only a runtime could supply. Its shares name them.
inline constexpr std::string_view kRuntimeCalls = "runtime_calls";

// Instructions after each HLO pass; planned code and work, with the largest shares of each.
absl::Status ProbePlan(const std::string& file, const CommonFlags& flags);

// Kernels, and the size of their MLIR, LLVM IR, PTX and cubins.
absl::Status ProbeCode(const std::string& file, const CommonFlags& flags);

// For each of up to `repeats` compiles, the time of each stage from reading to the cubin, and their
// total. One more goes first and is not timed: what page faults cost varies too much.
absl::Status ProbeTime(const std::string& file, const CommonFlags& flags, int repeats);

// Compiles to a cubin, and prints nothing.
absl::Status CompileOnce(const std::string& file, const CommonFlags& flags);

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_GATE_PROBES_H_
