// The part of Builder that reaches the tensor cores, through LLVM's intrinsics.

#include "emitters/ir/builder.h"
#include "emitters/ir/mlir_state.h"

namespace hlokit {
namespace {

namespace llvm_ops = mlir::LLVM;
using enum ElementType;

Values CallForFour(Builder& builder, llvm::StringRef name, ElementType type,
                   mlir::ValueRange operands) {
  constexpr int64_t kCount = 4;
  Builder::Mlir& m = builder.mlir();
  const auto whole = llvm_ops::LLVMStructType::getLiteral(
      &m.context, llvm::SmallVector<mlir::Type>(kCount, m.TypeOf(type)));
  const mlir::Value all =
      m.Create<llvm_ops::CallIntrinsicOp>(whole, m.ops.getStringAttr(name), operands).getResult(0);
  Values values;
  for (int64_t i = 0; i < kCount; ++i)
    values.push_back(
        Wrap(builder, m.Create<llvm_ops::ExtractValueOp>(all, llvm::ArrayRef(i)), type));
  return values;
}

void CallForEffect(Builder::Mlir& m, llvm::StringRef name, mlir::ValueRange operands) {
  m.Create<llvm_ops::CallIntrinsicOp>(m.ops.getStringAttr(name), operands);
}

}  // namespace

Values Builder::LoadMatrices(Value row, bool transposed) {
  return CallForFour(*this,
                     transposed ? "llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4.trans.b16"
                                : "llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4.b16",
                     kU32, Unwrap(row));
}

Values Builder::MultiplyMatrices(ElementType type, std::span<const Value> left,
                                 std::span<const Value> right, std::span<const Value> sums) {
  llvm::SmallVector<mlir::Value> operands;
  for (const std::span<const Value> fragments : {left, right}) {
    for (const Value fragment : fragments) {
      operands.push_back(Unwrap(fragment));
      if (type == kF16)
        operands.back() = mlir_->Create<llvm_ops::BitcastOp>(
            mlir::VectorType::get(2, mlir_->TypeOf(kF16)), operands.back());
    }
  }
  for (const Value sum : sums) operands.push_back(Unwrap(sum));
  const char* name = type == kF16    ? "llvm.nvvm.mma.m16n8k16.row.col.f32.f32"
                     : type == kBF16 ? "llvm.nvvm.mma.m16n8k16.row.col.bf16"
                                     : "llvm.nvvm.mma.m16n8k8.row.col.tf32";
  return CallForFour(*this, name, kF32, operands);
}

void Builder::CopyAsync(Value to, Value from, Value bytes_read) {
  CallForEffect(*mlir_, "llvm.nvvm.cp.async.cg.shared.global.16.s",
                {Unwrap(to), Unwrap(from), Unwrap(bytes_read)});
}

void Builder::CommitCopies() { CallForEffect(*mlir_, "llvm.nvvm.cp.async.commit.group", {}); }

void Builder::AwaitCopies(int latest) {
  CallForEffect(*mlir_, "llvm.nvvm.cp.async.wait.group", Unwrap(Bits(kS32, latest)));
}

}  // namespace hlokit
