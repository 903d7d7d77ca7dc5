// The CSE guard as its header alone let one call it. The test is that this compiles and links.

#include "xla_passes/remat/remat_cse.h"

bool Guard(hlokit::Module& module, std::vector<hlokit::Remark>& remarks) {
  const hlokit::RematOptions options{.measure = [](std::unique_ptr<hlokit::Module> candidate) {
    return hlokit::ProfileMemory(*candidate, hlokit::PlanOptions(), std::nullopt);
  }};
  return hlokit::MergeKeepingRecomputation(module, options, remarks).ok();
}
