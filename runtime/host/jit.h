#ifndef HLOKIT_RUNTIME_HOST_JIT_H_
#define HLOKIT_RUNTIME_HOST_JIT_H_

#include <memory>

#include "absl/status/statusor.h"
#include "runtime/executable.h"
#include "runtime/host/abi/kernel_abi.h"
#include "runtime/host/thread_pool.h"
#include "runtime/host/translator/translator.h"

namespace hlokit {

// The kernels of an executable as machine code in this process, which is unmapped with this object.
class JitCode {
 public:
  // Compiles the units, in parallel on `pool`, and links them. It refuses a kernel that a GPU would
  // not launch with such blocks. Needs: `executable` is verified.
  static absl::StatusOr<std::unique_ptr<JitCode>> Compile(const Executable& executable,
                                                          const ptx::TranslationOptions& options,
                                                          ThreadPool& pool);
  virtual ~JitCode() = default;

  // By index in Executable::kernels.
  virtual const HostKernel& kernel(int index) const = 0;
};

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HOST_JIT_H_
