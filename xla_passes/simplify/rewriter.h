#ifndef HLOKIT_XLA_PASSES_SIMPLIFY_REWRITER_H_
#define HLOKIT_XLA_PASSES_SIMPLIFY_REWRITER_H_

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "hlo/builder/builder.h"
#include "hlo/ir/computation.h"
#include "xla_passes/simplify/constants.h"

namespace hlokit {

// Applies the algebraic rules, and builds their right-hand sides. Whatever a rule builds is
// simplified in turn, to a fixed depth, so one sweep does what would otherwise take many.
//
// Rules speak of values and ignore layouts: what they build is row-major, and Sweep restores the
// layout for the users that can tell.
class Rewriter {
 public:
  explicit Rewriter(const Module& module) : folder_(module) {}

  // What should stand for `instruction`, or null. For Sweep.
  Instruction* Rewrite(Instruction& instruction);

  // For rules: the builder, with its results simplified. Each returns an instruction with the value
  // that its name says.
  Instruction* Emit(Op op, ElementType type, const Dims& dims,
                    std::span<Instruction* const> operands,
                    std::span<const Attribute> attributes = {});
  // The op and attributes of `model`, on other operands.
  Instruction* Like(const Instruction& model, const Dims& dims,
                    std::span<Instruction* const> operands);
  Instruction* Constant(Literal literal);
  Instruction* Integers(ElementType type, const Dims& dims, int64_t value);
  Instruction* Splat(Instruction* scalar, const Dims& dims);
  Instruction* Broadcast(Instruction* x, const Dims& dims, const Dims& mapping);
  Instruction* Reshape(Instruction* x, const Dims& dims);
  Instruction* Transpose(Instruction* x, const Dims& permutation);
  Instruction* Slice(Instruction* x, const std::vector<SliceDim>& slice);
  Instruction* Convert(Instruction* x, ElementType type);
  Instruction* Binary(Op op, Instruction* a, Instruction* b);
  Instruction* Compare(std::string_view direction, Instruction* a, Instruction* b);
  Instruction* Select(Instruction* predicate, Instruction* a, Instruction* b);
  // `combiner(a, b)`, element by element. Needs: IsOneOp(combiner).
  Instruction* Combine(const Computation& combiner, Instruction* a, Instruction* b);

 private:
  Instruction* ApplyRules(Instruction& instruction);
  Instruction* Simplified(Instruction* fresh);
  // The builder returns `operand` itself where there is nothing to build.
  Instruction* Simplified(build::Value built, Instruction* operand);

  ConstantFolder folder_;
  // What is being rewritten. New instructions take its place and metadata.
  const Instruction* origin_ = nullptr;
  int depth_ = 0;
};

// Whether a rule may look into `instruction` as an `op`.
bool Is(const Instruction* instruction, Op op);

// Whether a combiner of two scalars returns one of them, or one elementwise op of the two.
bool IsOneOp(const Computation& combiner);

// The rules, each for a plain instruction with a nonempty array result. Null where none applies.
Instruction* SimplifyElementwise(Rewriter& rewriter, Instruction& instruction);
Instruction* SimplifyReduce(Rewriter& rewriter, Instruction& reduce);
Instruction* SimplifyMovement(Rewriter& rewriter, Instruction& instruction);
Instruction* SimplifyGather(Rewriter& rewriter, Instruction& gather);
Instruction* SimplifyScatter(Rewriter& rewriter, Instruction& scatter);

}  // namespace hlokit

#endif  // HLOKIT_XLA_PASSES_SIMPLIFY_REWRITER_H_
