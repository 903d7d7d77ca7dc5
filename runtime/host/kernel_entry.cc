#include "runtime/host/kernel_entry.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

using llvm::BasicBlock;
using llvm::Use;
using llvm::Value;

// Where the value of `use` has to be available.
BasicBlock* BlockOf(const Use& use) {
  auto* user = llvm::cast<llvm::Instruction>(use.getUser());
  auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
  return phi != nullptr ? phi->getIncomingBlock(use) : user->getParent();
}

// The name of the NVVM intrinsic that `instruction` calls, without the prefix, or nothing.
llvm::StringRef NvvmName(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  llvm::StringRef name = call != nullptr ? call->getCalledOperand()->getName() : "";
  return name.consume_front("llvm.nvvm.") ? name : "";
}

std::optional<SyncPoint> SyncPointNamed(llvm::StringRef name) {
  return llvm::StringSwitch<std::optional<SyncPoint>>(name)
      .Case("barrier.cta.sync.aligned.all", SyncPoint::kBarrier)
      .Cases("shfl.sync.up.i32", "shfl.sync.up.f32", SyncPoint::kShuffleUp)
      .Cases("shfl.sync.down.i32", "shfl.sync.down.f32", SyncPoint::kShuffleDown)
      .Cases("shfl.sync.bfly.i32", "shfl.sync.bfly.f32", SyncPoint::kShuffleXor)
      .Cases("shfl.sync.idx.i32", "shfl.sync.idx.f32", SyncPoint::kShuffleIndex)
      .Default(std::nullopt);
}

