// The tensor cores' products, and the loads and copies that feed them.

#include <cstddef>

#include "runtime/host/translator/site.h"

namespace hlokit::ptx {
namespace {

using llvm::Value;

constexpr int kRowBytes = 16;

size_t FragmentField(size_t number) {
  return offsetof(ThreadState, fragments) + number * sizeof(uint32_t);
}

// Waits for the whole warp, and writes `count` results to the first operand.
void ExchangeFragments(Site& site, SyncPoint kind, size_t count) {
  FunctionBuilder& function = site.function();
  if (!site.Take("sync") || !site.Take("aligned")) site.Lacks();
  function.StoreField(offsetof(ThreadState, members), site.builder().getInt32(UINT32_MAX));
  Wait(site, kind);
  for (size_t i = 0; const Operand& target : site.List(0, count))
    site.Write(target, kU32, function.LoadField(FragmentField(i++), site.builder().getInt32Ty()));
}

// Each of the first lanes loads one row, which is how the banks see it too.
void LoadMatrix(Site& site) {
  llvm::IRBuilder<>& b = site.builder();
  FunctionBuilder& function = site.function();
  const std::optional<int> count = site.TakeOneOf<int>({{"x1", 1}, {"x2", 2}, {"x4", 4}});
  if (!count || !site.Take("m8n8")) return site.Lacks();
  Value* lane = b.CreateAnd(function.LoadField(offsetof(ThreadState, thread), b.getInt32Ty()),
                            kWarpLanes - 1);
  llvm::BasicBlock* skip = function.NewBlock();
  function.BranchIf(b.CreateICmpUGE(lane, b.getInt32(8 * *count)), skip);
  Value* row = Locate(site, site.operand(1), site.TakeSpace(), kRowBytes, AccessKind::kLoad);
  for (size_t i = 0; i < kRowBytes / sizeof(uint32_t); ++i) {
    function.StoreField(
        FragmentField(i),
        b.CreateAlignedLoad(b.getInt32Ty(), b.CreatePtrAdd(row, b.getInt64(i * sizeof(uint32_t))),
                            llvm::Align(1)));
  }
  function.Join(skip);
  ExchangeFragments(
      site, site.Take("trans") ? SyncPoint::kLoadMatrixTransposed : SyncPoint::kLoadMatrix, *count);
}

// Only the shapes whose rows are 32 bytes, with sums in f32.
void MultiplyMatrices(Site& site) {
  const Type type = site.TakeType();
  const bool is_tf32 = type.kind == Type::Kind::kTensorFloat;
  if (site.TakeType() != type || site.TakeType() != kF32 || !type.is_float() ||
      (!is_tf32 && type.bits != 16) || !site.Take(is_tf32 ? "m16n8k8" : "m16n8k16") ||
      !site.Take("row") || !site.Take("col")) {
    return site.Lacks();
  }
  size_t fragment = 0;
  for (const auto [operand, count] : {std::pair(1, 4), std::pair(2, 2), std::pair(3, 4)}) {
    for (const Operand& source : site.List(operand, count))
      site.function().StoreField(FragmentField(fragment++), site.Read(source, kU32));
  }
  using enum SyncPoint;
  ExchangeFragments(site,
                    is_tf32                           ? kMultiplyTf32
                    : type.kind == Type::Kind::kFloat ? kMultiplyF16
                                                      : kMultiplyBF16,
                    4);
}

void CopyAsync(Site& site) {
  llvm::IRBuilder<>& b = site.builder();
  FunctionBuilder& function = site.function();
  const auto call = [&](std::string_view symbol, llvm::ArrayRef<Value*> arguments) {
    function.Call(symbol, b.getVoidTy(), arguments);
  };
  if (!site.Take("async")) return site.Lacks();
  if (site.Take("commit_group")) return call(kCommitCopiesSymbol, {});
  if (site.Take("wait_group")) return call(kAwaitCopiesSymbol, {site.Read(0, kU32)});
  if (site.Take("wait_all")) {
    call(kCommitCopiesSymbol, {});
    return call(kAwaitCopiesSymbol, {b.getInt32(0)});
  }

  site.Ignore({"ca", "cg", "L2::64B", "L2::128B", "L2::256B"});
  if (site.TakeSpace() != Space::kShared || site.TakeSpace() != Space::kGlobal) return site.Lacks();
  const Operand& size = site.operand(2);
  if (size.kind != Operand::Kind::kInteger || (size.bits != 4 && size.bits != 8 && size.bits != 16))
    return site.Invalid("copies 4, 8 or 16 bytes");
  const uint32_t first_site = function.unit().NewAccessSite();
  function.unit().NewAccessSite();
  call(kCopyAsyncSymbol,
       {GenericAddress(site, site.operand(0), Space::kShared),
        GenericAddress(site, site.operand(1), Space::kGlobal), site.Read(2, kU32),
        site.Read(site.operand_count() > 3 ? 3 : 2, kU32), b.getInt32(first_site)});
}

constexpr Rule kRules[] = {
    {"cp", "", CopyAsync},
    {"ldmatrix", "b16", LoadMatrix},
    {"mma", "f32", MultiplyMatrices},
};

}  // namespace

std::span<const Rule> TensorRules() { return kRules; }

}  // namespace hlokit::ptx
