#include "runtime/host/translator/translator.h"

#include <algorithm>
#include <utility>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "runtime/host/translator/instruction_costs.h"
#include "runtime/host/translator/site.h"
#include "runtime/host/translator/suspension.h"
#include "support/status_macros.h"

namespace hlokit::ptx {
namespace {

// A GPU's limits.
constexpr int64_t kMaxStaticSharedBytes = int64_t{48} * 1024;
constexpr int64_t kMaxLocalBytes = int64_t{512} * 1024;

// Null if Host lacks the instruction.
const Rule* FindRule(std::string_view opcode, std::string_view type) {
  using Index = absl::flat_hash_map<std::pair<std::string_view, std::string_view>, const Rule*>;
  static const Index& index = *new Index([] {
    Index all;
    for (const std::span<const Rule> rules :
         {IntegerRules(), FloatRules(), ComparisonRules(), ConversionRules(), MemoryRules(),
          ControlRules(), TensorRules()}) {
      for (const Rule& rule : rules) {
        for (const std::string_view name : absl::StrSplit(rule.types, ' ')) {
          all[{rule.opcode, name}] = &rule;
        }
      }
    }
    return all;
  }());
  const auto found = index.find({opcode, type});
  return found == index.end() ? nullptr : found->second;
}

absl::Status TranslateInstruction(FunctionBuilder& function, const Instruction& instruction) {
  Site site(function, instruction);
  llvm::BasicBlock* skip = nullptr;
  if (instruction.guard) {
    llvm::Value* guard = site.Read(*instruction.guard, kPred);
    // Most guards are those of branches, which need no block of their own.
    if (site.opcode() == "bra" && site.operand(0).kind == Operand::Kind::kLabel) {
      site.Ignore({"uni"});
      function.BranchIf(guard, function.BlockAt(site.operand(0).index));
      return site.Finish();
    }
    skip = function.NewBlock();
    function.BranchIf(function.builder().CreateNot(guard), skip);
  }
  const Rule* rule = FindRule(site.opcode(), site.type_name());
  rule != nullptr ? rule->translate(site) : site.Lacks();
  if (skip != nullptr) function.Join(skip);
  return site.Finish();
}

// Those of that space that the function names, in the order of their declarations.
absl::btree_set<int> VariablesOf(const Module& module, const Function& function, Space space) {
  absl::btree_set<int> variables;
  for (const Instruction& instruction : function.instructions) {
    for (const Operand& operand : instruction.operands) {
      const Operand& base = operand.kind == Operand::Kind::kAddress ? operand.parts[0] : operand;
      if (base.kind == Operand::Kind::kVariable && module.variables[base.index].space == space) {
        variables.insert(base.index);
      }
    }
  }
  return variables;
}

absl::Status CheckLocalMemory(const Module& module, const Function& function) {
  int64_t bytes = 0;
  for (const int variable : VariablesOf(module, function, Space::kLocal)) {
    bytes += module.variables[variable].bytes;
  }
  if (bytes <= kMaxLocalBytes) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      function.name, " takes ", bytes, " bytes in each thread; a GPU allows ", kMaxLocalBytes));
}

void AddCounts(FunctionBuilder& function, const ThreadCounts& counts) {
  llvm::IRBuilder<>& b = function.builder();
  size_t field = offsetof(ThreadState, counts);
  for (const int64_t count :
       std::bit_cast<std::array<int64_t, sizeof(counts) / sizeof(int64_t)>>(counts)) {
    if (count > 0)
      function.StoreField(
          field, b.CreateAdd(function.LoadField(field, b.getInt64Ty()), b.getInt64(count)));
    field += sizeof(count);
  }
}

absl::Status TranslateFunction(Unit& unit, const Function& source, llvm::Function& target,
                               absl::flat_hash_map<int, uint32_t> shared_addresses) {
  HLOKIT_RETURN_IF_ERROR(CheckLocalMemory(unit.source(), source));
  FunctionBuilder function(unit, source, target, std::move(shared_addresses));
  const std::vector<ThreadCounts> counts =
      unit.options().counts ? CountsOfRuns(source) : std::vector<ThreadCounts>();
  for (int place = 0; place <= std::ssize(source.instructions); ++place) {
    if (std::ranges::binary_search(source.labels, place)) function.Join(function.BlockAt(place));
    if (place == std::ssize(source.instructions)) break;
    if (!counts.empty()) AddCounts(function, counts[place]);
    HLOKIT_RETURN_IF_ERROR(TranslateInstruction(function, source.instructions[place]));
  }
  function.Finish();
  return absl::OkStatus();
}

