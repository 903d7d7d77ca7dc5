#include "hlo/ir/verifier.h"

#include <algorithm>
#include <bit>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "hlo/ir/alias_text.h"
#include "hlo/ir/op_table.h"
#include "hlo/ir/rule_checks.h"
#include "hlo/ir/sharding_rules.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

using ComputationSet = absl::flat_hash_set<const Computation*>;
// Is asked about an instruction that breaks its op's rule, and returns whether to carry on.
using Excuse = absl::FunctionRef<bool(Instruction&, const absl::Status&)>;

absl::Status VerifyLayout(const Shape& shape) {
  const Layout& layout = shape.layout();
  HLOKIT_REQUIRE(std::ssize(layout.minor_to_major) == shape.rank() &&
                     CheckDimensionNumbers(layout.minor_to_major, shape.rank(), "").ok(),
                 "the layout ", Show(layout.minor_to_major), " does not list each dimension of ",
                 Show(shape), " once");
  const int bits = layout.element_bits;
  const int needed = shape.type() == ElementType::kPred ? 1 : BitWidth(shape.type());
  HLOKIT_REQUIRE(bits == 0 || (bits >= needed && bits <= 128 &&
                               std::has_single_bit(static_cast<unsigned>(bits))),
                 "the layout of ", Show(shape), " cannot have E(", bits, ")");
  return absl::OkStatus();
}

// Adds to `elements`, counting an empty dimension as 1 so that strides are bounded too.
absl::Status VerifyNestedShape(const Shape& shape, int depth, int64_t& elements) {
  HLOKIT_REQUIRE(depth <= kMaxTupleDepth, "tuples nest more than ", kMaxTupleDepth, " deep");
  for (const Shape& element : shape.elements()) {
    HLOKIT_RETURN_IF_ERROR(VerifyNestedShape(element, depth + 1, elements));
  }
  if (!shape.is_array()) return absl::OkStatus();
  HLOKIT_REQUIRE(shape.rank() <= kMaxRank, "a shape has more than ", kMaxRank, " dimensions");
  __int128_t count = 1;
  for (const int64_t size : shape.dims()) {
    HLOKIT_REQUIRE(size >= 0, "the shape ", Show(shape), " has a negative dimension");
    count *= std::max<int64_t>(size, 1);
    HLOKIT_REQUIRE(IsModest(elements + count), "the shape ", Show(shape),
                   " is too large: its element count overflows the limit of 2^",
                   std::countr_zero(uint64_t{kMaxElements}));
  }
  elements += static_cast<int64_t>(count);
  return VerifyLayout(shape);
}

absl::Status CheckArity(const Instruction& instruction, Arity arity) {
  const int count = instruction.operand_count();
  HLOKIT_REQUIRE(count >= arity.min && count <= arity.max, "needs ",
                 arity.min == arity.max ? "" : "at least ", arity.min,
                 arity.min == 1 ? " operand" : " operands", ", found ", count);
  return absl::OkStatus();
}

absl::Status CheckAttributes(const Instruction& instruction, const OpInfo& info) {
  for (const auto& [key, value] : instruction.attributes()) {
    HLOKIT_REQUIRE(info.Allows(key) || info.op == Op::kUnknown, "cannot have the attribute ",
                   AttrName(key));
    HLOKIT_REQUIRE(HoldsKind(value, InfoOf(key).kind), "has the wrong kind of value for ",
                   AttrName(key));
  }
  if (info.required.empty()) return absl::OkStatus();
  for (const AttrInfo& attr : AttrTable()) {
    HLOKIT_REQUIRE(!info.required.contains(attr.attr) || instruction.Find(attr.attr) != nullptr,
                   "needs the attribute ", attr.name);
  }
  return absl::OkStatus();
}

absl::Status CheckEdges(const Instruction& instruction, const ComputationSet& verified) {
  const auto check_earlier = [&](std::span<Instruction* const> inputs) -> absl::Status {
    for (const Instruction* input : inputs) {
      HLOKIT_REQUIRE(input != nullptr && input->parent() == instruction.parent(),
                     "has an input from outside its computation");
      HLOKIT_REQUIRE(input->index() < instruction.index(), "comes before its input ",
                     input->name());
    }
    return absl::OkStatus();
  };
  HLOKIT_RETURN_IF_ERROR(check_earlier(instruction.operands()));
  HLOKIT_RETURN_IF_ERROR(check_earlier(instruction.predecessors()));
  for (const Computation* callee : instruction.callees()) {
    HLOKIT_REQUIRE(verified.contains(callee), "calls ", callee->name(),
                   callee->parent() == instruction.parent()->parent()
                       ? " in a cycle: computations cannot be recursive"
                       : ", which belongs to another module");
  }
  HLOKIT_REQUIRE(instruction.op() != Op::kParameter || instruction.parameter_number() >= 0,
                 "has no number");
  return absl::OkStatus();
}

absl::Status CheckResult(const Instruction& instruction) {
  if (instruction.op() == Op::kUnknown) return absl::OkStatus();
  HLOKIT_ASSIGN_OR_RETURN(const Shape expected, InferShape(instruction));
  return CheckShape(instruction.shape(), expected, "its result");
}

