#include "xla_passes/kernel_ir/printer.h"

#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "support/check.h"

namespace hlokit {
namespace {

using absl::StrCat;

std::string Names(std::span<const NodeId> ids) {
  return absl::StrJoin(ids, ", ",
                       [](std::string* out, NodeId id) { absl::StrAppend(out, "%", id); });
}

std::string Address(const Node& node) {
  return StrCat("arg", node.ref, "[%", node.operands[0],
                node.value == 0 ? "" : StrCat(" + ", node.value), "]");
}

std::string ScalarText(const Node& constant) {
  if (constant.instruction == nullptr) return "0";
  const Literal& literal = constant.instruction->literal();
  if (IsComplex(literal.type()))
    return StrCat("(", literal.GetComplex(0).real(), ", ", literal.GetComplex(0).imag(), ")");
  return IsFloat(literal.type()) ? StrCat(literal.GetFloat(0)) : StrCat(literal.GetInteger(0));
}

// The right-hand side of a node, without its regions. An element starts with its type.
std::string Expression(const Node& node) {
  const std::string operands = Names(node.operands);
  const std::string type =
      StrCat(ElementTypeName(node.type), node.lanes > 1 ? StrCat("x", node.lanes) : "", " ");
  switch (node.kind) {
    case NodeKind::kVariable:
      return StrCat("variable ", node.ref);
    case NodeKind::kCounter:
      return StrCat("counter of loop", node.ref);
    case NodeKind::kIndex:
      return StrCat(node.value);
    case NodeKind::kAdd:
      return StrCat("%", node.operands[0], " + %", node.operands[1]);
    case NodeKind::kMultiply:
      return StrCat(operands, " * ", node.value);
    case NodeKind::kDivide:
      return StrCat(operands, " div ", node.value);
    case NodeKind::kRemainder:
      return StrCat(operands, " mod ", node.value);
    case NodeKind::kLimit:
      return StrCat("limit ", operands, " to ", node.value);
    case NodeKind::kRuntimeIndex:
      return StrCat("clamp ", operands, " to [", node.low, ", ", node.value, "]");
    case NodeKind::kWithin:
      return StrCat(operands, " in [0, ", node.value, "]");
    case NodeKind::kAnd:
      return StrCat("%", node.operands[0], " and %", node.operands[1]);
    case NodeKind::kConstant:
      return StrCat(type, "constant ", ScalarText(node));
    case NodeKind::kIota:
      return StrCat(type, "iota ", operands);
    case NodeKind::kLoad:
      return StrCat(type, "load ", Address(node));
    case NodeKind::kLane:
      return StrCat(type, "lane ", node.value, " of ", operands);
    case NodeKind::kStaged:
      return StrCat(type, "staged ", node.ref);
    case NodeKind::kCall:
      return StrCat(type, "call function", node.ref, "(", operands, ")");
    case NodeKind::kMove:
      return StrCat(type, "move ", operands);
    case NodeKind::kElementwise: {
      const std::string_view direction = node.instruction->text(Attr::kDirection);
      return StrCat(type, node.instruction->op_name(), direction.empty() ? "" : ".", direction, " ",
                    operands);
    }
    case NodeKind::kJoinBits:
      return StrCat(type, "join-bits ", operands);
    case NodeKind::kPickBits:
      return StrCat(type, "pick-bits ", operands);
    case NodeKind::kChoice:
      return StrCat(type, "choice ", operands);
    case NodeKind::kSwitch:
      return StrCat(type, "switch %", node.operands[0]);
    case NodeKind::kProduct:
      return StrCat(type, "product ", operands);
    case NodeKind::kLoop:
      return StrCat("loop", node.ref);
    case NodeKind::kResult:
      return StrCat(type, "accumulator ", node.value, " of ", operands);
    case NodeKind::kStore:
      return StrCat("store ", Names(std::span(node.operands).subspan(1)), " to ", Address(node));
  }
  FailCheck("not a kind of node");
}

// The ops of a combiner or a comparator, such as `(add)`.
std::string OpsOf(const Computation& combiner) {
  std::vector<std::string_view> ops;
  for (const Instruction* instruction : combiner.instructions()) {
    if (IsElementwise(instruction->op())) ops.push_back(instruction->op_name());
  }
  return StrCat("(", absl::StrJoin(ops, ", "), ")");
}

class Printer {
 public:
  std::string Run(const FusionPlan& plan, const GpuTarget& target) && {
    constexpr const char* kUses[] = {"reads", "writes", "updates"};
    for (int number = 0; const KernelPlan& kernel : plan.kernels) {
      Line(0, "kernel ", number++, " of ", plan.name, " for sm_", target.sm,
           ": blocks=", kernel.blocks(), " threads=", kernel.threads_per_block,
           " index_bits=", kernel.index_bits);
      for (int i = 0; const KernelArgument& argument : kernel.arguments) {
        const Instruction& array = *plan.buffers[argument.buffer].array;
        Line(1, "arg", i++, " ", kUses[static_cast<int>(argument.use)], " ",
             array.shape().ToString(), " ", array.name());
      }
      for (const Part& part : kernel.parts) PrintPart(part);
      for (int i = 0; const Function& function : kernel.functions) {
        PrintBody(1, StrCat("function", i++, " for ", function.instruction->name()), function.body);
      }
    }
    return std::move(text_);
  }

