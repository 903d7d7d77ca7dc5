#ifndef HLOKIT_RUNTIME_HOST_TRANSLATOR_TRANSLATOR_H_
#define HLOKIT_RUNTIME_HOST_TRANSLATOR_TRANSLATOR_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/host/abi/kernel_abi.h"
#include "runtime/ptx/syntax.h"

namespace llvm {
class Module;
}  // namespace llvm

namespace hlokit::ptx {

struct TranslationOptions {
  // Routes each access through kAccessSymbol, with tagged addresses.
  bool check_memory = false;
  // See kApproximateSymbol.
  int approximation_direction = 0;
  // Keeps each thread's ThreadCounts.
  bool counts = false;
};

// Writes `kernels`, and the functions that they call, into `target` as LLVM IR for a CPU.
//
// Needs:      `target` is empty and has its data layout.
// Guarantees: each instruction does what the PTX ISA says, and a `mul` and an `add` that the
//             assembler may fuse are fused. The only exports are the kernels' entries, as
//             KernelSymbol(i), and the tables that the result lists, as TableSymbol(i).
// Yields:     a description of each kernel, without addresses.
// Errors:     Unimplemented, naming an instruction that Host lacks; InvalidArgument for operands
//             that do not suit theirs. Both give the line.
// Cost:       near-linear in the PTX.
absl::StatusOr<std::vector<HostKernel>> Translate(const Module& source,
                                                  std::span<const Function* const> kernels,
                                                  const TranslationOptions& options,
                                                  llvm::Module& target);

std::string KernelSymbol(size_t index);
std::string TableSymbol(size_t index);

}  // namespace hlokit::ptx

#endif  // HLOKIT_RUNTIME_HOST_TRANSLATOR_TRANSLATOR_H_
