#ifndef HLOKIT_EMITTERS_BACKEND_NVPTX_H_
#define HLOKIT_EMITTERS_BACKEND_NVPTX_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "emitters/ir/builder.h"

namespace hlokit {

// The PTX version that a target needs, as 81 for 8.1; 0 if we do not compile for it.
int PtxVersionFor(int sm);
// "sm_70, sm_72, ..."
std::string TargetList();

// An LLVM module for one target.
class NvptxModule {
 public:
  // Translates, links the libdevice functions that are called, and inlines them.
  //
  // That is all the optimization there is before code generation. The plan has already shared,
  // hoisted, unrolled and vectorized, and ptxas does the rest; default<O3> would cost several
  // times the whole of this for the same machine code, and could undo the plan.
  static absl::StatusOr<NvptxModule> From(const Builder& builder);
  NvptxModule(NvptxModule&&) noexcept;
  NvptxModule& operator=(NvptxModule&&) noexcept;
  ~NvptxModule();

  absl::Status Verify() const;
  std::string Print() const;
  std::string Bitcode() const;
  // Code generation changes the module, so this comes last.
  absl::StatusOr<std::string> ToPtx() &&;

 private:
  struct Llvm;
  explicit NvptxModule(std::unique_ptr<Llvm> llvm);

  std::unique_ptr<Llvm> llvm_;
};

}  // namespace hlokit

#endif  // HLOKIT_EMITTERS_BACKEND_NVPTX_H_
