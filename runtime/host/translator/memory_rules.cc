// Moves, loads, stores and atomic operations.
//
// An address in shared memory is an offset from the block's window. In every other space an
// address is the same as the generic one.

#include <cstddef>

#include "runtime/host/translator/floats.h"

namespace hlokit::ptx {
namespace {

using llvm::Value;
using Kind = Operand::Kind;

// x86 gives every order for the price of the weakest, except for stores.
constexpr auto kOrdering = llvm::AtomicOrdering::SequentiallyConsistent;

// A list of registers stands for their bits side by side, the first lowest.
void Move(Site& site) {
  llvm::IRBuilder<>& b = site.builder();
  const int width = site.type().width();
  const bool splits = site.operand(0).kind == Kind::kList;
  if (!splits && site.operand(1).kind != Kind::kList) return site.Write(site.Read(1));
  const std::vector<Operand>& parts = site.operand(splits ? 0 : 1).parts;
  const int count = static_cast<int>(parts.size());
  if (count == 0 || width % (8 * count) != 0) return site.Invalid("has a list that does not fit");
  const Type piece = {.bits = width / count};
  Value* whole = splits ? site.Read(1, {.bits = width}) : b.getIntN(width, 0);
  for (int i = 0; i < count; ++i) {
    if (splits) {
      site.Write(parts[i], piece,
                 b.CreateTrunc(b.CreateLShr(whole, i * piece.bits), site.LlvmType(piece)));
    } else {
      Value* bits = b.CreateZExt(site.Read(parts[i], piece), whole->getType());
      whole = b.CreateOr(b.CreateShl(bits, i * piece.bits), whole);
    }
  }
  if (!splits) site.Write(whole);
}

Value* SharedWindow(Site& site) {
  return site.function().LoadField(offsetof(ThreadState, shared_window),
                                   site.builder().getInt64Ty());
}

Value* SharedToGeneric(Site& site, Value* address) {
  llvm::IRBuilder<>& b = site.builder();
  Value* offset = b.CreateZExt(b.CreateTrunc(address, b.getInt32Ty()), b.getInt64Ty());
  return b.CreateAdd(SharedWindow(site), offset);
}

void ConvertAddress(Site& site) {
  const bool from_generic = site.Take("to");
  Value* address = site.Read(1);
  if (site.TakeSpace() == Space::kShared) {
    address = from_generic ? site.builder().CreateSub(address, SharedWindow(site))
                           : SharedToGeneric(site, address);
  }
  site.Write(address);
}

// The memory of each element of an access, which .v2, .v4 and .v8 make a vector.
Values LocateElements(Site& site, size_t operand, Space space, AccessKind kind) {
  llvm::IRBuilder<>& b = site.builder();
  const int count = site.TakeOneOf<int>({{"v2", 2}, {"v4", 4}, {"v8", 8}}).value_or(1);
  const int bytes = site.type().width() / 8;
  Values elements = {Locate(site, site.operand(operand), space, count * bytes, kind)};
  for (int i = 1; i < count; ++i) {
    elements.push_back(b.CreatePtrAdd(elements[0], b.getInt64(i * bytes)));
  }
  return elements;
}

// Whether other threads may touch the memory meanwhile.
bool TakeOrdering(Site& site) {
  site.Ignore({"weak", "cta", "gpu", "sys"});
  return site.Take("volatile") || site.Take("relaxed") || site.Take("acquire") ||
         site.Take("release") || site.Take("acq_rel") || site.Take("sc");
}

void IgnoreCacheHints(Site& site) {
  site.Ignore({"nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "L1::evict_first", "L1::evict_last",
               "L1::evict_normal", "L1::evict_unchanged", "L1::no_allocate", "L2::64B", "L2::128B",
               "L2::256B"});
}

// A plain access claims no alignment, since reporting a misaligned one is the checker's job.
llvm::Align AlignmentOf(Site& site, bool is_atomic) {
  return llvm::Align(is_atomic ? site.type().width() / 8 : 1);
}

void Load(Site& site) {
  const Space space = site.TakeSpace();
  IgnoreCacheHints(site);
  const bool is_atomic = TakeOrdering(site);
  const Values elements =
      LocateElements(site, 1, space, is_atomic ? AccessKind::kAtomicLoad : AccessKind::kLoad);
  for (const auto& [target, element] : llvm::zip(site.List(0, elements.size()), elements)) {
    llvm::LoadInst* load = site.builder().CreateAlignedLoad(site.LlvmType(site.type()), element,
                                                            AlignmentOf(site, is_atomic));
    if (is_atomic) load->setAtomic(kOrdering);
    site.Write(target, site.type(), load);
  }
}

void Store(Site& site) {
  const Space space = site.TakeSpace();
  IgnoreCacheHints(site);
  const bool is_atomic = TakeOrdering(site);
  const Values elements =
      LocateElements(site, 0, space, is_atomic ? AccessKind::kAtomicUpdate : AccessKind::kStore);
  for (const auto& [source, element] : llvm::zip(site.List(1, elements.size()), elements)) {
    llvm::StoreInst* store = site.builder().CreateAlignedStore(
        site.Read(source, site.type()), element, AlignmentOf(site, is_atomic));
    if (is_atomic) store->setAtomic(kOrdering);
  }
}

// Returns what was there, and whether that was `expected`.
std::pair<Value*, Value*> CompareAndSwap(Site& site, Value* memory, Value* expected,
                                         Value* desired) {
  llvm::IRBuilder<>& b = site.builder();
  Value* outcome =
      b.CreateAtomicCmpXchg(memory, expected, desired, llvm::MaybeAlign(), kOrdering, kOrdering);
  return {b.CreateExtractValue(outcome, 0), b.CreateExtractValue(outcome, 1)};
}

// Adding to an f32 flushes subnormals, except in shared memory. Returns what was there.
Value* AddFloatAtomically(Site& site, Value* memory, Value* operand, Space space) {
  llvm::IRBuilder<>& b = site.builder();
  const Type type = site.type();
  const auto flushed = [&](Value* x) {
    return type == kF32 && space != Space::kShared ? Flush(site, x, type) : x;
  };
  llvm::BasicBlock* retry = site.function().NewBlock();
  site.function().Join(retry);
  llvm::LoadInst* old = b.CreateLoad(b.getIntNTy(type.width()), memory);
  old->setAtomic(kOrdering);
  Values sums = Unpack(site, old, type);
  for (auto [sum, term] : llvm::zip(sums, Unpack(site, operand, type))) {
    Value* before = flushed(sum);
    sum = flushed(b.CreateFAdd(before, flushed(term)));
  }
  Value* desired = Reinterpret(b, Pack(site, sums, type), old->getType());
  site.function().BranchIf(b.CreateNot(CompareAndSwap(site, memory, old, desired).second), retry);
  return old;
}

std::optional<llvm::AtomicRMWInst::BinOp> TakeAtomicOp(Site& site) {
  using enum llvm::AtomicRMWInst::BinOp;
  if (site.type().is_float()) return site.Take("add") ? std::optional(FAdd) : std::nullopt;
  const bool is_signed = site.type().is_signed();
  return site.TakeOneOf<llvm::AtomicRMWInst::BinOp>({{"add", Add},
                                                     {"and", And},
                                                     {"dec", UDecWrap},
                                                     {"exch", Xchg},
                                                     {"inc", UIncWrap},
                                                     {"max", is_signed ? Max : UMax},
                                                     {"min", is_signed ? Min : UMin},
                                                     {"or", Or},
                                                     {"xor", Xor}});
}

// `red` is `atom` without a destination.
template <bool kHasResult>
void Atomic(Site& site) {
  constexpr size_t kAddress = kHasResult ? 1 : 0;
  const Space space = site.TakeSpace();
  TakeOrdering(site);
  if (site.type().bits == 16) site.Ignore({"noftz"});
  const Values elements = LocateElements(site, kAddress, space, AccessKind::kAtomicUpdate);
  Values values;
  for (const Operand& source : site.List(kAddress + 1, elements.size())) {
    values.push_back(site.Read(source, site.type()));
  }
  const bool swaps = !site.type().is_float() && site.Take("cas");
  const std::optional<llvm::AtomicRMWInst::BinOp> op = TakeAtomicOp(site);
  if (!swaps && !op) return site.Lacks();
  for (auto [value, element] : llvm::zip(values, elements)) {
    if (!op) {
      value = CompareAndSwap(site, element, value, site.Read(kAddress + 2)).first;
    } else if (op == llvm::AtomicRMWInst::FAdd) {
      value = AddFloatAtomically(site, element, value, space);
    } else {
      value = site.builder().CreateAtomicRMW(*op, element, value, llvm::MaybeAlign(), kOrdering);
    }
  }
  if (!kHasResult) return;
  for (const auto& [target, old] : llvm::zip(site.List(0, elements.size()), values)) {
    site.Write(target, site.type(), old);
  }
}

void Fence(Site& site) {
  site.Ignore({"gl"});
  TakeOrdering(site);
  site.builder().CreateFence(kOrdering);
}

constexpr std::string_view kInMemory = "b8 b16 b32 b64 s8 s16 s32 s64 u8 u16 u32 u64 f32 f64";
constexpr std::string_view kAtomic = "b16 b32 b64 s32 s64 u32 u64 f16 f16x2 bf16 bf16x2 f32 f64";

constexpr Rule kRules[] = {
    {"atom", kAtomic, Atomic<true>},
    {"cvta", "u64", ConvertAddress},
    {"fence", "", Fence},
    {"ld", kInMemory, Load},
    {"ldu", kInMemory, Load},
    {"membar", "", Fence},
    {"mov", "pred b16 b32 b64 b128 s16 s32 s64 u16 u32 u64 f32 f64", Move},
    {"red", kAtomic, Atomic<false>},
    {"st", kInMemory, Store},
};

}  // namespace

Value* GenericAddress(Site& site, const Operand& address, Space space) {
  llvm::IRBuilder<>& b = site.builder();
  if (address.kind != Kind::kAddress) {
    site.Invalid("needs an address in brackets");
    return b.getInt64(0);
  }
  Value* place = site.Read(address.parts[0], space == Space::kShared ? kU32 : kU64);
  if (address.bits != 0) {
    place = b.CreateAdd(place, b.CreateTrunc(b.getInt64(address.bits), place->getType()));
  }
  return space == Space::kShared ? SharedToGeneric(site, place) : place;
}

Value* Locate(Site& site, const Operand& address, Space space, int64_t bytes, AccessKind kind) {
  llvm::IRBuilder<>& b = site.builder();
  FunctionBuilder& function = site.function();
  if (address.kind == Kind::kAddress && address.parts[0].kind == Kind::kVariable) {
    const Operand& base = address.parts[0];
    const Variable& variable = function.unit().source().variables[base.index];
    space = variable.space;
    if (space == Space::kParameter || space == Space::kLocal) {
      const uint64_t offset = base.bits + address.bits;
      if (std::cmp_greater(offset, variable.bytes - bytes)) site.Invalid("is outside its variable");
      return b.CreatePtrAdd(function.PrivateMemory(base.index), b.getInt64(offset));
    }
  }
  Value* place = GenericAddress(site, address, space);
  if (!function.unit().options().check_memory || space == Space::kParameter) {
    return b.CreateIntToPtr(place, b.getPtrTy());
  }
  return function.Call(kAccessSymbol, b.getPtrTy(),
                       {place, b.getInt64(bytes), b.getInt32(static_cast<uint32_t>(kind)),
                        b.getInt32(function.unit().NewAccessSite())});
}

std::span<const Rule> MemoryRules() { return kRules; }

}  // namespace hlokit::ptx
