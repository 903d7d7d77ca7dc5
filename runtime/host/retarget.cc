#include "runtime/host/retarget.h"

#include <cstdint>
#include <utility>

#include "absl/strings/str_cat.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ReplaceConstant.h"
#include "runtime/host/instrument.h"
#include "runtime/host/kernel_entry.h"
#include "runtime/host/lower_nvvm_math.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

constexpr int64_t kMaxStaticSharedBytes = int64_t{48} * 1024;

// A GPU refuses to launch a kernel with a block other than the one that it was compiled for.
absl::StatusOr<llvm::Function*> FindKernel(llvm::Module& module, const Kernel& kernel) {
  llvm::Function* function = module.getFunction(kernel.name);
  if (function == nullptr || function->isDeclaration() || !function->use_empty()) {
    return absl::InvalidArgumentError(absl::StrCat("no kernel '", kernel.name, "' in its unit"));
  }
  const llvm::StringRef required = function->getFnAttribute("nvvm.reqntid").getValueAsString();
  if (!required.empty() && required.split(',').first != absl::StrCat(kernel.threads_per_block)) {
    return absl::InvalidArgumentError(absl::StrCat("kernel '", kernel.name, "' needs blocks of ",
                                                   required.str(), " threads, but is given ",
                                                   kernel.threads_per_block));
  }
  return function;
}

// Drops what names the GPU, and promises that instrumentation would break.
template <typename FunctionOrCall>
void UseHostConventions(FunctionOrCall& callable) {
  callable.setCallingConv(llvm::CallingConv::C);
  callable.setAttributes(callable.getAttributes().removeFnAttributes(callable.getContext()));
  callable.setDoesNotThrow();
}

void LowerCall(llvm::CallBase& call) {
  if (LowerNvvmMath(call)) return;
  if (call.isLifetimeStartOrEnd() || call.getIntrinsicID() == llvm::Intrinsic::assume) {
    call.eraseFromParent();
  } else if (call.getIntrinsicID() == llvm::Intrinsic::fmuladd) {
    llvm::IRBuilder<> b(&call);
    llvm::Value* product = b.CreateFMul(call.getArgOperand(0), call.getArgOperand(1));
    call.replaceAllUsesWith(b.CreateFAdd(product, call.getArgOperand(2)));
    call.eraseFromParent();
  } else if (call.getIntrinsicID() == llvm::Intrinsic::not_intrinsic) {
    UseHostConventions(call);
  }
}

// Shifting by the width or more is poison in LLVM. x86 wraps the amount and PTX clamps it, which
// libdevice relies on: pow does, to tell whether a huge exponent is odd.
void ClampShift(llvm::Instruction& shift) {
  llvm::Value* amount = shift.getOperand(1);
  if (llvm::isa<llvm::Constant>(amount)) return;
  llvm::IRBuilder<> b(&shift);
  llvm::Type* type = shift.getType();
  llvm::Value* largest = llvm::ConstantInt::get(type, type->getScalarSizeInBits() - 1);
  llvm::Value* too_far = b.CreateICmpUGT(amount, largest);
  shift.setOperand(1, b.CreateSelect(too_far, largest, amount));
  if (shift.getOpcode() == llvm::Instruction::AShr) return;
  shift.setOperand(
      0, b.CreateSelect(too_far, llvm::Constant::getNullValue(type), shift.getOperand(0)));
}

absl::Status LowerFunction(llvm::Function& function, bool check_memory, uint32_t& sites) {
  UseHostConventions(function);
  function.setLinkage(llvm::GlobalValue::InternalLinkage);
  function.setComdat(nullptr);
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    instruction.dropUnknownNonDebugMetadata();
    if (llvm::isa<llvm::FPMathOperator>(instruction)) {
      instruction.copyFastMathFlags(llvm::FastMathFlags());
    }
    if (instruction.isShift()) ClampShift(instruction);
    if (auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) LowerCall(*call);
  }
  GuardTraps(function);
  if (check_memory) HLOKIT_RETURN_IF_ERROR(InstrumentAccesses(function, sites));

  // SSE faults on a vector that is less aligned than claimed; reporting that is the checker's job.
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) && !instruction.isAtomic()) {
      llvm::setLoadStoreAlignment(&instruction, llvm::Align(1));
    }
  }
  return absl::OkStatus();
}

absl::Status RefuseCallsOutOfModule(const llvm::Module& module) {
  for (const llvm::Function& function : module) {
    if (function.isDeclaration() && !function.isIntrinsic() && !function.use_empty()) {
      return absl::UnimplementedError(
          absl::StrCat("'", function.getName().str(), "' is called but not defined"));
    }
  }
  return absl::OkStatus();
}