class EntryBuilder {
 public:
  EntryBuilder(llvm::Function& kernel, std::string_view symbol)
      : kernel_(kernel), layout_(kernel.getDataLayout()), b_(kernel.getContext()) {
    auto* type = llvm::FunctionType::get(b_.getInt32Ty(), {b_.getPtrTy(), b_.getInt32Ty()}, false);
    entry_ = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, symbol,
                                    kernel.getParent());
    entry_->setDoesNotThrow();
  }

  absl::StatusOr<HostKernel> Build() && {
    entry_->splice(entry_->begin(), &kernel_);
    LowerReturns();
    LowerSpecialRegisters();
    HLOKIT_RETURN_IF_ERROR(LowerSyncPoints());
    if (!result_.sync_points.empty()) {
      HLOKIT_RETURN_IF_ERROR(MoveVariablesToFrame());
      SpillAcrossSyncPoints();
      result_.frame_bytes = llvm::alignTo(result_.frame_bytes, kFrameAlignment);
    }
    HLOKIT_RETURN_IF_ERROR(LowerParameters());
    LowerSharedArrays();
    kernel_.eraseFromParent();
    return std::move(result_);
  }

 private:
  Value* Offset(Value* base, size_t bytes) {
    return b_.CreateConstGEP1_64(b_.getInt8Ty(), base, bytes);
  }
  Value* Field(size_t offset) { return Offset(entry_->getArg(0), offset); }
  Value* LoadWord(size_t field) { return b_.CreateLoad(b_.getInt32Ty(), Field(field)); }
  Value* LoadPointer(size_t field) { return b_.CreateLoad(b_.getPtrTy(), Field(field)); }

  // Replaces `uses` with what `make` builds at the top of each block that has any. A thread then
  // pays only for what it touches: a wide concatenate has thousands of parameters.
  void ReplacePerBlock(llvm::ArrayRef<Use*> uses, llvm::function_ref<Value*()> make) {
    llvm::SmallDenseMap<BasicBlock*, Value*> made;
    for (Use* use : uses) {
      BasicBlock* block = BlockOf(*use);
      Value*& value = made[block];
      if (value == nullptr) {
        b_.SetInsertPoint(block, block->getFirstInsertionPt());
        value = make();
      }
      use->set(value);
    }
  }

  void ReplaceWithTableEntry(llvm::ArrayRef<Use*> uses, llvm::Type* type, size_t table_field,
                             size_t index) {
    ReplacePerBlock(uses, [&] {
      return b_.CreateLoad(type, Offset(LoadPointer(table_field), index * sizeof(void*)));
    });
  }

  void LowerReturns() {
    for (BasicBlock& block : *entry_) {
      if (!llvm::isa<llvm::ReturnInst>(block.getTerminator())) continue;
      block.getTerminator()->eraseFromParent();
      b_.SetInsertPoint(&block);
      b_.CreateRet(b_.getInt32(kKernelBoundary));
    }
  }

  // Null if there is no such register.
  Value* ReadRegister(llvm::StringRef name) {
    if (name == "tid.x") return LoadWord(offsetof(ThreadState, thread));
    if (name == "ntid.x") return LoadWord(offsetof(ThreadState, block_size));
    if (name == "ctaid.x") return LoadWord(offsetof(ThreadState, block_x));
    if (name == "ctaid.y") return LoadWord(offsetof(ThreadState, block_y));
    if (name == "nctaid.x") return LoadWord(offsetof(ThreadState, grid_x));
    if (name == "nctaid.y") return LoadWord(offsetof(ThreadState, grid_y));
    if (name == "laneid") return b_.CreateAnd(ReadRegister("tid.x"), kWarpLanes - 1);
    if (name == "warpsize") return b_.getInt32(kWarpLanes);
    if (name == "tid.y" || name == "tid.z" || name == "ctaid.z") return b_.getInt32(0);
    if (name == "ntid.y" || name == "ntid.z" || name == "nctaid.z") return b_.getInt32(1);
    return nullptr;
  }

  void LowerSpecialRegisters() {
    for (llvm::Instruction& call : llvm::make_early_inc_range(llvm::instructions(*entry_))) {
      llvm::StringRef name = NvvmName(call);
      if (!name.consume_front("read.ptx.sreg.")) continue;
      b_.SetInsertPoint(&call);
      if (Value* value = ReadRegister(name)) {
        call.replaceAllUsesWith(value);
        call.eraseFromParent();
      }
    }
  }

  absl::Status LowerSyncPoints() {
    std::vector<llvm::Instruction*> calls;
    for (llvm::Instruction& instruction : llvm::instructions(*entry_)) {
      if (const std::optional<SyncPoint> kind = SyncPointNamed(NvvmName(instruction))) {
        calls.push_back(&instruction);
        result_.sync_points.push_back(*kind);
      }
    }
    if (calls.empty()) return absl::OkStatus();

    BasicBlock* start = &entry_->getEntryBlock();
    b_.SetInsertPoint(BasicBlock::Create(b_.getContext(), "dispatch", entry_, start));
    frame_ = LoadPointer(offsetof(ThreadState, frame));
    llvm::SwitchInst* dispatch = b_.CreateSwitch(entry_->getArg(1), start);
    // Backwards, so that splitting a block moves each instruction at most once.
    for (size_t number = calls.size(); number > 0; --number) {
      HLOKIT_ASSIGN_OR_RETURN(BasicBlock * resume, Suspend(*calls[number - 1], number));
      dispatch->addCase(b_.getInt32(number), resume);
    }
    return absl::OkStatus();
  }

  // Turns `call` into a return, and yields the block that carries on after it.
  absl::StatusOr<BasicBlock*> Suspend(llvm::Instruction& call, uint32_t number) {
    BasicBlock* before = call.getParent();
    BasicBlock* after = before->splitBasicBlock(&call);
    before->getTerminator()->eraseFromParent();
    b_.SetInsertPoint(before);
    const bool is_shuffle = result_.sync_points[number - 1] != SyncPoint::kBarrier;
    if (is_shuffle) {
      const auto* mask = llvm::dyn_cast<llvm::ConstantInt>(call.getOperand(0));
      if (mask == nullptr || !mask->isMinusOne()) {
        return absl::UnimplementedError("Host runs only shuffles of the whole warp");
      }
      b_.CreateStore(call.getOperand(1), Field(offsetof(ThreadState, shuffle_value)));
      b_.CreateStore(call.getOperand(2), Field(offsetof(ThreadState, shuffle_lane)));
      b_.CreateStore(call.getOperand(3), Field(offsetof(ThreadState, shuffle_clamp)));
    }
    b_.CreateRet(b_.getInt32(number));
    if (is_shuffle) {
      b_.SetInsertPoint(&call);
      call.replaceAllUsesWith(
          b_.CreateLoad(call.getType(), Field(offsetof(ThreadState, shuffle_value))));
    }
    call.eraseFromParent();
    return after;
  }

  size_t ReserveInFrame(uint64_t bytes, llvm::Align alignment) {
    const size_t offset = llvm::alignTo(result_.frame_bytes, alignment);
    result_.frame_bytes = offset + bytes;
    return offset;
  }

  absl::Status MoveVariablesToFrame() {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(*entry_))) {
      auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
      if (variable == nullptr) continue;
      const std::optional<llvm::TypeSize> bytes = variable->getAllocationSize(layout_);
      if (!bytes) return absl::UnimplementedError("Host cannot suspend a dynamic alloca");
      b_.SetInsertPoint(entry_->getEntryBlock().getTerminator());
      Value* slot = Offset(frame_, ReserveInFrame(*bytes, llvm::Align(kFrameAlignment)));
      variable->replaceAllUsesWith(b_.CreateAddrSpaceCast(slot, variable->getType()));
      variable->eraseFromParent();
    }
    return absl::OkStatus();
  }

  // A use that its definition still dominates runs in the same call of the entry. All others may
  // come after a return, and read the frame instead.
  void SpillAcrossSyncPoints() {
    const llvm::DominatorTree dominators(*entry_);
    llvm::MapVector<llvm::Instruction*, std::vector<Use*>> crossing;
    for (llvm::Instruction& value : llvm::instructions(*entry_)) {
      for (Use& use : value.uses()) {
        if (!dominators.dominates(value.getParent(), BlockOf(use))) {
          crossing[&value].push_back(&use);
        }
      }
    }
    for (const auto& [value, uses] : crossing) {
      llvm::Type* type = value->getType();
      const llvm::Align alignment =
          std::min(layout_.getABITypeAlign(type), llvm::Align(kFrameAlignment));
      const size_t slot = ReserveInFrame(layout_.getTypeAllocSize(type), alignment);
      ReplacePerBlock(uses,
                      [&] { return b_.CreateAlignedLoad(type, Offset(frame_, slot), alignment); });
      b_.SetInsertPoint(value->getParent()->getTerminator());
      b_.CreateAlignedStore(value, Offset(frame_, slot), alignment);
    }
  }

  absl::Status LowerParameters() {
    result_.parameter_count = kernel_.arg_size();
    for (llvm::Argument& parameter : kernel_.args()) {
      if (!parameter.getType()->isPointerTy() || parameter.hasByValAttr()) {
        return absl::UnimplementedError("a kernel's parameters must be pointers");
      }
      ReplaceWithTableEntry(llvm::to_vector(llvm::make_pointer_range(parameter.uses())),
                            parameter.getType(), offsetof(ThreadState, arguments),
                            parameter.getArgNo());
    }
    return absl::OkStatus();
  }

  void LowerSharedArrays() {
    llvm::MapVector<llvm::GlobalVariable*, std::vector<Use*>> arrays;
    for (llvm::Instruction& instruction : llvm::instructions(*entry_)) {
      for (Use& use : instruction.operands()) {
        auto* array = llvm::dyn_cast<llvm::GlobalVariable>(use);
        if (array != nullptr && array->getAddressSpace() == kSharedAddressSpace) {
          arrays[array].push_back(&use);
        }
      }
    }
    for (const auto& [array, uses] : arrays) {
      ReplaceWithTableEntry(uses, array->getType(), offsetof(ThreadState, shared_arrays),
                            result_.shared_arrays.size());
      result_.shared_arrays.push_back(DescribeGlobal(*array));
    }
  }

  llvm::Function& kernel_;
  const llvm::DataLayout& layout_;
  llvm::IRBuilder<> b_;
  llvm::Function* entry_ = nullptr;
  Value* frame_ = nullptr;
  HostKernel result_;
};

}  // namespace

ModuleGlobal DescribeGlobal(const llvm::GlobalVariable& global) {
  const llvm::DataLayout& layout = global.getDataLayout();
  llvm::Type* type = global.getValueType();
  const llvm::Align alignment = global.getAlign().value_or(layout.getPrefTypeAlign(type));
  return {.name = global.getName().str(),
          .bytes = static_cast<int64_t>(layout.getTypeAllocSize(type)),
          .alignment = static_cast<int64_t>(alignment.value())};
}

absl::StatusOr<HostKernel> BuildKernelEntry(llvm::Function& kernel, std::string_view symbol) {
  return EntryBuilder(kernel, symbol).Build();
}

}  // namespace hlokit
