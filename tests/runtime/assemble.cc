#include "tests/runtime/assemble.h"

#include <cstdlib>
#include <memory>
#include <utility>

#include "absl/log/check.h"
#include "llvm-c/Target.h"
#include "llvm-c/TargetMachine.h"
#include "llvm-c/Transforms/PassBuilder.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"

namespace hlokit {
namespace {

constexpr char kTriple[] = "nvptx64-nvidia-cuda";

void Optimize(llvm::Module& module) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMTargetMachineRef machine =
      LLVMCreateTargetMachine(LLVMGetTargetFromName("nvptx64"), kTriple, "sm_80", "",
                              LLVMCodeGenLevelDefault, LLVMRelocDefault, LLVMCodeModelDefault);
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  CHECK(LLVMRunPasses(llvm::wrap(&module),
                      "nvvm-reflect,always-inline,globaldce,function(sroa,early-cse,simplifycfg)",
                      machine, options) == nullptr);
  LLVMDisposePassBuilderOptions(options);
  LLVMDisposeTargetMachine(machine);
}

void LinkLibdevice(llvm::Module& module) {
  llvm::SMDiagnostic error;
  std::unique_ptr<llvm::Module> libdevice =
      llvm::getLazyIRFileModule(std::getenv("LIBDEVICE"), error, module.getContext());
  CHECK(libdevice != nullptr) << error.getMessage().str();
  libdevice->setTargetTriple(module.getTargetTriple());
  module.setDataLayout(libdevice->getDataLayout());
  CHECK(!llvm::Linker::linkModules(module, std::move(libdevice), llvm::Linker::LinkOnlyNeeded));
  for (llvm::Function& function : module) {
    if (!function.isDeclaration() && function.getName().starts_with("__")) {
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
    }
  }
  Optimize(module);
}

}  // namespace

std::string Assemble(std::string_view llvm_ir) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic error;
  const std::unique_ptr<llvm::Module> module =
      llvm::parseAssemblyString(std::string(llvm_ir), error, context);
  CHECK(module != nullptr) << error.getMessage().str() << ": " << error.getLineContents().str();
  CHECK(!llvm::verifyModule(*module, &llvm::errs()));
  module->setTargetTriple(llvm::Triple(kTriple));
  if (llvm_ir.find("@__nv_") != std::string_view::npos) LinkLibdevice(*module);
  std::string bitcode;
  llvm::raw_string_ostream out(bitcode);
  llvm::WriteBitcodeToFile(*module, out);
  return bitcode;
}

}  // namespace hlokit