// Needs: all that Host models has been lowered.
absl::Status RefuseLeftovers(const llvm::Module& module) {
  for (const llvm::Function& function : module) {
    if (function.getName().starts_with("llvm.nvvm.") && !function.use_empty()) {
      return absl::UnimplementedError(absl::StrCat(
          "Host does not model ", function.getName().str(),
          " (barriers, shuffles and special registers work only directly in a kernel)"));
    }
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call == nullptr || !call->isInlineAsm()) continue;
      const auto* snippet = llvm::cast<llvm::InlineAsm>(call->getCalledOperand());
      return absl::UnimplementedError(absl::StrCat("Host does not model the inline PTX '",
                                                   std::string(snippet->getAsmString()), "'"));
    }
  }
  return absl::OkStatus();
}

struct Globals {
  std::vector<llvm::Constant*> shared;
  std::vector<llvm::GlobalVariable*> tables;
};

absl::StatusOr<Globals> SortGlobals(llvm::Module& module) {
  for (const char* name : {"llvm.used", "llvm.compiler.used"}) {
    if (llvm::GlobalVariable* list = module.getNamedGlobal(name)) list->eraseFromParent();
  }
  Globals globals;
  for (llvm::GlobalVariable& global : module.globals()) {
    if (global.isDeclaration()) {
      return absl::UnimplementedError(
          absl::StrCat("'", global.getName().str(), "' is declared but not defined"));
    }
    global.setLinkage(llvm::GlobalValue::InternalLinkage);
    if (global.getAddressSpace() == kSharedAddressSpace) {
      globals.shared.push_back(&global);
    } else {
      globals.tables.push_back(&global);
    }
  }
  return globals;
}

std::vector<ModuleGlobal> ExportTables(const std::vector<llvm::GlobalVariable*>& tables) {
  std::vector<ModuleGlobal> arrays;
  for (llvm::GlobalVariable* table : tables) {
    arrays.push_back(DescribeGlobal(*table));
    table->setName(TableSymbol(arrays.size() - 1));
    table->setLinkage(llvm::GlobalValue::ExternalLinkage);
  }
  return arrays;
}

absl::Status EraseSharedArrays(const std::vector<llvm::Constant*>& arrays) {
  for (llvm::Constant* array : arrays) {
    array->removeDeadConstantUsers();
    if (!array->use_empty()) {
      return absl::UnimplementedError(absl::StrCat("Host cannot use the shared array '",
                                                   array->getName().str(), "' outside a kernel"));
    }
    llvm::cast<llvm::GlobalVariable>(array)->eraseFromParent();
  }
  return absl::OkStatus();
}

absl::Status CheckSharedBytes(const Kernel& kernel, const HostKernel& code) {
  int64_t bytes = 0;
  for (const ModuleGlobal& array : code.shared_arrays) {
    bytes = llvm::alignTo(bytes, array.alignment) + array.bytes;
  }
  if (bytes <= kMaxStaticSharedBytes) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("kernel '", kernel.name, "' has ", bytes,
                                                 " bytes of static shared memory; a GPU allows ",
                                                 kMaxStaticSharedBytes));
}

// The unit may hold kernels that the executable does not launch.
void EraseOtherKernels(llvm::Module& module, const std::vector<llvm::Function*>& wanted) {
  const llvm::SmallPtrSet<llvm::Function*, 8> keep(wanted.begin(), wanted.end());
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    if (function.use_empty() && !keep.contains(&function)) function.eraseFromParent();
  }
}

}  // namespace

std::string KernelSymbol(size_t index) { return absl::StrCat("hlokit.kernel.", index); }
std::string TableSymbol(size_t index) { return absl::StrCat("hlokit.table.", index); }

absl::StatusOr<std::vector<HostKernel>> RetargetToHost(llvm::Module& module,
                                                       std::span<const Kernel* const> kernels,
                                                       bool check_memory) {
  std::vector<llvm::Function*> functions;
  for (const Kernel* kernel : kernels) {
    HLOKIT_ASSIGN_OR_RETURN(functions.emplace_back(), FindKernel(module, *kernel));
  }
  HLOKIT_ASSIGN_OR_RETURN(const Globals globals, SortGlobals(module));
  EraseOtherKernels(module, functions);
  HLOKIT_RETURN_IF_ERROR(RefuseCallsOutOfModule(module));
  llvm::convertUsersOfConstantsToInstructions(globals.shared);

  std::vector<ModuleGlobal> tables;
  if (check_memory) {
    TagTables(globals.tables);
    tables = ExportTables(globals.tables);
  }
  for (uint32_t sites = 0; llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    HLOKIT_RETURN_IF_ERROR(LowerFunction(function, check_memory, sites));
  }

  std::vector<HostKernel> result;
  for (size_t i = 0; i < kernels.size(); ++i) {
    HLOKIT_ASSIGN_OR_RETURN(HostKernel code, BuildKernelEntry(*functions[i], KernelSymbol(i)));
    HLOKIT_RETURN_IF_ERROR(CheckSharedBytes(*kernels[i], code));
    code.tables = tables;
    result.push_back(std::move(code));
  }
  HLOKIT_RETURN_IF_ERROR(EraseSharedArrays(globals.shared));
  HLOKIT_RETURN_IF_ERROR(RefuseLeftovers(module));
  return result;
}

}  // namespace hlokit
