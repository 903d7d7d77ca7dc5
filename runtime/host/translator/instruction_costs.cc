#include "runtime/host/translator/instruction_costs.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_split.h"

namespace hlokit::ptx {
namespace {

// Latencies, from NVIDIA's guides and from published microbenchmarks. A result takes four cycles,
// and about two instructions of a thread are under way at once.
constexpr int kCyclesPerSlot = 2;
constexpr int kMemoryCycles = 500;
constexpr int kSyncCycles = 24;
constexpr int kTensorCycles = 16;
constexpr int64_t kProductsPerMma = int64_t{16} * 8 * 16;

class Mnemonic {
 public:
  explicit Mnemonic(std::string_view text) : words_(absl::StrSplit(text, '.')) {}

  bool Is(std::initializer_list<std::string_view> opcodes) const {
    return std::ranges::count(opcodes, words_.front()) > 0;
  }
  bool Has(std::string_view word) const { return std::ranges::count(words_, word) > 0; }
  Type type() const { return TypeNamed(words_.back()).value_or(Type()); }

  bool ReadsGlobalMemory() const {
    return Is({"ld", "ldu", "atom"}) && !Has("param") && !Has("shared") && !Has("local") &&
           !Has("const");
  }

  int Slots() const {
    // The assembler removes copies, and takes parameters as operands.
    if (Is({"mov", "cvta", "ret"}) || Has("param")) return 0;
    const bool is_wide = type().bits == 64;
    if (Is({"div", "rem"}) && !type().is_float()) return is_wide ? 70 : 20;
    if (Has("approx") || Has("full")) return 4;
    if (Is({"div", "rcp", "sqrt"})) return is_wide ? 30 : 8;
    if (Is({"call"})) return 8;
    return type() == kF64 && !Is({"ld", "st", "selp"}) ? 2 : 1;
  }

 private:
  std::vector<std::string_view> words_;
};

bool NamesAny(std::span<const Operand> operands, const absl::flat_hash_set<int>& registers) {
  return std::ranges::any_of(operands, [&](const Operand& operand) {
    return operand.kind == Operand::Kind::kRegister ? registers.contains(operand.index)
                                                    : NamesAny(operand.parts, registers);
  });
}

void AddRegisters(const Operand& operand, absl::flat_hash_set<int>& registers) {
  if (operand.kind == Operand::Kind::kRegister) registers.insert(operand.index);
  for (const Operand& part : operand.parts) AddRegisters(part, registers);
}

void Count(const Instruction& instruction, const Mnemonic& mnemonic, ThreadCounts& run) {
  const int slots = mnemonic.Slots();
  ++run.instructions;
  run.slots += slots;
  run.cycles += int64_t{slots} * kCyclesPerSlot;
  if (mnemonic.Is({"mma"})) {
    run.tensor_products += kProductsPerMma;
    run.cycles += kTensorCycles;
  } else if (mnemonic.type().is_float() && !mnemonic.Is({"ld", "st", "selp"})) {
    run.float_slots += slots;
  }
  if (mnemonic.Is({"bar", "barrier", "shfl", "vote"})) run.cycles += kSyncCycles;
  // The groups that stay under way share the time that one takes.
  if (mnemonic.Has("wait_all")) run.cycles += kMemoryCycles;
  if (mnemonic.Has("wait_group") && !instruction.operands.empty())
    run.cycles += kMemoryCycles / (1 + static_cast<uint16_t>(instruction.operands[0].bits));
}

}  // namespace

std::vector<ThreadCounts> CountsOfRuns(const Function& function) {
  std::vector<ThreadCounts> counts(function.instructions.size());
  absl::flat_hash_set<int> loading;
  size_t first = 0;
  bool has_waited = false;
  bool has_left = false;
  for (size_t place = 0; place < counts.size(); ++place) {
    if (has_left || std::ranges::binary_search(function.labels, static_cast<int>(place))) {
      first = place;
      if (std::exchange(has_waited, false)) loading.clear();
    }
    const Instruction& instruction = function.instructions[place];
    const Mnemonic mnemonic(instruction.mnemonic);
    Count(instruction, mnemonic, counts[first]);
    has_left = mnemonic.Is({"bra", "ret", "exit"});
    if (instruction.operands.empty()) continue;
    const bool needs_load = NamesAny(std::span(instruction.operands).subspan(1), loading);
    if (mnemonic.ReadsGlobalMemory() || (needs_load && mnemonic.Is({"mov"})))
      AddRegisters(instruction.operands[0], loading);
    if (needs_load && !mnemonic.Is({"mov"}) && !std::exchange(has_waited, true))
      counts[first].cycles += kMemoryCycles;
  }
  return counts;
}

}  // namespace hlokit::ptx
