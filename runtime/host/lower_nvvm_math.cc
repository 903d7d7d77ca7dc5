#include "runtime/host/lower_nvvm_math.h"

#include <string>
#include <string_view>

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"

namespace hlokit {
namespace {

using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

// The call that is being replaced, and the pieces that replacements are made of.
struct Site {
  Value* CallRoutine(const llvm::Twine& routine, llvm::Type* result, llvm::ArrayRef<Value*> args) {
    const auto types = llvm::map_to_vector(args, [](Value* arg) { return arg->getType(); });
    llvm::Module& module = *b.GetInsertBlock()->getModule();
    auto* signature = llvm::FunctionType::get(result, types, /*isVarArg=*/false);
    return b.CreateCall(module.getOrInsertFunction(("ptx." + routine).str(), signature), args);
  }

  Value* FlushToZero(Value* value) {
    llvm::Type* scalar = value->getType();
    if (!scalar->isFloatTy() && !scalar->isDoubleTy()) return value;
    return CallRoutine(scalar->isFloatTy() ? "ftz.f" : "ftz.d", scalar, value);
  }

  Value* Reciprocal(Value* value) { return b.CreateFDiv(llvm::ConstantFP::get(type, 1), value); }

  // Integers of twice an operand's width, and back to a {low, high} result.
  Value* Widen(Value* value) {
    return b.CreateZExt(value, b.getIntNTy(2 * value->getType()->getIntegerBitWidth()));
  }
  Value* Join(Value* low, Value* high) {
    return b.CreateOr(Widen(low), b.CreateShl(Widen(high), low->getType()->getIntegerBitWidth()));
  }
  Value* Split(Value* wide) {
    llvm::Type* half = x[0]->getType();
    Value* high = b.CreateTrunc(b.CreateLShr(wide, half->getIntegerBitWidth()), half);
    Value* pair = b.CreateInsertValue(llvm::PoisonValue::get(type), b.CreateTrunc(wide, half), 0);
    return b.CreateInsertValue(pair, high, 1);
  }