absl::Status Blame(const Instruction& instruction, const absl::Status& status) {
  return instruction.Error(absl::StatusCode::kInvalidArgument, instruction.op_name(), " ",
                           status.message(), " (in ", instruction.name(), ")");
}

absl::Status ErrorAt(const Module& module, Location location, std::string_view message) {
  return Invalid(module.file(), ":", location.line, ":", location.column, ": ", message);
}

absl::Status VerifyComputation(const Computation& computation, const ComputationSet& verified,
                               Excuse excuse) {
  if (computation.root() == nullptr || computation.root()->parent() != &computation) {
    return ErrorAt(*computation.parent(), computation.location(),
                   absl::StrCat("computation ", computation.name(), " has no root"));
  }
  for (Instruction* instruction : computation.instructions()) {
    if (absl::Status status = VerifyShape(instruction->shape()); !status.ok()) {
      return instruction->Error(status.code(), status.message());
    }
    absl::Status status = CheckEdges(*instruction, verified);
    if (status.ok()) status = CheckSharding(instruction->text(Attr::kSharding));
    if (!status.ok()) return Blame(*instruction, status);
    status = CheckResult(*instruction);
    if (!status.ok() && !excuse(*instruction, status)) return Blame(*instruction, status);
  }
  return absl::OkStatus();
}

absl::Status CheckAliases(const Module& module) {
  const auto aliases = ParseAliases(module.attribute("input_output_alias"));
  HLOKIT_REQUIRE(aliases.has_value(), "input_output_alias is malformed");
  const auto parameters = module.entry()->parameters();
  for (const auto& [output_index, number, parameter_index, must_alias] : *aliases) {
    HLOKIT_REQUIRE(module.entry()->root()->shape().Find(output_index) != nullptr,
                   "input_output_alias names the output ", Show(output_index),
                   ", which does not exist");
    HLOKIT_REQUIRE(number >= 0 && number < std::ssize(parameters) &&
                       parameters[number]->shape().Find(parameter_index) != nullptr,
                   "input_output_alias names ", Show(parameter_index), " of parameter ", number,
                   ", which does not exist");
  }
  return absl::OkStatus();
}

absl::Status VerifyModule(const Module& module, Excuse excuse) {
  if (module.entry() == nullptr) return ErrorAt(module, {}, "the module has no entry computation");
  ComputationSet verified;
  for (const Computation* computation : module.CalleesFirst()) {
    if (computation->parent() != &module) continue;  // Its caller gets the blame.
    HLOKIT_RETURN_IF_ERROR(VerifyComputation(*computation, verified, excuse));
    verified.insert(computation);
  }
  const absl::Status status = CheckAliases(module);
  return status.ok() ? status : ErrorAt(module, {}, status.message());
}

// Whether an instruction that breaks our rule may still be valid to XLA.
bool IsBeyondOurRule(const Instruction& instruction, const absl::Status& complaint) {
  if (instruction.op() == Op::kParameter || instruction.op() == Op::kConstant) return false;
  if (absl::IsUnimplemented(complaint)) {
    // Only XLA's own passes may mix float types, except in the ops that fold.
    constexpr Op kAlways[] = {Op::kBitcast, Op::kDynamicSlice, Op::kDynamicUpdateSlice,
                              Op::kReduce,  Op::kReduceWindow, Op::kRngBitGenerator,
                              Op::kScan,    Op::kScatter};
    return instruction.parent()->parent()->is_scheduled() ||
           instruction.Find(Attr::kOrder) != nullptr ||
           std::ranges::count(kAlways, instruction.op()) > 0;
  }
  const auto is_unbounded = [](const Instruction* value) { return value->shape().is_unbounded(); };
  const auto changes_operands = [](const VerbatimAttribute& attribute) {
    return attribute.name.starts_with("sparsity") || attribute.name == "slice_sizes";
  };
  return is_unbounded(&instruction) || std::ranges::any_of(instruction.operands(), is_unbounded) ||
         std::ranges::any_of(instruction.verbatim_attributes(), changes_operands);
}

}  // namespace

absl::Status VerifyShape(const Shape& shape) {
  int64_t elements = 0;
  return VerifyNestedShape(shape, 0, elements);
}

absl::StatusOr<Shape> InferShape(const Instruction& instruction) {
  const OpInfo& info = InfoOf(instruction.op());
  HLOKIT_RETURN_IF_ERROR(CheckArity(instruction, info.arity));
  HLOKIT_RETURN_IF_ERROR(CheckAttributes(instruction, info));
  return info.rule(instruction);
}

absl::Status Verify(const Module& module) {
  return VerifyModule(module, [](Instruction&, const absl::Status&) { return false; });
}

absl::Status VerifyInput(Module& module, std::vector<std::string>* warnings) {
  int excused = 0;
  return VerifyModule(module, [&](Instruction& instruction, const absl::Status& complaint) {
    if (!IsBeyondOurRule(instruction, complaint)) return false;
    if (warnings != nullptr && ++excused == 1) {
      warnings->push_back(
          absl::StrCat(Blame(instruction, complaint).message(),
                       "; such instructions are kept as they are, and may not run"));
    }
    instruction.MakeOpaque();
    Instruction::Unmodelled unmodelled = *instruction.unmodelled();
    unmodelled.complaint = complaint.message();
    instruction.set_unmodelled(std::move(unmodelled));
    return true;
  });
}

}  // namespace hlokit
