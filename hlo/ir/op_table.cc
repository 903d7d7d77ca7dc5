#include "hlo/ir/op_table.h"

#include <cstddef>
#include <iterator>
#include <optional>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"
#include "hlo/ir/rules/rules.h"

namespace hlokit {
namespace {

using enum Attr;

constexpr Arity Exactly(int count) { return {count, count}; }
constexpr Arity AtLeast(int count) { return {count, Arity::kUnlimited}; }

constexpr AttrSet kOnEveryOp = {kMetadata,   kSharding, kFrontendAttributes, kBackendConfig,
                                kStatistics, kOrigin,   kControlPredecessors};
constexpr AttrSet kCollective = {kChannelId, kReplicaGroups, kConstrainLayout, kUseGlobalDeviceIds};

// clang-format off
constexpr OpInfo kOps[] = {
    {Op::kAbs, "abs", Exactly(1), InferComponent},
    {Op::kAcos, "acos", Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kAcosh, "acosh", Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kAsin, "asin", Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kAsinh, "asinh", Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kAtanh, "atanh", Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kCbrt, "cbrt", Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kCeil, "ceil", Exactly(1), InferFloat},
    {Op::kConvert, "convert", Exactly(1), InferConvert},
    {Op::kCosh, "cosh", Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kCosine, "cosine", Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kCountLeadingZeros, "count-leading-zeros", Exactly(1), InferInteger},
    {Op::kErf, "erf", Exactly(1), InferFloat, {}, {kResultAccuracy}},
    {Op::kExponential, "exponential", Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kExponentialMinusOne, "exponential-minus-one", Exactly(1), InferInexact, {},
     {kResultAccuracy}},
    {Op::kFloor, "floor", Exactly(1), InferFloat},
    {Op::kImag, "imag", Exactly(1), InferComponent},
    {Op::kIsFinite, "is-finite", Exactly(1), InferIsFinite},
    {Op::kLog, "log", Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kLogPlusOne, "log-plus-one", Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kLogistic, "logistic", Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kNegate, "negate", Exactly(1), InferNumeric},
    {Op::kNot, "not", Exactly(1), InferLogical},
    {Op::kPopcnt, "popcnt", Exactly(1), InferInteger},
    {Op::kReal, "real", Exactly(1), InferComponent},
    {Op::kReducePrecision, "reduce-precision", Exactly(1), InferReducePrecision,
     {kExponentBits, kMantissaBits}},
    {Op::kRoundNearestAfz, "round-nearest-afz", Exactly(1), InferFloat},
    {Op::kRoundNearestEven, "round-nearest-even", Exactly(1), InferFloat},
    {Op::kRsqrt, "rsqrt", Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kSign, "sign", Exactly(1), InferNumeric},
    {Op::kSine, "sine", Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kSinh, "sinh", Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kSqrt, "sqrt", Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kTan, "tan", Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kTanh, "tanh", Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kAdd, "add", Exactly(2), InferArithmetic},
    {Op::kAnd, "and", Exactly(2), InferLogical},
    {Op::kAtan2, "atan2", Exactly(2), InferInexact},
    {Op::kCompare, "compare", Exactly(2), InferCompare, {kDirection}, {kType}},
    {Op::kComplex, "complex", Exactly(2), InferComplex},
    {Op::kDivide, "divide", Exactly(2), InferArithmetic},
    {Op::kMaximum, "maximum", Exactly(2), InferArithmetic},
    {Op::kMinimum, "minimum", Exactly(2), InferArithmetic},
    {Op::kMulhi, "mulhi", Exactly(2), InferInteger},
    {Op::kMultiply, "multiply", Exactly(2), InferArithmetic},
    {Op::kOr, "or", Exactly(2), InferLogical},
    {Op::kPower, "power", Exactly(2), InferArithmetic},
    {Op::kRemainder, "remainder", Exactly(2), InferArithmetic},
    {Op::kShiftLeft, "shift-left", Exactly(2), InferInteger},
    {Op::kShiftRightArithmetic, "shift-right-arithmetic", Exactly(2), InferInteger},
    {Op::kShiftRightLogical, "shift-right-logical", Exactly(2), InferInteger},
    {Op::kStochasticConvert, "stochastic-convert", Exactly(2), InferStochasticConvert},
    {Op::kSubtract, "subtract", Exactly(2), InferArithmetic},
    {Op::kXor, "xor", Exactly(2), InferLogical},
    {Op::kClamp, "clamp", Exactly(3), InferClamp},
    {Op::kSelect, "select", Exactly(3), InferSelect},
    {Op::kConstant, "constant", Exactly(0), InferConstant},
    {Op::kIota, "iota", Exactly(0), InferIota, {kIotaDimension}},
    {Op::kParameter, "parameter", Exactly(0), InferDeclared, {}, {kParameterReplication}},
    {Op::kBitcast, "bitcast", Exactly(1), InferBitcast},
    {Op::kBitcastConvert, "bitcast-convert", Exactly(1), InferBitcastConvert},
    {Op::kBroadcast, "broadcast", Exactly(1), InferBroadcast, {}, {kDimensions}},
    {Op::kConcatenate, "concatenate", AtLeast(1), InferConcatenate, {kDimensions}},
    {Op::kCopy, "copy", Exactly(1), InferIdentity},
    {Op::kDynamicSlice, "dynamic-slice", AtLeast(1), InferDynamicSlice, {kDynamicSliceSizes}},
    {Op::kDynamicUpdateSlice, "dynamic-update-slice", AtLeast(2), InferDynamicUpdateSlice},
    {Op::kGather, "gather", Exactly(2), InferGather,
     {kOffsetDims, kCollapsedSliceDims, kStartIndexMap, kIndexVectorDim, kSliceSizes},
     {kOperandBatchingDims, kStartIndicesBatchingDims, kIndicesAreSorted}},
    {Op::kPad, "pad", Exactly(2), InferPad, {}, {kPadding}},
    {Op::kReshape, "reshape", Exactly(1), InferReshape, {}, {kInferredDimension}},
    {Op::kReverse, "reverse", Exactly(1), InferReverse, {kDimensions}},
    {Op::kSlice, "slice", Exactly(1), InferSlice, {kSlice}},
    {Op::kTranspose, "transpose", Exactly(1), InferTranspose, {kDimensions}},
    {Op::kConvolution, "convolution", Exactly(2), InferConvolution, {kDimLabels},
     {kWindow, kFeatureGroupCount, kBatchGroupCount, kOperandPrecision, kAlgorithm}},
    {Op::kDot, "dot", Exactly(2), InferDot, {},
     {kLhsBatchDims, kLhsContractingDims, kRhsBatchDims, kRhsContractingDims, kOperandPrecision,
      kAlgorithm}},
    {Op::kReduce, "reduce", AtLeast(2), InferReduce, {kDimensions, kToApply}},
    {Op::kReduceWindow, "reduce-window", AtLeast(2), InferReduceWindow, {kToApply}, {kWindow}},
    {Op::kScatter, "scatter", AtLeast(3), InferScatter,
     {kUpdateWindowDims, kInsertedWindowDims, kScatterDimsToOperandDims, kIndexVectorDim,
      kToApply}, {kInputBatchingDims, kScatterIndicesBatchingDims, kIndicesAreSorted,
      kUniqueIndices}},
    {Op::kSelectAndScatter, "select-and-scatter", Exactly(3), InferSelectAndScatter,
     {kSelect, kScatter}, {kWindow}},
    {Op::kCholesky, "cholesky", Exactly(1), InferCholesky, {}, {kLower}},
    {Op::kFft, "fft", Exactly(1), InferFft, {kFftType, kFftLength}},
    {Op::kRng, "rng", Exactly(2), InferRng, {kDistribution}, {}, Effects::kSome},
    {Op::kRngBitGenerator, "rng-bit-generator", Exactly(1), InferRngBitGenerator, {kAlgorithm}},
    {Op::kRngGetAndUpdateState, "rng-get-and-update-state", Exactly(0), InferDeclared, {kDelta},
     {}, Effects::kSome},
    {Op::kSort, "sort", AtLeast(1), InferSort, {kDimensions, kToApply}, {kIsStable}},
    {Op::kTopk, "topk", Exactly(1), InferTopk, {kK}, {kLargest, kIsStable}},
    {Op::kTriangularSolve, "triangular-solve", Exactly(2), InferTriangularSolve, {},
     {kLeftSide, kLower, kUnitDiagonal, kTransposeA}},
    {Op::kAddDependency, "add-dependency", Exactly(2), InferAddDependency},
    {Op::kAfterAll, "after-all", AtLeast(0), InferAfterAll},
    {Op::kCall, "call", AtLeast(0), InferCall, {kToApply},
     {kIsComposite, kOutputToOperandAliasing}},
    {Op::kConditional, "conditional", AtLeast(2), InferConditional, {},
     {kTrueComputation, kFalseComputation, kBranchComputations}},
    {Op::kCopyDone, "copy-done", Exactly(1), InferCopyDone, {}, {}, Effects::kSome},
    {Op::kCopyStart, "copy-start", Exactly(1), InferCopyStart, {}, {kCrossProgramPrefetchIndex},
     Effects::kSome},
    {Op::kCustomCall, "custom-call", AtLeast(0), InferDeclared, {kCustomCallTarget},
     {kCustomCallHasSideEffect, kApiVersion, kToApply, kCalledComputations,
      kOutputToOperandAliasing, kOperandLayoutConstraints, kWindow, kDimLabels,
      kFeatureGroupCount, kBatchGroupCount, kOperandPrecision}},
    {Op::kFusion, "fusion", AtLeast(0), InferFusion, {kKind, kCalls}, {kOutputToOperandAliasing}},
    {Op::kGetTupleElement, "get-tuple-element", Exactly(1), InferGetTupleElement, {kIndex}},
    {Op::kMap, "map", AtLeast(1), InferMap, {kToApply}, {kDimensions}},
    {Op::kOptBarrier, "opt-barrier", Exactly(1), InferIdentity},
    {Op::kTuple, "tuple", AtLeast(0), InferTuple},
    {Op::kWhile, "while", Exactly(1), InferWhile, {kCondition, kBody}},
    {Op::kAllGather, "all-gather", AtLeast(1), InferAllGather, {kDimensions},
     kCollective, Effects::kSome},
    {Op::kAllReduce, "all-reduce", AtLeast(1), InferAllReduce, {kToApply},
     kCollective, Effects::kSome},
    {Op::kAllToAll, "all-to-all", AtLeast(1), InferExchange, {}, kCollective|AttrSet{kDimensions},
     Effects::kSome},
    {Op::kCollectiveBroadcast, "collective-broadcast", AtLeast(1), InferExchange, {},
     kCollective, Effects::kSome},
    {Op::kCollectivePermute, "collective-permute", AtLeast(1), InferExchange,
     {kSourceTargetPairs}, {kChannelId}, Effects::kSome},
    {Op::kPartitionId, "partition-id", Exactly(0), InferDeviceId},
    {Op::kReduceScatter, "reduce-scatter", AtLeast(1), InferReduceScatter,
     {kDimensions, kToApply}, kCollective, Effects::kSome},
    {Op::kReplicaId, "replica-id", Exactly(0), InferDeviceId},
    {Op::kUnknown, "<unknown>", AtLeast(0), InferDeclared, {},
     {kToApply, kCalls, kCalledComputations}, Effects::kSome},
};
// clang-format on

constexpr bool IsIndexedByOp() {
  for (size_t i = 0; i < std::size(kOps); ++i) {
    if (static_cast<size_t>(kOps[i].op) != i) return false;
  }
  return std::size(kOps) == static_cast<size_t>(Op::kUnknown) + 1;
}
static_assert(IsIndexedByOp());

}  // namespace

bool OpInfo::Allows(Attr attr) const { return (kOnEveryOp | required | optional).contains(attr); }

std::span<const OpInfo> OpTable() { return kOps; }

const OpInfo& InfoOf(Op op) { return kOps[static_cast<size_t>(op)]; }

std::string_view OpName(Op op) { return InfoOf(op).name; }

std::optional<Op> OpNamed(std::string_view name) {
  static const absl::NoDestructor kByName([] {
    absl::flat_hash_map<std::string_view, Op> by_name;
    for (const OpInfo& info : kOps) {
      if (info.op != Op::kUnknown) by_name.emplace(info.name, info.op);
    }
    return by_name;
  }());
  const auto found = kByName->find(name);
  if (found == kByName->end()) return std::nullopt;
  return found->second;
}

bool IsElementwise(Op op) { return op <= Op::kSelect; }

}  // namespace hlokit