// Lays out the static arrays. All dynamic ones are the same memory, which comes after those.
absl::StatusOr<absl::flat_hash_map<int, uint32_t>> PlaceSharedArrays(const Unit& unit,
                                                                     const Function& source,
                                                                     HostKernel& kernel) {
  const auto is_static = [&](int array) { return !unit.source().variables[array].is_extern; };
  const absl::btree_set<int> named = VariablesOf(unit.source(), source, Space::kShared);
  std::vector<int> arrays(named.begin(), named.end());
  std::ranges::stable_partition(arrays, is_static);
  absl::flat_hash_map<int, uint32_t> addresses;
  int64_t& end = kernel.static_shared_bytes;
  int64_t offset = 0;
  for (const int array : arrays) {
    const Variable& variable = unit.source().variables[array];
    if (kernel.shared_arrays.empty() || !kernel.shared_arrays.back().is_dynamic) {
      kernel.shared_arrays.push_back(
          {std::string(variable.name), variable.bytes, variable.alignment, variable.is_extern});
      offset = llvm::alignTo(end, variable.alignment);
      end = offset + (variable.is_extern ? 0 : variable.bytes);
    }
    const TaggedPointer tagged = {TaggedPointer::Space::kShared, kernel.shared_arrays.size() - 1,
                                  0};
    addresses[array] = static_cast<uint32_t>(unit.options().check_memory ? tagged.bits() : offset);
  }
  if (end > kMaxStaticSharedBytes) {
    return absl::InvalidArgumentError(absl::StrCat("kernel '", source.name, "' has ", end,
                                                   " bytes of static shared memory; a GPU allows ",
                                                   kMaxStaticSharedBytes));
  }
  if (unit.options().check_memory &&
      kernel.shared_arrays.size() > TaggedPointer::kMaxSharedArrays) {
    return absl::UnimplementedError(absl::StrCat(
        "Host checks at most ", TaggedPointer::kMaxSharedArrays, " shared arrays in a kernel"));
  }
  return addresses;
}

absl::StatusOr<HostKernel> TranslateKernel(Unit& unit, const Function& source,
                                           const std::string& symbol) {
  for (const int parameter : source.parameters) {
    const Variable& variable = unit.source().variables[parameter];
    if (variable.bytes == sizeof(void*)) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("a kernel can be given only pointers, and ", variable.name, " is none"));
  }
  HostKernel kernel = {.parameter_count = static_cast<int>(source.parameters.size()),
                       .required_block = source.required_block,
                       .max_threads = source.max_threads};
  HLOKIT_ASSIGN_OR_RETURN(auto shared_addresses, PlaceSharedArrays(unit, source, kernel));
  llvm::IRBuilder<> b(unit.target().getContext());
  auto* type = llvm::FunctionType::get(b.getInt32Ty(), {b.getPtrTy(), b.getInt32Ty()}, false);
  llvm::Function& entry =
      *llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, symbol, unit.target());
  HLOKIT_RETURN_IF_ERROR(TranslateFunction(unit, source, entry, std::move(shared_addresses)));
  SuspendAtSyncPoints(entry, kernel);
  return kernel;
}

absl::Status CheckParameterSizes(const Module& source) {
  for (const Variable& variable : source.variables) {
    if (variable.space != Space::kParameter || variable.bytes <= kMaxLocalBytes) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("the parameter ", variable.name, " is too large"));
  }
  return absl::OkStatus();
}

bool HasRecursion(llvm::Module& module) {
  llvm::CallGraph graph(module);
  for (auto component = llvm::scc_begin(&graph); !component.isAtEnd(); ++component) {
    if (component.hasCycle()) return true;
  }
  return false;
}

}  // namespace

std::string KernelSymbol(size_t index) { return absl::StrCat("hlokit.kernel.", index); }
std::string TableSymbol(size_t index) { return absl::StrCat("hlokit.table.", index); }

absl::StatusOr<std::vector<HostKernel>> Translate(const Module& source,
                                                  std::span<const Function* const> kernels,
                                                  const TranslationOptions& options,
                                                  llvm::Module& target) {
  HLOKIT_RETURN_IF_ERROR(CheckParameterSizes(source));
  Unit unit(source, options, target);
  std::vector<HostKernel> translated;
  for (const Function* kernel : kernels) {
    HLOKIT_ASSIGN_OR_RETURN(HostKernel code,
                            TranslateKernel(unit, *kernel, KernelSymbol(translated.size())));
    translated.push_back(std::move(code));
  }
  while (const Unit::Callee* callee = unit.NextCallee()) {
    HLOKIT_RETURN_IF_ERROR(TranslateFunction(unit, *callee->source, *callee->target, {}));
  }
  // Nothing would keep it from overflowing the stack.
  if (HasRecursion(target)) return absl::UnimplementedError("Host lacks recursive calls");
  for (HostKernel& kernel : translated) kernel.tables = unit.tables();
  return translated;
}

}  // namespace hlokit::ptx