 private:
  void Line(int depth, const auto&... pieces) {
    absl::StrAppend(&text_, std::string(size_t{2} * depth, ' '), pieces..., "\n");
  }

  // Describe has the schedule's numbers, and its other fields follow.
  void PrintPart(const Part& part) {
    Line(1, "part: ", Describe(part.schedule), "; blocks=", part.blocks,
         " shared_bytes=", SharedBytes(part));
    const std::vector<std::string_view> names = absl::StrSplit(
        std::visit([](const auto& own) { return own.kFieldNames; }, part.schedule), ", ");
    auto next_name = names.begin();
    ForEachField(part.schedule, [&]<typename Field>(const Field& field) {
      const std::string_view name = *next_name++;
      if constexpr (std::is_same_v<Field, Body>) {
        PrintBody(2, name, field);
      } else if constexpr (std::is_same_v<Field, const Computation*>) {
        Line(2, name, " ", OpsOf(*field));
      } else if constexpr (std::is_same_v<Field, std::vector<int>>) {
        Line(2, name, " ", absl::StrJoin(field, ", ", [](std::string* out, int argument) {
               out->append(argument < 0 ? "none" : StrCat("arg", argument));
             }));
      }
    });
    PrintBody(2, "body", part.body);
  }

  void PrintBody(int depth, std::string_view name, const Body& body) {
    Line(depth, name, ":");
    PrintRegion(depth + 1, body, 0);
    if (body.leader_region >= 0) {
      Line(depth + 1, "leader:");
      PrintRegion(depth + 2, body, body.leader_region);
    }
    if (!body.results.empty()) Line(depth + 1, "yield ", Names(body.results));
  }

  void PrintRegion(int depth, const Body& body, int region) {
    for (const NodeId id : body.regions[region].nodes) {
      const Node& node = body.nodes[id];
      Line(depth, node.kind == NodeKind::kStore ? "" : StrCat("%", id, " = "), Expression(node),
           node.instruction == nullptr ? "" : StrCat("  # ", node.instruction->name()));
      if (node.kind == NodeKind::kLoop) PrintLoop(depth + 1, body, body.loops[node.ref]);
      if (node.kind != NodeKind::kSwitch) continue;
      const Switch& branch = body.switches[node.ref];
      for (int arm = 0; arm < std::ssize(branch.starts); ++arm) {
        Line(depth + 1, "from ", branch.starts[arm], ":");
        PrintRegion(depth + 2, body, branch.first_region + arm);
        Line(depth + 2, "yield %", node.operands[arm + 1]);
      }
    }
  }

  void PrintLoop(int depth, const Body& body, const Loop& loop) {
    Line(depth, loop.iterations, loop.cooperative ? " shared" : "", " iterations",
         loop.copies > 1 ? StrCat(" in ", loop.copies, " copies:") : ":");
    PrintRegion(depth + 1, body, loop.region);
    for (const Reduction& reduction : loop.reductions) {
      const std::string terms =
          absl::StrJoin(reduction.terms, "; ", [](std::string* out, const Reduction::Term& term) {
            absl::StrAppend(out, Names(term.values),
                            term.guard == kNoNode ? "" : StrCat(" if %", term.guard));
          });
      Line(depth + 1, "fold ", OpsOf(*reduction.combiner), " from ", Names(reduction.inits),
           " over ", terms, "  # ", reduction.instruction->name());
    }
  }

  std::string text_;
};

}  // namespace

std::string PrintKernels(std::span<const FusionPlan> plans, const PlanOptions& options) {
  std::string text;
  for (const FusionPlan& plan : plans) text += Printer().Run(plan, options.target);
  return text;
}

}  // namespace hlokit