  llvm::IRBuilder<>& b;
  // Without `llvm.nvvm.` and `.ftz`.
  std::string name;
  llvm::Type* type;
  llvm::SmallVector<Value*, 4> x;
};

template <intrinsic::ID kId>
Value* Generic(Site& s) {
  return s.b.CreateIntrinsic(kId, {s.type}, s.x);
}

template <llvm::Instruction::BinaryOps kOp>
Value* Binary(Site& s) {
  return s.b.CreateBinOp(kOp, s.x[0], s.x[1]);
}

Value* Routine(Site& s) { return s.CallRoutine(s.name, s.type, s.x); }

Value* Reciprocal(Site& s) { return s.Reciprocal(s.x[0]); }

Value* ReciprocalRoot(Site& s) { return s.Reciprocal(Generic<intrinsic::sqrt>(s)); }

Value* RoundToInteger(Site& s) {
  Value* rounded = s.b.CreateUnaryIntrinsic(intrinsic::rint, s.x[0]);
  return s.b.CreateIntrinsic(intrinsic::fptosi_sat, {s.type, rounded->getType()}, {rounded});
}

template <int kShift>
Value* WordOfDouble(Site& s) {
  return s.b.CreateTrunc(s.b.CreateLShr(s.b.CreateBitCast(s.x[0], s.b.getInt64Ty()), kShift),
                         s.type);
}

Value* DoubleOfWords(Site& s) { return s.b.CreateBitCast(s.Join(s.x[0], s.x[1]), s.type); }

Value* PackFp8(Site& s) {
  return s.b.CreateTrunc(s.CallRoutine(s.name, s.b.getInt32Ty(), s.x), s.type);
}

Value* UnpackFp8(Site& s) {
  return s.b.CreateBitCast(s.CallRoutine(s.name, s.b.getInt32Ty(), s.Widen(s.x[0])), s.type);
}

template <llvm::Instruction::BinaryOps kOp>
Value* WideBinary(Site& s) {
  Value* left = s.Join(s.x[0], s.x[1]);
  return s.Split(s.b.CreateBinOp(kOp, left, s.Join(s.x[2], s.x[3])));
}

Value* WideMultiplyAdd(Site& s) {
  Value* left = s.Widen(s.x[0]);
  Value* product = s.b.CreateMul(left, s.Widen(s.x[1]));
  return s.Split(s.x.size() == 2 ? product : s.b.CreateAdd(product, s.Widen(s.x[2])));
}

struct Rule {
  std::string_view pattern;
  Value* (*lower)(Site&);
};

// A pattern without a type stands for the f32 and the f64 version.
constexpr Rule kIntrinsics[] = {
    {"add.rn", Binary<llvm::Instruction::FAdd>},
    {"mul.rn", Binary<llvm::Instruction::FMul>},
    {"div.rn", Binary<llvm::Instruction::FDiv>},
    {"div.approx", Binary<llvm::Instruction::FDiv>},
    {"fma.rn", Generic<intrinsic::fma>},
    {"fabs", Generic<intrinsic::fabs>},
    {"fmin", Generic<intrinsic::minnum>},
    {"fmax", Generic<intrinsic::maxnum>},
    {"floor", Generic<intrinsic::floor>},
    {"ceil", Generic<intrinsic::ceil>},
    {"trunc", Generic<intrinsic::trunc>},
    {"round", Generic<intrinsic::rint>},  // cvt.rni: ties go to even.
    {"sqrt", Generic<intrinsic::sqrt>},
    {"sqrt.rn", Generic<intrinsic::sqrt>},
    {"sqrt.approx", Generic<intrinsic::sqrt>},
    {"rsqrt.approx", ReciprocalRoot},
    {"rcp.rn", Reciprocal},
    {"rcp.approx", Reciprocal},
    {"add.rz", Routine},
    {"mul.rz.f", Routine},
    {"fma.rz.f", Routine},
    {"fma.rm.f", Routine},
    {"ex2.approx.f", Routine},
    {"lg2.approx.f", Routine},
    {"saturate.f", Routine},
    {"f2i.rn", RoundToInteger},
    {"d2i.rn", RoundToInteger},
    {"f2ll.rn", RoundToInteger},
    {"d2ll.rn", RoundToInteger},
    {"d2i.lo", WordOfDouble<0>},
    {"d2i.hi", WordOfDouble<32>},
    {"lohi.i2d", DoubleOfWords},
    {"ff.to.e4m3x2.rn", PackFp8},
    {"ff.to.e5m2x2.rn", PackFp8},
    {"e4m3x2.to.f16x2.rn", UnpackFp8},
    {"e5m2x2.to.f16x2.rn", UnpackFp8},
};

// libdevice's inline PTX, without white space and register declarations. The whole text has to
// match, so a snippet that changes in a later libdevice is refused and not misread.
constexpr Rule kSnippets[] = {
    {"rcp.approx.f32$0,$1;", Reciprocal},
    {"rsqrt.approx.f64$0,$1;", ReciprocalRoot},
    {"{mad.lo.cc.u32$0,$2,$3,$4;madc.hi.u32$1,$2,$3,0;}", WideMultiplyAdd},
    {"{mov.b64{a0,a1},$2;mov.b64{a2,a3},$3;mov.b64{b0,b1},$4;mov.b64{b2,b3},$5;"
     "add.cc.u32r0,a0,b0;addc.cc.u32r1,a1,b1;addc.cc.u32r2,a2,b2;addc.u32r3,a3,b3;"
     "mov.b64$0,{r0,r1};mov.b64$1,{r2,r3};}",
     WideBinary<llvm::Instruction::Add>},
    {"{mov.b64{a0,a1},$2;mov.b64{a2,a3},$3;mov.b64{b0,b1},$4;mov.b64{b2,b3},$5;"
     "sub.cc.u32r0,a0,b0;subc.cc.u32r1,a1,b1;subc.cc.u32r2,a2,b2;subc.u32r3,a3,b3;"
     "mov.b64$0,{r0,r1};mov.b64$1,{r2,r3};}",
     WideBinary<llvm::Instruction::Sub>},
    {"{mov.b64{alo,ahi},$2;mov.b64{blo,bhi},$3;"
     "mul.lo.u32r0,alo,blo;mul.hi.u32r1,alo,blo;mad.lo.cc.u32r1,alo,bhi,r1;"
     "madc.hi.u32r2,alo,bhi,0;mad.lo.cc.u32r1,ahi,blo,r1;madc.hi.cc.u32r2,ahi,blo,r2;"
     "madc.hi.u32r3,ahi,bhi,0;mad.lo.cc.u32r2,ahi,bhi,r2;addc.u32r3,r3,0;"
     "mov.b64$0,{r0,r1};mov.b64$1,{r2,r3};}",
     WideMultiplyAdd},
    {"{mov.b64{alo,ahi},$2;mov.b64{blo,bhi},$3;mov.b64{clo,chi},$4;"
     "mad.lo.cc.u32r0,alo,blo,clo;madc.hi.cc.u32r1,alo,blo,chi;madc.hi.u32r2,alo,bhi,0;"
     "mad.lo.cc.u32r1,alo,bhi,r1;madc.hi.cc.u32r2,ahi,blo,r2;madc.hi.u32r3,ahi,bhi,0;"
     "mad.lo.cc.u32r1,ahi,blo,r1;madc.lo.cc.u32r2,ahi,bhi,r2;addc.u32r3,r3,0;"
     "mov.b64$0,{r0,r1};mov.b64$1,{r2,r3};}",
     WideMultiplyAdd},
};

std::string Condense(llvm::StringRef ptx) {
  std::string text(ptx);
  std::erase_if(text, llvm::isSpace);
  if (const size_t start = text.find(".reg"); start != std::string::npos) {
    text.erase(start, text.find(';', start) + 1 - start);
  }
  return text;
}

const Rule* FindRule(llvm::ArrayRef<Rule> rules, std::string_view name) {
  const auto* rule = llvm::find_if(rules, [&](const Rule& candidate) {
    if (!name.starts_with(candidate.pattern)) return false;
    const std::string_view type = name.substr(candidate.pattern.size());
    return type.empty() || type == ".f" || type == ".d" || type == ".f32" || type == ".f64";
  });
  return rule == rules.end() ? nullptr : rule;
}

}  // namespace

bool LowerNvvmMath(llvm::CallBase& call) {
  const auto* snippet = llvm::dyn_cast<llvm::InlineAsm>(call.getCalledOperand());
  llvm::StringRef callee = call.getCalledOperand()->getName();
  if (snippet == nullptr && !callee.consume_front("llvm.nvvm.")) return false;
  std::string name = snippet != nullptr ? Condense(snippet->getAsmString()) : callee.str();

  constexpr std::string_view kFtz = ".ftz";
  const size_t ftz = name.find(kFtz);
  const bool flushes = ftz != std::string::npos;
  if (flushes) name.erase(ftz, kFtz.size());
  const Rule* rule = snippet != nullptr ? FindRule(kSnippets, name) : FindRule(kIntrinsics, name);
  if (rule == nullptr) return false;

  llvm::IRBuilder<> builder(&call);
  Site site{.b = builder, .name = name, .type = call.getType()};
  for (Value* arg : call.args()) site.x.push_back(flushes ? site.FlushToZero(arg) : arg);
  Value* result = rule->lower(site);
  call.replaceAllUsesWith(flushes ? site.FlushToZero(result) : result);
  call.eraseFromParent();
  return true;
}

}  // namespace hlokit
