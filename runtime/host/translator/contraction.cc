#include "runtime/host/translator/contraction.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "runtime/host/abi/routines.h"

namespace hlokit::ptx {
namespace {

using llvm::Value;

// A move between registers leaves at most a cast.
Value* WithoutCasts(Value* value) {
  while (auto* cast = llvm::dyn_cast_or_null<llvm::BitCastInst>(value)) value = cast->getOperand(0);
  return value;
}

// The fma for `sum`, whose operand `side` is the product of the factors, or its negation.
Value* Fused(llvm::Instruction& sum, Type type, int side, std::array<Value*, 2> factors,
             bool is_negated) {
  llvm::IRBuilder<> b(&sum);
  const bool subtracts = sum.getOpcode() == llvm::Instruction::FSub;
  if (is_negated != (subtracts && side == 1)) factors[0] = b.CreateFNeg(factors[0]);
  Value* addend = sum.getOperand(1 - side);
  if (subtracts && side == 0) addend = b.CreateFNeg(addend);
  if (type.bits >= 32) return b.CreateFMA(factors[0], factors[1], addend);
  llvm::Type* number = b.getFloatTy();
  return b.CreateCall(
      sum.getModule()->getOrInsertFunction(kFmaToOddSymbol, number, number, number, number),
      {factors[0], factors[1], addend});
}

}  // namespace

void Contraction::Apply() {
  if (products_.empty()) return;
  llvm::DenseMap<Value*, const Product*> product_of;
  for (const Product& product : products_) product_of[WithoutCasts(product.result)] = &product;
  llvm::DenseMap<Value*, Value*> source_of;
  for (const auto& [result, source] : negations_) {
    if (!llvm::isa_and_nonnull<llvm::Instruction>(result)) continue;
    source_of[WithoutCasts(result)] = WithoutCasts(source);
  }
  for (const Sum& sum : sums_) {
    // It is gone if nothing reaches it, and a constant if it has been folded.
    auto* instruction = llvm::dyn_cast_or_null<llvm::Instruction>(sum.instruction);
    for (int side = 0; side < 2 && instruction != nullptr; ++side) {
      Value* term = WithoutCasts(sum.terms[side]);
      bool is_negated = false;
      for (; source_of.contains(term); is_negated = !is_negated) term = source_of[term];
      const Product* product = product_of.lookup(term);
      if (product == nullptr || llvm::isa<llvm::Constant>(term)) continue;
      if (product->type != sum.type || product->flushes != sum.flushes) continue;
      const auto& [left, right] = product->factors[sum.lane];
      instruction->replaceAllUsesWith(
          Fused(*instruction, sum.type, side, {left, right}, is_negated));
      break;
    }
  }
}

}  // namespace hlokit::ptx
