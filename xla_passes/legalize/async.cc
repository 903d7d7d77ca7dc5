// An async op's start does all the work, and puts the result where its done looks for it. So each
// of the two is rewritten by itself, even if a loop carries the start's tuple to the done.

#include "absl/strings/strip.h"
#include "hlo/builder/tuples.h"
#include "xla_passes/legalize/rules.h"

namespace hlokit::legalize {
namespace {

// Null if the shape has a leaf that is no array.
Instruction* Zeros(Computation& computation, const Shape& shape) {
  if (shape.is_array()) return Splat(computation, shape.type(), 0, shape.dims()).instruction();
  if (!shape.is_tuple()) return nullptr;
  std::vector<Instruction*> elements;
  for (const Shape& element : shape.elements()) {
    if (elements.emplace_back(Zeros(computation, element)) == nullptr) return nullptr;
  }
  return AddTuple(computation, elements);
}

// The result is the second element of a start's tuple, after the operands and before any context.
Instruction* Start(const Instruction& start, std::string_view name) {
  Computation& computation = *start.parent();
  if (name == "all-reduce") return Remake(start, Op::kAllReduce, start.shape(), start.operands());
  const std::vector<Shape>& parts = start.shape().elements();
  if (parts.size() < 2) return nullptr;
  Instruction* result = nullptr;
  if (const std::optional<Op> op = OpNamed(name)) {
    result = Remake(start, *op, parts[1], start.operands());
  } else if (Computation* callee = start.callee(Attr::kCalls)) {
    const auto call =
        TryEmit(computation, Op::kCall, ValuesOf(start.operands()), {{Attr::kToApply, callee}});
    if (call.ok() && call->shape().EqualsIgnoringLayout(parts[1])) result = call->instruction();
  }
  const bool is_bare =
      start.operand_count() == 1 && parts[0].EqualsIgnoringLayout(start.operand(0)->shape());
  std::vector<Instruction*> elements = {
      is_bare ? start.operand(0) : AddTuple(computation, start.operands()), result};
  for (const Shape& context : std::span(parts).subspan(2))
    elements.push_back(Zeros(computation, context));
  return std::ranges::count(elements, nullptr) > 0 ? nullptr : AddTuple(computation, elements);
}

Instruction* Unwrap(const Instruction& opaque) {
  std::string_view name = opaque.op_name();
  if (absl::ConsumeSuffix(&name, "-start")) return Start(opaque, name);
  if (opaque.operand_count() != 1 || name == "send-done" || name == "recv-done") return nullptr;
  Instruction* operand = opaque.operand(0);
  if (name == "domain" || name == "all-reduce-done" || name.ends_with("-update")) return operand;
  const bool has_result = name.ends_with("-done") && operand->shape().elements().size() > 1;
  return has_result ? AddTupleElement(operand, 1) : nullptr;
}

}  // namespace

Instruction* RemoveAsync(const Instruction& opaque) {
  Instruction* value = Unwrap(opaque);
  return value != nullptr && value->shape().EqualsIgnoringLayout(opaque.shape()) ? value : nullptr;
}

}  // namespace hlokit::legalize
