#include "integration/c/emitters.h"

namespace hlokit {

absl::StatusOr<std::vector<KernelCall>> RunEmitters(Module&, const Request&, std::vector<Remark>&) {
  return absl::InvalidArgumentError(
      "emit-kernels needs libhlokit.so; libhlokit_passes.so has no emitters");
}

}  // namespace hlokit
