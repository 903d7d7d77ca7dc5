#include "runtime/host/instrument.h"

#include <cstdint>

#include "absl/strings/str_cat.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "runtime/host/kernel_abi.h"

namespace hlokit {
namespace {

std::vector<llvm::Instruction*> InstructionsOf(llvm::Function& function) {
  std::vector<llvm::Instruction*> all;
  for (llvm::Instruction& instruction : llvm::instructions(function)) all.push_back(&instruction);
  return all;
}

void CallTrap(llvm::Instruction* before, Trap trap) {
  llvm::IRBuilder<> b(before);
  b.CreateCall(before->getModule()->getOrInsertFunction(kTrapSymbol, b.getVoidTy(), b.getInt32Ty()),
               b.getInt32(static_cast<uint32_t>(trap)));
}

void GuardDivision(llvm::Instruction& division) {
  llvm::IRBuilder<> b(&division);
  llvm::Type* type = division.getType();
  llvm::Value* divisor = division.getOperand(1);
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(divisor);
      known != nullptr && !known->isZero() && !known->isMinusOne()) {
    return;
  }
  llvm::Value* undefined = b.CreateIsNull(divisor);
  if (division.getOpcode() == llvm::Instruction::SDiv ||
      division.getOpcode() == llvm::Instruction::SRem) {
    const auto least = llvm::APInt::getSignedMinValue(type->getScalarSizeInBits());
    llvm::Value* is_least =
        b.CreateICmpEQ(division.getOperand(0), llvm::ConstantInt::get(type, least));
    llvm::Value* is_minus_one = b.CreateICmpEQ(divisor, llvm::Constant::getAllOnesValue(type));
    undefined = b.CreateOr(undefined, b.CreateAnd(is_least, is_minus_one));
  }
  if (type->isVectorTy()) undefined = b.CreateOrReduce(undefined);
  CallTrap(llvm::SplitBlockAndInsertIfThen(undefined, &division, /*Unreachable=*/true),
           Trap::kDivision);
}

void Route(llvm::Instruction& access, unsigned operand, llvm::Value* bytes, llvm::Align alignment,
           AccessKind kind, uint32_t& sites) {
  llvm::Value* pointer = access.getOperand(operand);
  if (llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(pointer))) return;
  llvm::IRBuilder<> b(&access);
  // Every address space is a plain pointer on x86, so one symbol serves them all.
  llvm::Type* type = pointer->getType();
  const llvm::FunctionCallee check = access.getModule()->getOrInsertFunction(
      kAccessSymbol, type, type, b.getInt64Ty(), b.getInt64Ty(), b.getInt32Ty(), b.getInt32Ty());
  access.setOperand(
      operand, b.CreateCall(check, {pointer, b.CreateZExtOrTrunc(bytes, b.getInt64Ty()),
                                    b.getInt64(alignment.value()),
                                    b.getInt32(static_cast<uint32_t>(kind)), b.getInt32(sites++)}));
}

template <typename Access>
void RouteValue(Access& access, llvm::Type* type, AccessKind kind, uint32_t& sites) {
  const uint64_t bytes = access.getDataLayout().getTypeStoreSize(type);
  Route(access, Access::getPointerOperandIndex(),
        llvm::ConstantInt::get(llvm::Type::getInt64Ty(access.getContext()), bytes),
        access.getAlign(), kind, sites);
}

}  // namespace

void GuardTraps(llvm::Function& function) {
  // Backwards, so that splitting a block moves each instruction at most once.
  const std::vector<llvm::Instruction*> instructions = InstructionsOf(function);
  for (llvm::Instruction* instruction : llvm::reverse(instructions)) {
    const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(instruction);
    if (instruction->isIntDivRem()) {
      GuardDivision(*instruction);
    } else if (llvm::isa<llvm::UnreachableInst>(instruction)) {
      CallTrap(instruction, Trap::kUnreachable);
    } else if (call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::trap) {
      CallTrap(instruction, Trap::kExplicit);
      instruction->eraseFromParent();
    }
  }
}

absl::Status InstrumentAccesses(llvm::Function& function, uint32_t& sites) {
  using enum AccessKind;
  for (llvm::Instruction* instruction : InstructionsOf(function)) {
    if (auto* load = llvm::dyn_cast<llvm::LoadInst>(instruction)) {
      RouteValue(*load, load->getType(), load->isAtomic() ? kAtomicLoad : kLoad, sites);
    } else if (auto* store = llvm::dyn_cast<llvm::StoreInst>(instruction)) {
      RouteValue(*store, store->getValueOperand()->getType(),
                 store->isAtomic() ? kAtomicUpdate : kStore, sites);
    } else if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(instruction)) {
      RouteValue(*update, update->getType(), kAtomicUpdate, sites);
    } else if (auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(instruction)) {
      RouteValue(*exchange, exchange->getNewValOperand()->getType(), kAtomicUpdate, sites);
    } else if (auto* fill = llvm::dyn_cast<llvm::MemIntrinsic>(instruction)) {
      if (auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(fill)) {
        Route(*copy, 1, copy->getLength(), copy->getSourceAlign().valueOrOne(), kLoad, sites);
      }
      Route(*fill, 0, fill->getLength(), fill->getDestAlign().valueOrOne(), kStore, sites);
    } else if (auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(instruction);
               call != nullptr && call->mayReadOrWriteMemory() &&
               llvm::any_of(call->args(), [](llvm::Value* arg) {
                 return arg->getType()->isPtrOrPtrVectorTy();
               })) {
      return absl::UnimplementedError(absl::StrCat("Host cannot check the accesses of ",
                                                   call->getCalledFunction()->getName().str()));
    }
  }
  return absl::OkStatus();
}

void TagTables(const std::vector<llvm::GlobalVariable*>& tables) {
  for (size_t i = 0; i < tables.size(); ++i) {
    const TaggedPointer tagged{.space = TaggedPointer::Space::kTable, .index = i, .offset = 0};
    llvm::Constant* bits =
        llvm::ConstantInt::get(llvm::Type::getInt64Ty(tables[i]->getContext()), tagged.bits());
    tables[i]->replaceAllUsesWith(llvm::ConstantExpr::getIntToPtr(bits, tables[i]->getType()));
  }
}

}  // namespace hlokit
