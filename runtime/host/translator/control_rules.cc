// Branches, calls, and the instructions at which threads wait for each other.

#include <cstddef>

#include "absl/strings/str_cat.h"
#include "runtime/host/translator/site.h"
#include "runtime/host/translator/suspension.h"

namespace hlokit::ptx {
namespace {

using llvm::Value;
using Kind = Operand::Kind;

void Branch(Site& site) {
  site.Ignore({"uni"});
  if (site.operand(0).kind != Kind::kLabel) return site.Invalid("needs a label");
  site.function().Branch(site.function().BlockAt(site.operand(0).index));
}

void Return(Site& site) {
  site.Ignore({"uni"});
  site.function().Return();
}

// LLVM puts an `exit` after each `trap`, in device functions too.
void Exit(Site& site) {
  FunctionBuilder& function = site.function();
  if (!function.source().is_kernel && !function.has_left()) site.Lacks("outside a kernel");
  function.Return();
}

void ExplicitTrap(Site& site) { site.function().Fault(Trap::kExplicit); }

// Adds the memory of each variable in `given`, which must be as large as the callee takes it to be.
void Pass(Site& site, std::span<const Operand> given, std::span<const int> declared,
          std::vector<Value*>& arguments) {
  const std::vector<Variable>& variables = site.function().unit().source().variables;
  if (given.size() != declared.size()) return site.Invalid("does not match its callee");
  for (const auto& [argument, parameter] : llvm::zip(given, declared)) {
    if (argument.kind != Kind::kVariable) return site.Lacks("on arguments in registers");
    if (variables[argument.index].bytes < variables[parameter].bytes) {
      return site.Invalid("does not match its callee");
    }
    arguments.push_back(site.function().PrivateMemory(argument.index));
  }
}

// `call (results), name, (arguments)`, where either list may be left out.
void Call(Site& site) {
  site.Ignore({"uni"});
  size_t next = 0;
  const auto list = [&]() -> std::span<const Operand> {
    if (next >= site.operand_count() || site.operand(next).kind != Kind::kList) return {};
    return site.operand(next++).parts;
  };
  const std::span<const Operand> results = list();
  const std::string_view name = site.operand(next++).name;
  const Unit::Callee* callee = site.function().unit().FindCallee(name);
  if (callee == nullptr)
    return site.Lacks(absl::StrCat("to ", name, ", which the PTX does not define"));
  std::vector<Value*> arguments = {site.function().thread()};
  Pass(site, results, callee->source->results, arguments);
  Pass(site, list(), callee->source->parameters, arguments);
  if (arguments.size() == callee->target->arg_size()) {
    site.builder().CreateCall(callee->target, arguments);
  }
}

// Gives `value` to the lanes in the mask at `operand`, and returns what comes back.
Value* Exchange(Site& site, SyncPoint kind, Value* value, size_t operand) {
  FunctionBuilder& function = site.function();
  if (!site.Take("sync")) site.Lacks();
  function.StoreField(offsetof(ThreadState, value), value);
  function.StoreField(offsetof(ThreadState, members), site.Read(operand, kU32));
  Wait(site, kind);
  return function.LoadField(offsetof(ThreadState, value), value->getType());
}

// All threads must meet at one instruction, so the barrier's number does not matter.
void Barrier(Site& site) {
  if (site.Take("warp")) {
    Exchange(site, SyncPoint::kBallot, site.builder().getInt32(0), 0);
    return;
  }
  site.Ignore({"cta", "aligned"});
  if (!site.Take("sync")) site.Lacks();
  if (site.operand_count() > 1) site.Lacks("for part of a block");
  site.Read(0, kU32);
  Wait(site, SyncPoint::kBarrier);
}

void Shuffle(Site& site) {
  using enum SyncPoint;
  const auto kind = site.TakeOneOf<SyncPoint>(
      {{"up", kShuffleUp}, {"down", kShuffleDown}, {"bfly", kShuffleXor}, {"idx", kShuffleIndex}});
  if (!kind) return site.Lacks();
  FunctionBuilder& function = site.function();
  function.StoreField(offsetof(ThreadState, source_lane), site.Read(2));
  function.StoreField(offsetof(ThreadState, clamp), site.Read(3));
  Value* value = Exchange(site, *kind, site.Read(1), 4);
  if (site.operand(0).kind != Kind::kList) return site.Write(value);
  Value* in_range = function.LoadField(offsetof(ThreadState, in_range), value->getType());
  site.WritePair(site.type(), value, site.builder().CreateIsNotNull(in_range));
}

void Vote(Site& site) {
  llvm::IRBuilder<>& b = site.builder();
  Value* ballot =
      Exchange(site, SyncPoint::kBallot, b.CreateZExt(site.Read(1, kPred), b.getInt32Ty()), 2);
  if (site.type() != kPred) return site.Take("ballot") ? site.Write(ballot) : site.Lacks();
  Value* none = b.CreateIsNull(ballot);
  Value* all = b.CreateICmpEQ(
      ballot, site.function().LoadField(offsetof(ThreadState, members), b.getInt32Ty()));
  const std::optional<Value*> result = site.TakeOneOf<Value*>(
      {{"all", all}, {"any", b.CreateNot(none)}, {"uni", b.CreateOr(all, none)}});
  result ? site.Write(*result) : site.Lacks();
}

// A launch on Host starts only after the one before it has ended.
void GridDependency(Site& site) { site.Ignore({"wait", "launch_dependents"}); }

constexpr Rule kRules[] = {
    {"griddepcontrol", "", GridDependency},
    {"bar", "", Barrier},
    {"barrier", "", Barrier},
    {"bra", "", Branch},
    {"call", "", Call},
    {"exit", "", Exit},
    {"ret", "", Return},
    {"shfl", "b32", Shuffle},
    {"trap", "", ExplicitTrap},
    {"vote", "pred b32", Vote},
};

}  // namespace

void Wait(Site& site, SyncPoint kind) {
  if (!site.function().source().is_kernel) site.Lacks("outside a kernel");
  site.function().Call(kSyncPointMark, site.builder().getVoidTy(),
                       {site.builder().getInt32(static_cast<uint32_t>(kind))});
}

std::span<const Rule> ControlRules() { return kRules; }

}  // namespace hlokit::ptx
