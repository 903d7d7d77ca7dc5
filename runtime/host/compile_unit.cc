#include "runtime/host/compile_unit.h"

#include <array>
#include <string>
#include <utility>

#include "absl/base/call_once.h"
#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "runtime/host/retarget.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

// Optimizing an instruction takes about as long as it saves over this many executions.
constexpr double kExecutionsWorthOptimizing = 1 << 16;

// Only extensions that give the same values as the routines that they replace. AVX512-BF16, for
// one, flushes subnormals.
std::string ExactCpuFeatures() {
  const llvm::StringMap<bool> available = llvm::sys::getHostCPUFeatures();
  std::string features;
  for (const char* name : {"sse4.2", "popcnt", "avx2", "bmi2", "fma", "f16c"}) {
    if (available.lookup(name)) absl::StrAppend(&features, features.empty() ? "+" : ",+", name);
  }
  return features;
}

std::unique_ptr<llvm::TargetMachine> MakeTargetMachine(bool optimize) {
  static absl::once_flag once;
  absl::call_once(once, [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
  });
  const llvm::Triple triple("x86_64-unknown-linux-gnu");
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  CHECK(target != nullptr) << error;
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, "x86-64", optimize ? ExactCpuFeatures() : "", options, llvm::Reloc::PIC_,
      llvm::CodeModel::Small,
      optimize ? llvm::CodeGenOptLevel::Less : llvm::CodeGenOptLevel::None));
}

// Kept for each thread, because making one costs as much as compiling a small kernel.
llvm::TargetMachine& TargetMachineOfThread(bool optimize) {
  thread_local std::array<std::unique_ptr<llvm::TargetMachine>, 2> machines;
  std::unique_ptr<llvm::TargetMachine>& machine = machines[optimize ? 1 : 0];
  if (machine == nullptr) machine = MakeTargetMachine(optimize);
  return *machine;
}

bool IsWorthOptimizing(const llvm::Module& module, std::span<const Kernel* const> kernels) {
  double instructions = 0;
  double executions = 0;
  for (const Kernel* kernel : kernels) {
    const llvm::Function* function = module.getFunction(kernel->name);
    const double size = function != nullptr ? function->getInstructionCount() : 0;
    instructions += size;
    executions += size * kernel->blocks[0] * kernel->blocks[1] * kernel->threads_per_block;
  }
  return executions >= kExecutionsWorthOptimizing * instructions;
}

bool MentionsBf16(const llvm::Type* type) {
  return type->isBFloatTy() || llvm::any_of(type->subtypes(), MentionsBf16);
}

// x86's fast instruction selector leaves a bf16 that comes from or goes to a call as its bits,
// while the full selector, which takes over for all other uses, expects it widened to f32.
bool SuitsFastSelector(const llvm::Module& module) {
  return llvm::none_of(module, [](const llvm::Function& function) {
    return MentionsBf16(function.getFunctionType());
  });
}

absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>> EmitObject(llvm::Module& module,
                                                               llvm::TargetMachine& machine) {
  std::string problems;
  if (llvm::raw_string_ostream out(problems); llvm::verifyModule(module, &out)) {
    return absl::InternalError(absl::StrCat("the module for Host is invalid: ", problems));
  }
  llvm::SmallVector<char, 0> bytes;
  {
    llvm::raw_svector_ostream out(bytes);
    llvm::legacy::PassManager passes;
    CHECK(!machine.addPassesToEmitFile(passes, out, nullptr, llvm::CodeGenFileType::ObjectFile));
    // Adding the passes has chosen a selector.
    if (!SuitsFastSelector(module)) machine.setFastISel(false);
    passes.run(module);
  }
  return std::make_unique<llvm::SmallVectorMemoryBuffer>(std::move(bytes),
                                                         /*RequiresNullTerminator=*/false);
}

}  // namespace

absl::StatusOr<HostObject> CompileUnitForHost(std::string_view bitcode,
                                              std::span<const Kernel* const> kernels,
                                              bool check_memory) {
  if (bitcode.empty()) {
    return absl::InvalidArgumentError("the executable has no bitcode: compile it for Host");
  }
  llvm::LLVMContext context;
  llvm::Expected<std::unique_ptr<llvm::Module>> parsed =
      llvm::parseBitcodeFile(llvm::MemoryBufferRef(bitcode, "unit"), context);
  if (!parsed) {
    return absl::InvalidArgumentError(
        absl::StrCat("unreadable bitcode: ", llvm::toString(parsed.takeError())));
  }
  llvm::Module& module = **parsed;
  llvm::TargetMachine& machine = TargetMachineOfThread(IsWorthOptimizing(module, kernels));
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());

  HostObject object;
  HLOKIT_ASSIGN_OR_RETURN(object.kernels, RetargetToHost(module, kernels, check_memory));
  HLOKIT_ASSIGN_OR_RETURN(object.file, EmitObject(module, machine));
  return object;
}

}  // namespace hlokit
