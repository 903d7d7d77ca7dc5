#include <string>

#include "absl/strings/str_cat.h"
#include "hlo/ir/comparison.h"
#include "xla_passes/kernel_ir/kernel_plan.h"

namespace hlokit {
namespace {

// Writes down all that an emitter can see of a kernel, and no name.
class KeyWriter {
 public:
  explicit KeyWriter(bool writes_immediates) : writes_immediates_(writes_immediates) {}

  std::string Run(const KernelPlan& kernel) && {
    Put(kernel.threads_per_block, kernel.index_bits, kernel.expand_calls, kernel.arguments.size());
    for (const KernelArgument& argument : kernel.arguments) {
      Put(argument.use, argument.type, argument.storage_bits);
    }
    Put(kernel.parts.size());
    for (const Part& part : kernel.parts) {
      Put(part.schedule.index());
      ForEachField(part.schedule, [this](const auto& field) { PutField(field); });
    }
    for (const Body* body : BodiesOf(kernel)) PutBody(*body);
    return std::move(key_);
  }

 private:
  // Seven bits a byte; the eighth says that more follow.
  template <typename... Numbers>
  void Put(Numbers... numbers) {
    for (uint64_t bits : {static_cast<uint64_t>(numbers)...}) {
      for (; bits >= 0x80; bits >>= 7) key_.push_back(static_cast<char>(bits | 0x80));
      key_.push_back(static_cast<char>(bits));
    }
  }

  void PutAll(const auto& numbers) {
    Put(numbers.size());
    for (const auto number : numbers) Put(number);
  }

  // A schedule with a field of any other type does not compile until the type is added here.
  template <typename Number>
    requires std::is_integral_v<Number> || std::is_enum_v<Number>
  void PutField(Number number) {
    Put(number);
  }
  void PutField(const std::vector<int>& targets) { PutAll(targets); }
  void PutField(const Computation* combiner) { PutCombiner(*combiner); }
  void PutField(const SortPass& pass) {
    const auto [tile, tiles_per_block, first_merge, last_merge, distance] = pass;
    Put(tile, tiles_per_block, first_merge, last_merge, distance);
  }
  // Run writes all bodies at the end.
  void PutField(const Body&) {}

  // What a scalar op does, apart from its operands.
  void PutOp(const Instruction& instruction) {
    Put(instruction.op(), instruction.shape().type(), OrderOf(instruction),
        instruction.integer(Attr::kExponentBits), instruction.integer(Attr::kMantissaBits));
    absl::StrAppend(&key_, instruction.text(Attr::kDirection), ";");
    if (instruction.op() == Op::kConstant) {
      PutAll(instruction.literal().bytes().first(ByteWidth(instruction.shape().type())));
    }
  }

  void PutCombiner(const Computation& combiner) {
    Put(combiner.size());
    for (const Instruction* instruction : combiner.instructions()) {
      PutOp(*instruction);
      Put(instruction->parameter_number(), instruction->operand_count());
      for (const Instruction* operand : instruction->operands()) Put(operand->index());
    }
  }

  void PutBody(const Body& body) {
    Put(body.nodes.size(), body.regions.size(), body.loops.size(), body.switches.size(),
        body.leader_region);
    PutAll(body.results);
    for (const Node& node : body.nodes) {
      const bool is_open = !writes_immediates_ && HasImmediate(node);
      const bool has_op = !is_open && node.instruction != nullptr &&
                          (node.kind == NodeKind::kElementwise || node.kind == NodeKind::kConstant);
      Put(node.kind, node.type, node.lanes, node.ref, is_open ? 0 : node.value, node.low, is_open,
          has_op);
      PutAll(node.operands);
      if (has_op) PutOp(*node.instruction);
    }
    for (const Region& region : body.regions) PutAll(region.nodes);
    for (const Switch& branch : body.switches) {
      Put(branch.first_region);
      PutAll(branch.starts);
    }
    for (const Loop& loop : body.loops) {
      Put(loop.region, loop.iterations, loop.cooperative, loop.copies, loop.reductions.size());
      for (const Reduction& reduction : loop.reductions) {
        PutCombiner(*reduction.combiner);
        PutAll(reduction.inits);
        Put(reduction.neutral_inits, reduction.terms.size());
        for (const Reduction::Term& term : reduction.terms) {
          Put(term.guard);
          PutAll(term.values);
        }
      }
    }
  }

  const bool writes_immediates_;
  std::string key_;
};

}  // namespace

std::string KernelKey(const KernelPlan& kernel) { return KeyWriter(true).Run(kernel); }

bool HasImmediate(const Node& node) {
  if (node.kind == NodeKind::kConstant)
    return node.instruction != nullptr && node.type != ElementType::kPred &&
           BitWidth(node.type) >= 8;
  return node.kind == NodeKind::kIndex || node.kind == NodeKind::kLoad ||
         node.kind == NodeKind::kStore;
}

std::string KeyWithoutImmediates(const KernelPlan& kernel) { return KeyWriter(false).Run(kernel); }

}  // namespace hlokit
