#ifndef HLOKIT_RUNTIME_HOST_TRANSLATOR_SITE_H_
#define HLOKIT_RUNTIME_HOST_TRANSLATOR_SITE_H_

#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "runtime/host/translator/function_builder.h"

namespace hlokit::ptx {

// One instruction while it is translated: its modifiers, its operands, and what is wrong with it.
//
// A translation takes the modifiers that it understands. One that is left over makes the
// instruction one that Host lacks, so no modifier is ever ignored by mistake. After an error, reads
// yield zeros and writes do nothing, so a translation need not check.
class Site {
 public:
  Site(FunctionBuilder& function, const Instruction& instruction);

  FunctionBuilder& function() const { return function_; }
  llvm::IRBuilder<>& builder() const { return function_.builder(); }
  std::string_view opcode() const { return opcode_; }
  // The first type among the modifiers. It has been taken.
  Type type() const { return type_; }
  std::string_view type_name() const { return type_name_; }

  // Modifiers.

  bool Has(std::string_view modifier) const;
  bool Take(std::string_view modifier);
  template <typename T>
  std::optional<T> TakeOneOf(std::initializer_list<std::pair<std::string_view, T>> choices) {
    for (const auto& [modifier, meaning] : choices) {
      if (Take(modifier)) return meaning;
    }
    return std::nullopt;
  }
  // For hints that change no result.
  void Ignore(std::initializer_list<std::string_view> modifiers);
  // The second type. If there is none, Host lacks the instruction.
  Type TakeType();
  Space TakeSpace();

  // Operands. A value is an i1, a float, a double, a vector for packed integers, or else an integer
  // of the type's width. A register may be wider than the type, as for `ld`, `st` and `cvt`.

  size_t operand_count() const { return instruction_.operands.size(); }
  const Operand& operand(size_t index);
  // The parts of a list of `count`. Any other operand is a list of one.
  std::span<const Operand> List(size_t index, size_t count);
  llvm::Type* LlvmType(Type type) const;

  llvm::Value* Read(const Operand& source, Type type);
  llvm::Value* Read(size_t index, Type type) { return Read(operand(index), type); }
  llvm::Value* Read(size_t index) { return Read(index, type_); }
  void Write(const Operand& target, Type type, llvm::Value* value);
  // To the first operand.
  void Write(Type type, llvm::Value* value) { Write(operand(0), type, value); }
  void Write(llvm::Value* value) { Write(type_, value); }
  // To an operand that is `first` or `first|second`.
  void WritePair(Type type, llvm::Value* first, llvm::Value* second);

  // Errors. The first one counts.

  // Host lacks the instruction, or that form of it.
  void Lacks(std::string_view form = "");
  void Invalid(std::string_view problem);
  // After the translation.
  absl::Status Finish();

 private:
  llvm::Value* ReadRegister(const Operand& source, Type type);
  llvm::Value* ReadNumber(const Operand& source, Type type);
  llvm::Value* ReadAddress(const Operand& source, Type type);
  llvm::Value* ReadSpecialRegister(std::string_view name);

  FunctionBuilder& function_;
  const Instruction& instruction_;
  std::string_view opcode_;
  absl::InlinedVector<std::string_view, 8> modifiers_;
  Type type_;
  std::string_view type_name_;
  size_t operands_used_ = 0;
  absl::Status lack_;
  absl::Status fault_;
};

// How the instructions of one opcode are translated, for some of their types.
struct Rule {
  std::string_view opcode;
  // Names with spaces between them. Empty for an instruction that has no type.
  std::string_view types;
  void (*translate)(Site&);
};

// One file each.
std::span<const Rule> IntegerRules();
std::span<const Rule> FloatRules();
std::span<const Rule> ComparisonRules();
std::span<const Rule> ConversionRules();
std::span<const Rule> MemoryRules();
std::span<const Rule> ControlRules();
std::span<const Rule> TensorRules();

// What several of those files need.

// The memory that an access of `bytes` at `address` is to use.
llvm::Value* Locate(Site& site, const Operand& address, Space space, int64_t bytes,
                    AccessKind kind);
// The same address as a generic one, unchecked.
llvm::Value* GenericAddress(Site& site, const Operand& address, Space space);
// Makes the thread wait for the others.
void Wait(Site& site, SyncPoint kind);

}  // namespace hlokit::ptx

#endif  // HLOKIT_RUNTIME_HOST_TRANSLATOR_SITE_H_
