#include "xla_passes/kernel_builder/summation_order.h"

#include <algorithm>
#include <cstddef>

#include "absl/container/btree_map.h"
#include "hlo/ir/op_table.h"

namespace hlokit {
namespace {

// By default, one thread takes the terms in turn.
struct Order {
  Folding folding;
  size_t terms_per_iteration = 1;

  bool operator==(const Order&) const = default;
};

bool Rounds(const Instruction* instruction) {
  constexpr Op kExact[] = {Op::kConstant, Op::kMaximum, Op::kMinimum, Op::kParameter, Op::kSelect};
  return instruction->shape().is_array() && IsFloat(ComponentType(instruction->shape().type())) &&
         std::ranges::count(kExact, instruction->op()) == 0;
}

class OrderFinder {
 public:
  explicit OrderFinder(const FusionPlan& plan) {
    for (const KernelPlan& kernel : plan.kernels) {
      for (const Function& function : kernel.functions) Visit(function.body, {});
      for (const Part& part : kernel.parts) {
        const Folding folding = FoldingOf(part);
        for (const Body* body : BodiesOf(part)) Visit(*body, folding);
        if (folding.is_tiled) VisitEpilogue(part.body, folding);
      }
    }
  }

  std::vector<const Instruction*> SumsWithSeveral() const {
    std::vector<const Instruction*> sums;
    for (const auto& [index, sum] : sums_) {
      if (sum.has_several) sums.push_back(sum.instruction);
    }
    return sums;
  }

 private:
  struct Sum {
    const Instruction* instruction;
    Order first;
    bool has_several = false;
  };

  void Visit(const Body& body, Folding folding) {
    for (const Loop& loop : body.loops) {
      for (const Reduction& reduction : loop.reductions) {
        Add(*reduction.instruction,
            loop.cooperative ? Order{folding, reduction.terms.size()} : Order());
      }
    }
  }

  void VisitEpilogue(const Body& body, Folding folding) {
    for (const Node& node : body.nodes) {
      if (node.kind == NodeKind::kMove && body.nodes[node.operands[0]].kind == NodeKind::kStaged) {
        Add(*node.instruction, {folding});
      }
    }
  }

  void Add(const Instruction& instruction, Order order) {
    if (!IsFloatSum(instruction)) return;
    Sum& sum = sums_.try_emplace(instruction.index(), Sum{&instruction, order}).first->second;
    sum.has_several |= sum.first != order;
  }

  // By the instruction's index.
  absl::btree_map<int, Sum> sums_;
};

}  // namespace

bool IsFloatSum(const Instruction& instruction) {
  const Op op = instruction.op();
  if (HasTrait(op, Trait::kContraction)) return Rounds(&instruction);
  return (op == Op::kReduce || op == Op::kReduceWindow) &&
         std::ranges::any_of(instruction.callee(Attr::kToApply)->instructions(), Rounds);
}

std::vector<const Instruction*> FloatSumsIn(const Computation& computation) {
  std::vector<const Instruction*> sums;
  for (const Instruction* instruction : computation.instructions()) {
    if (IsFloatSum(*instruction)) sums.push_back(instruction);
  }
  return sums;
}

std::vector<const Instruction*> SumsInSeveralOrders(const FusionPlan& plan) {
  return OrderFinder(plan).SumsWithSeveral();
}

}  // namespace hlokit
