#include "runtime/host/compile_unit.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "absl/base/call_once.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "runtime/host/bitcode.h"
#include "runtime/ptx/parser.h"
#include "support/check.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

// Optimizing an instruction takes about as long as it saves over this many executions.
constexpr double kExecutionsWorthOptimizing = 1 << 16;
// A guess. With more, the short loops of small programs get optimized at a loss.
constexpr double kTripsOfALoop = 8;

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
  HLOKIT_CHECK(target != nullptr, error);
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

absl::StatusOr<std::string> PtxOf(const CodeUnit& unit) {
  if (!unit.ptx.empty()) return unit.ptx;
  if (!unit.bitcode.empty()) return PtxOfBitcode(unit.bitcode);
  return Invalid("the executable has no PTX: compile it for Host");
}

absl::StatusOr<std::vector<const ptx::Function*>> FindKernels(
    const ptx::Module& module, std::span<const Kernel* const> kernels) {
  absl::flat_hash_map<std::string_view, const ptx::Function*> by_name;
  for (const ptx::Function& function : module.functions) {
    if (function.is_kernel) by_name[function.name] = &function;
  }
  std::vector<const ptx::Function*> functions;
  for (const Kernel* kernel : kernels) {
    if (functions.emplace_back(by_name[kernel->name]) != nullptr) continue;
    return Invalid("the PTX has no kernel '", kernel->name, "'");
  }
  return functions;
}

// The instructions that one thread executes, roughly.
double EstimateWork(const ptx::Function& function) {
  double work = 0;
  for (int place = 0; const ptx::Instruction& instruction : function.instructions) {
    ++place;
    const bool branches =
        !instruction.operands.empty() && instruction.operands[0].kind == ptx::Operand::Kind::kLabel;
    const int loop_size = branches ? std::max(place - instruction.operands[0].index, 0) : 0;
    work += 1 + kTripsOfALoop * loop_size;
  }
  return work;
}

bool IsWorthOptimizing(std::span<const Kernel* const> kernels,
                       std::span<const ptx::Function* const> functions) {
  double instructions = 0;
  double executions = 0;
  for (size_t i = 0; i < kernels.size(); ++i) {
    instructions += functions[i]->instructions.size();
    executions +=
        EstimateWork(*functions[i]) * kernels[i]->block_count() * kernels[i]->threads_per_block;
  }
  return executions >= kExecutionsWorthOptimizing * instructions;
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
    HLOKIT_CHECK(
        !machine.addPassesToEmitFile(passes, out, nullptr, llvm::CodeGenFileType::ObjectFile));
    passes.run(module);
  }
  return std::make_unique<llvm::SmallVectorMemoryBuffer>(std::move(bytes),
                                                         /*RequiresNullTerminator=*/false);
}

}  // namespace

absl::StatusOr<HostObject> CompileUnitForHost(const CodeUnit& unit,
                                              std::span<const Kernel* const> kernels,
                                              const ptx::TranslationOptions& options) {
  HLOKIT_ASSIGN_OR_RETURN(const std::string text, PtxOf(unit));
  HLOKIT_ASSIGN_OR_RETURN(const ptx::Module source, ptx::Parse(text));
  HLOKIT_ASSIGN_OR_RETURN(const auto functions, FindKernels(source, kernels));
  llvm::TargetMachine& machine = TargetMachineOfThread(IsWorthOptimizing(kernels, functions));
  llvm::LLVMContext context;
  llvm::Module module("unit", context);
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());

  HostObject object;
  HLOKIT_ASSIGN_OR_RETURN(object.kernels, ptx::Translate(source, functions, options, module));
  HLOKIT_ASSIGN_OR_RETURN(object.file, EmitObject(module, machine));
  return object;
}

}  // namespace hlokit
