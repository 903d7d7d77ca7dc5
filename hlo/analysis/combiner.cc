#include "hlo/analysis/combiner.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace hlokit {
namespace {

bool IsIdempotent(Op op, ElementType type) {
  return op == Op::kMaximum || op == Op::kMinimum || op == Op::kAnd || op == Op::kOr ||
         (type == ElementType::kPred && op != Op::kXor);
}

// Whether each result is its own accumulator or value, as in an argmax. Then f(x, x) is x.
bool OnlySelects(const Computation& combiner) {
  constexpr int kComputed = -1;
  const int count = ResultCount(combiner);
  std::vector<int> source(combiner.size(), kComputed);
  for (const Instruction* instruction : combiner.instructions()) {
    const Op op = instruction->op();
    if (op == Op::kParameter) {
      source[instruction->index()] = instruction->parameter_number() % count;
    } else if (op == Op::kSelect || op == Op::kMaximum || op == Op::kMinimum) {
      const auto choices = instruction->operands().last(2);
      if (source[choices[0]->index()] == source[choices[1]->index()]) {
        source[instruction->index()] = source[choices[0]->index()];
      }
    }
  }
  for (int i = 0; i < count; ++i) {
    if (source[combiner.root()->operand(i)->index()] != i) return false;
  }
  return true;
}

// The least or greatest value, for the types that have an infinity or need none.
std::optional<Literal> Extreme(ElementType type, bool greatest) {
  Literal literal(Shape::Scalar(type));
  if (IsComplex(type)) return std::nullopt;
  if (IsFloat(type)) {
    literal.SetFloat(0, greatest ? INFINITY : -INFINITY);
    return std::isinf(literal.GetFloat(0)) ? std::optional(literal) : std::nullopt;
  }
  const uint64_t least = IsSignedInteger(type) ? uint64_t{1} << (BitWidth(type) - 1) : 0;
  literal.SetInteger(0, static_cast<int64_t>(greatest ? ~least : least));
  return literal;
}

}  // namespace

Computation* AddSumCombiner(Module& flat, ElementType type) {
  Computation* combiner = flat.AddComputation("sum");
  const Shape scalar = Shape::Scalar(type);
  Instruction* sum = combiner->Add(
      Op::kAdd, scalar, {combiner->AddParameter(scalar), combiner->AddParameter(scalar)});
  combiner->set_root(combiner->Add(Op::kTuple, Shape::Tuple({scalar}), {sum}));
  return combiner;
}

int ResultCount(const Computation& combiner) { return combiner.root()->operand_count(); }

std::optional<Op> SimpleOp(const Computation& combiner, int i) {
  constexpr Op kSimpleOps[] = {Op::kAdd, Op::kMultiply, Op::kMaximum, Op::kMinimum,
                               Op::kAnd, Op::kOr,       Op::kXor};
  const Instruction& result = *combiner.root()->operand(i);
  Instruction* const own[] = {combiner.parameters()[i],
                              combiner.parameters()[ResultCount(combiner) + i]};
  const bool simple = std::ranges::count(kSimpleOps, result.op()) > 0 &&
                      std::ranges::is_permutation(result.operands(), own);
  return simple ? std::optional(result.op()) : std::nullopt;
}

bool Overwrites(const Computation& combiner, int i) {
  return combiner.root()->operand(i) == combiner.parameters()[ResultCount(combiner) + i];
}

std::optional<Literal> IdentityOf(Op op, ElementType type) {
  if (op == Op::kMaximum || op == Op::kMinimum) return Extreme(type, op == Op::kMinimum);
  if (type == ElementType::kF8E8M0FNU && op == Op::kAdd) return std::nullopt;
  const int value = op == Op::kMultiply ? 1 : op == Op::kAnd ? -1 : 0;
  Literal literal(Shape::Scalar(type));
  if (IsComplex(type)) {
    literal.SetComplex(0, value);
  } else if (IsFloat(type)) {
    literal.SetFloat(0, value);
  } else {
    literal.SetInteger(0, value);
  }
  return literal;
}

bool HasNeutralInits(const Instruction& reduce) {
  const Computation& combiner = *reduce.callee(Attr::kToApply);
  if (OnlySelects(combiner)) return true;
  const int count = ResultCount(combiner);
  for (int i = 0; i < count; ++i) {
    const std::optional<Op> op = SimpleOp(combiner, i);
    if (!op) return false;
    const Instruction& init = *reduce.operand(count + i);
    if (IsIdempotent(*op, init.shape().type())) continue;
    const std::optional<Literal> identity = IdentityOf(*op, init.shape().type());
    if (init.op() != Op::kConstant || !identity ||
        !std::ranges::equal(init.literal().bytes(), identity->bytes())) {
      return false;
    }
  }
  return true;
}

}  // namespace hlokit
