#include "hlo/eval/operation.h"

#include <cstddef>
#include <span>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "hlo/analysis/single_device.h"
#include "hlo/eval/batch_norm.h"
#include "hlo/eval/contraction.h"
#include "hlo/eval/data_movement.h"
#include "hlo/eval/elementwise.h"
#include "hlo/eval/fft.h"
#include "hlo/eval/gather_scatter.h"
#include "hlo/eval/linear_algebra.h"
#include "hlo/eval/random.h"
#include "hlo/eval/reduction.h"
#include "hlo/eval/rounding.h"
#include "hlo/eval/scan.h"
#include "hlo/eval/sort.h"
#include "hlo/ir/attribute.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/op_table.h"
#include "hlo/ir/shape.h"
#include "support/check.h"
#include "support/status_macros.h"

namespace hlokit::eval {
namespace {

using Literals = std::span<const Literal* const>;

Value Zeros(const Shape& shape) {
  Value value;
  for (const Shape* leaf : shape.leaves()) value.emplace_back(Literal(*leaf));
  return value;
}

Value Leading(Value leaves, const Shape& shape) {
  leaves.erase(leaves.begin() + shape.leaf_count(), leaves.end());
  return leaves;
}

Value Select(const Instruction& instruction, const Value& leaves) {
  const std::span<const Leaf> element = TupleElement<Leaf>(instruction, leaves);
  return Value(element.begin(), element.end());
}

// The destination, the source and a context that nothing reads.
Value CopyStart(const Instruction& instruction, const Value& source) {
  const Value context = Zeros(instruction.shape().elements().back());
  Value value;
  for (const Value* part : {&source, &source, &context}) {
    value.insert(value.end(), part->begin(), part->end());
  }
  return value;
}

Value ScatterInPlace(const Instruction& scatter, Value& leaves, Literals in, Context& context) {
  const size_t count = in.size() / 2;
  std::vector<Literal> targets;
  targets.reserve(count);
  for (size_t i = 0; i < count; ++i) targets.push_back(std::move(leaves[i]).Take());
  return Own(Scatter(scatter, std::move(targets), *in[count], in.last(count),
                     context.Prepare(*scatter.callee(Attr::kToApply))));
}

// `leaves` are those of all operands, and `in` points to them.
// NOLINTNEXTLINE(readability-function-size): one switch, so that the compiler finds a missing op.
Value Dispatch(const Instruction& instruction, Value& leaves, Literals in, Context& context) {
  const Shape& shape = instruction.shape();
  const auto callee = [&](Attr key) -> ScalarComputation& {
    return context.Prepare(*instruction.callee(key));
  };
  const bool sums_in_f32 = context.rounding().sums_in_f32();
  if (IsElementwise(instruction.op())) return Own(Elementwise(instruction, in));
  if (HasTrait(instruction.op(), Trait::kCollective)) {
    return ReceivesNothing(instruction) ? Zeros(shape) : std::move(leaves);
  }
  switch (instruction.op()) {
    case Op::kConstant:
      return Borrow(instruction.literals());
    case Op::kIota:
      return Own(Iota(instruction));

    case Op::kBitcast:
      return Own(Bitcast(instruction, *in[0]));
    case Op::kBitcastConvert:
      return Own(BitcastConvert(*in[0], shape));
    case Op::kBroadcast:
      return Own(Broadcast(instruction, *in[0]));
    case Op::kConcatenate:
      return Own(Concatenate(instruction, in));
    case Op::kDynamicSlice:
      return Own(DynamicSlice(instruction, *in[0], in.subspan(1)));
    case Op::kDynamicUpdateSlice:
      return Own(DynamicUpdateSlice(std::move(leaves[0]).Take(), *in[1], in.subspan(2)));
    case Op::kGather:
      return Own(Gather(instruction, *in[0], *in[1]));
    case Op::kPad:
      return Own(Pad(instruction, *in[0], *in[1]));
    case Op::kReshape:
      return Own(Reshape(*in[0], shape));
    case Op::kReverse:
      return Own(Reverse(instruction, *in[0]));
    case Op::kSlice:
      return Own(Slice(instruction, *in[0]));
    case Op::kTranspose:
      return Own(Transpose(*in[0], instruction.dims(Attr::kDimensions)));

    case Op::kConvolution:
      return Own(Convolution(instruction, *in[0], *in[1], sums_in_f32));
    case Op::kDot:
      return Own(Dot(instruction, *in[0], *in[1], sums_in_f32));
    case Op::kRaggedDot:
      return Own(RaggedDot(instruction, *in[0], *in[1], *in[2]));
    case Op::kScaledDot:
      return Own(ScaledDot(instruction, in));
    case Op::kMap:
      return Own(Map(instruction, in, callee(Attr::kToApply)));
    case Op::kReduce:
      return Own(Reduce(instruction, in, callee(Attr::kToApply), sums_in_f32));
    case Op::kReduceWindow:
      return Own(ReduceWindow(instruction, in, callee(Attr::kToApply), sums_in_f32));
    case Op::kScatter:
      return ScatterInPlace(instruction, leaves, in, context);
    case Op::kSelectAndScatter:
      return Own(SelectAndScatter(instruction, in, callee(Attr::kSelect), callee(Attr::kScatter)));

    case Op::kCholesky:
      return Own(Cholesky(instruction, *in[0]));
    case Op::kFft:
      return Own(Fft(instruction, *in[0]));
    case Op::kRng:
      return Own(Rng(instruction, *in[0], *in[1], context.NextDraw()));
    case Op::kRngBitGenerator:
      return Own(RngBitGenerator(instruction, *in[0]));
    case Op::kRngGetAndUpdateState:
      return Own(RngGetAndUpdateState(instruction, context.NextDraw()));
    case Op::kSort:
      return Own(Sort(instruction, in, callee(Attr::kToApply)));
    case Op::kTopk:
      return Own(TopK(shape, *in[0],
                      !instruction.Find(Attr::kLargest) || instruction.flag(Attr::kLargest)));
    case Op::kTriangularSolve:
      return Own(TriangularSolve(instruction, *in[0], *in[1]));

    case Op::kAddDependency:
    case Op::kCopy:
    case Op::kCopyDone:
    case Op::kOptBarrier:
    case Op::kParameter:
    case Op::kTuple:
      return Leading(std::move(leaves), shape);
    case Op::kCopyStart:
      return CopyStart(instruction, leaves);
    case Op::kGetTupleElement:
      return Select(instruction, leaves);
    case Op::kCustomCall:
      if (IsAllocation(instruction)) return Zeros(shape);
      return IsAnnotation(instruction) ? Leading(std::move(leaves), shape)
                                       : Own(TopK(shape, *in[0], /*largest=*/true));

    case Op::kAfterAll:
    case Op::kPartitionId:
    case Op::kReplicaId:
      return Zeros(shape);

    case Op::kBatchNormGrad:
    case Op::kBatchNormInference:
    case Op::kBatchNormTraining:
      return Own(BatchNorm(instruction, in));
    case Op::kGetDimensionSize: {
      Literal size(shape);
      size.SetInteger(0, in[0]->shape().dim(instruction.dims(Attr::kDimensions)[0]));
      return Own(std::move(size));
    }
    default:
      break;
  }
  FailCheck(absl::StrCat("cannot apply ", instruction.op_name()));
}

}  // namespace

bool IsControlFlow(Op op) {
  return op == Op::kCall || op == Op::kConditional || op == Op::kFusion || op == Op::kWhile;
}

absl::StatusOr<Value> Apply(const Instruction& instruction, std::vector<Value> operands,
                            Context& context) {
  Value leaves;
  for (Value& operand : operands) std::ranges::move(operand, std::back_inserter(leaves));
  context.rounding().PerturbOperands(instruction, leaves);
  absl::InlinedVector<const Literal*, 4> literals;
  for (const Leaf& leaf : leaves) literals.push_back(&*leaf);
  Value result;
  if (instruction.op() == Op::kScan) {
    HLOKIT_ASSIGN_OR_RETURN(std::vector<Literal> results, Scan(instruction, literals, context));
    result = Own(std::move(results));
  } else {
    result = Dispatch(instruction, leaves, literals, context);
    for (const Computation* callee : instruction.callees()) {
      HLOKIT_RETURN_IF_ERROR(context.Prepare(*callee).status());
    }
  }
  context.rounding().PerturbResults(instruction, result);
  return result;
}

}  // namespace hlokit::eval
