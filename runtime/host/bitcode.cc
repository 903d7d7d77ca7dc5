#include "runtime/host/bitcode.h"

#include <memory>

#include "absl/base/call_once.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "support/check.h"

namespace hlokit {

absl::StatusOr<std::string> PtxOfBitcode(std::string_view bitcode) {
  static absl::once_flag once;
  absl::call_once(once, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  llvm::LLVMContext context;
  auto module = llvm::parseBitcodeFile({llvm::StringRef(bitcode), "unit"}, context);
  if (!module) return absl::InvalidArgumentError(llvm::toString(module.takeError()));

  const llvm::Triple triple("nvptx64-nvidia-cuda");
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  HLOKIT_CHECK(target != nullptr, error);
  // This target has the instructions of all earlier ones, and Host has none of a later one.
  const std::unique_ptr<llvm::TargetMachine> machine(
      target->createTargetMachine(triple, "sm_90", "+ptx81", llvm::TargetOptions(), std::nullopt));
  (*module)->setDataLayout(machine->createDataLayout());
  llvm::SmallString<0> ptx;
  {
    llvm::raw_svector_ostream out(ptx);
    llvm::legacy::PassManager passes;
    HLOKIT_CHECK(
        !machine->addPassesToEmitFile(passes, out, nullptr, llvm::CodeGenFileType::AssemblyFile));
    passes.run(**module);
  }
  return std::string(ptx);
}

}  // namespace hlokit
