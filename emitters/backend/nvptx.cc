#include "emitters/backend/nvptx.h"

#include <algorithm>
#include <utility>

#include "absl/base/call_once.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "emitters/backend/assembler_faults.h"
#include "emitters/backend/libdevice.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Pass.h"
#include "llvm/PassInfo.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/IPO/Internalize.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

struct Target {
  int sm;
  int ptx_version;
};

// PTX 8.1 is the first that passes more than 4 KB of parameters.
constexpr Target kTargets[] = {{70, 81},  {72, 81},  {75, 81}, {80, 81},  {86, 81},
                               {87, 81},  {89, 81},  {90, 81}, {100, 86}, {101, 86},
                               {103, 88}, {120, 87}, {121, 88}};

// What libdevice's functions need to become plain code in their callers.
constexpr llvm::StringLiteral kInliningPipeline =
    "nvvm-reflect,always-inline,globaldce,function(sroa,early-cse,simplifycfg)";

absl::Status ToStatus(llvm::Error error) {
  return error ? absl::InternalError(llvm::toString(std::move(error))) : absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<llvm::TargetMachine>> MakeTargetMachine(int sm) {
  static absl::once_flag once;
  absl::call_once(once, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  const llvm::Triple triple("nvptx64-nvidia-cuda");
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (target == nullptr) return absl::InternalError(error);
  // Without optimization, the back end would not use global-memory instructions.
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, absl::StrCat("sm_", sm), absl::StrCat("+ptx", PtxVersionFor(sm)),
      llvm::TargetOptions(), std::nullopt, std::nullopt, llvm::CodeGenOptLevel::Less));
}

// Reads only the functions that are called.
absl::Status LinkLibdevice(llvm::Module& module) {
  const std::string_view bitcode = LibdeviceBitcode();
  auto libdevice =
      llvm::getLazyBitcodeModule({llvm::StringRef(bitcode), "libdevice"}, module.getContext());
  HLOKIT_RETURN_IF_ERROR(ToStatus(libdevice.takeError()));
  (*libdevice)->setTargetTriple(module.getTargetTriple());
  (*libdevice)->setDataLayout(module.getDataLayout());
  const auto internalize = [](llvm::Module& linked, const llvm::StringSet<>& imported) {
    llvm::internalizeModule(linked, [&](const llvm::GlobalValue& value) {
      return !imported.contains(value.getName());
    });
  };
  if (llvm::Linker::linkModules(module, std::move(*libdevice), llvm::Linker::LinkOnlyNeeded,
                                internalize)) {
    return absl::InternalError("cannot link libdevice");
  }
  return absl::OkStatus();
}

absl::Status RunPipeline(llvm::Module& module, llvm::TargetMachine& machine,
                         llvm::StringRef pipeline) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes;
  HLOKIT_RETURN_IF_ERROR(ToStatus(builder.parsePassPipeline(passes, pipeline)));
  passes.run(module, modules);
  return absl::OkStatus();
}

// The back end's passes. Three of them rework index arithmetic through scalar evolution, which is
// slow, and quadratic in large functions. The two for straight-line code shorten cubins by only
// 0.3%, and never run. The one for loops runs on small functions.
class CodeGenerationPasses : public llvm::legacy::PassManager {
 public:
  explicit CodeGenerationPasses(const llvm::Module& module)
      : is_large_(std::ranges::any_of(module, [](const llvm::Function& function) {
          return function.getInstructionCount() > kLargeFunction;
        })) {}

  void add(llvm::Pass* pass) override {
    const llvm::PassInfo* info = llvm::Pass::lookupPassInfo(pass->getPassID());
    const llvm::StringRef name = info != nullptr ? info->getPassArgument() : "";
    if (name == "nary-reassociate" || name == "slsr" || (is_large_ && name == "loop-reduce")) {
      delete pass;
    } else {
      PassManager::add(pass);
    }
  }

 private:
  static constexpr unsigned kLargeFunction = 1000;
  const bool is_large_;
};

}  // namespace

struct NvptxModule::Llvm {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::TargetMachine> machine;
  std::unique_ptr<llvm::Module> module;
};

int PtxVersionFor(int sm) {
  const auto* found = std::ranges::find(kTargets, sm, &Target::sm);
  return found == std::end(kTargets) ? 0 : found->ptx_version;
}

std::string TargetList() {
  return absl::StrJoin(kTargets, ", ", [](std::string* out, Target target) {
    absl::StrAppend(out, "sm_", target.sm);
  });
}

NvptxModule::NvptxModule(std::unique_ptr<Llvm> llvm) : llvm_(std::move(llvm)) {}
NvptxModule::NvptxModule(NvptxModule&&) noexcept = default;
NvptxModule& NvptxModule::operator=(NvptxModule&&) noexcept = default;
NvptxModule::~NvptxModule() = default;

absl::StatusOr<NvptxModule> NvptxModule::From(const Builder& builder) {
  auto llvm = std::make_unique<Llvm>();
  HLOKIT_ASSIGN_OR_RETURN(llvm->machine, MakeTargetMachine(builder.sm()));
  llvm->module = builder.Translate(llvm->context);
  if (llvm->module == nullptr) return absl::InternalError("cannot translate MLIR to LLVM IR");
  llvm::Module& module = *llvm->module;
  module.setTargetTriple(llvm->machine->getTargetTriple());
  module.setDataLayout(llvm->machine->createDataLayout());
  // The plan has done all unrolling, within its budget.
  module.setModuleInlineAsm(R"(.pragma "nounroll";)");

  if (std::ranges::any_of(
          module, [](const llvm::Function& f) { return f.getName().starts_with("__nv_"); })) {
    HLOKIT_RETURN_IF_ERROR(LinkLibdevice(module));
  }
  if (std::ranges::any_of(module, [](const llvm::Function& f) {
        return f.hasFnAttribute(llvm::Attribute::AlwaysInline);
      })) {
    HLOKIT_RETURN_IF_ERROR(RunPipeline(module, *llvm->machine, kInliningPipeline));
  }
  return NvptxModule(std::move(llvm));
}

absl::Status NvptxModule::Verify() const {
  std::string messages;
  llvm::raw_string_ostream stream(messages);
  if (!llvm::verifyModule(*llvm_->module, &stream)) return absl::OkStatus();
  return absl::InternalError(absl::StrCat("emitted invalid LLVM IR:\n", messages));
}

std::string NvptxModule::Print() const {
  std::string text;
  llvm::raw_string_ostream(text) << *llvm_->module;
  return text;
}

std::string NvptxModule::Bitcode() const {
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(*llvm_->module, stream);
  return bitcode;
}

absl::StatusOr<std::string> NvptxModule::ToPtx() && {
  llvm::SmallString<0> ptx;
  {
    llvm::raw_svector_ostream stream(ptx);
    CodeGenerationPasses passes(*llvm_->module);
    if (llvm_->machine->addPassesToEmitFile(passes, stream, nullptr,
                                            llvm::CodeGenFileType::AssemblyFile)) {
      return absl::InternalError("the NVPTX back end cannot write PTX");
    }
    passes.run(*llvm_->module);
  }
  return AvoidAssemblerFaults(ptx.str());
}

}  // namespace hlokit
