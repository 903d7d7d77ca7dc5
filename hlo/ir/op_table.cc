#include "hlo/ir/op_table.h"

#include <cstddef>
#include <iterator>
#include <optional>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"
#include "hlo/ir/shape_rules.h"

namespace hlokit {
namespace {

using enum Attr;
using enum Trait;

constexpr Arity Exactly(int count) { return {count, count}; }
constexpr Arity AtLeast(int count) { return {count, Arity::kUnlimited}; }

constexpr AttrSet kOnEveryOp = {kMetadata,   kSharding, kFrontendAttributes, kBackendConfig,
                                kStatistics, kOrigin,   kControlPredecessors};
constexpr AttrSet kOnProduct = {kLhsBatchDims, kLhsContractingDims, kRhsBatchDims,
                                kRhsContractingDims, kOperandPrecision};
constexpr AttrSet kOnCollective = {kChannelId, kReplicaGroups, kConstrainLayout,
                                   kUseGlobalDeviceIds};

// The traits that groups of ops have in common.
constexpr Trait kNoTraits = {};
constexpr Trait kIndexed = kInKernel | kIgnoresLayouts;
constexpr Trait kMath = kElementwise | kIndexed | kInCombiner | kLight;
constexpr Trait kCheapMath = kMath | kCheap;
constexpr Trait kMove = kStaticMove | kIndexed | kInCombiner;
constexpr Trait kProduct = kFold | kContraction | kIndexed;
// Flattening a fusion resolves these, or leaves them as its inputs.
constexpr Trait kWiring = kInKernel | kInCombiner;

// clang-format off
constexpr OpInfo kOps[] = {
    {Op::kAbs, "abs", kCheapMath, Exactly(1), InferComponent},
    {Op::kAcos, "acos", kMath, Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kAcosh, "acosh", kMath, Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kAsin, "asin", kMath, Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kAsinh, "asinh", kMath, Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kAtanh, "atanh", kMath, Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kCbrt, "cbrt", kMath, Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kCeil, "ceil", kMath, Exactly(1), InferFloat},
    {Op::kConvert, "convert", kCheapMath, Exactly(1), InferConvert},
    {Op::kCosh, "cosh", kMath, Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kCosine, "cosine", kMath, Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kCountLeadingZeros, "count-leading-zeros", kMath, Exactly(1), InferInteger},
    {Op::kErf, "erf", kMath, Exactly(1), InferFloat, {}, {kResultAccuracy}},
    {Op::kExp2, "exp2", kMath, Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kExponential, "exponential", kMath, Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kExponentialMinusOne, "exponential-minus-one", kMath, Exactly(1), InferInexact, {},
     {kResultAccuracy}},
    {Op::kFloor, "floor", kMath, Exactly(1), InferFloat},
    {Op::kImag, "imag", kMath, Exactly(1), InferComponent},
    {Op::kIsFinite, "is-finite", kMath, Exactly(1), InferIsFinite},
    {Op::kLog, "log", kMath, Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kLog2, "log2", kMath, Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kLogPlusOne, "log-plus-one", kMath, Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kLogistic, "logistic", kMath, Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kNegate, "negate", kCheapMath, Exactly(1), InferNumeric},
    {Op::kNot, "not", kCheapMath, Exactly(1), InferLogical},
    {Op::kPopcnt, "popcnt", kMath, Exactly(1), InferInteger},
    {Op::kReal, "real", kMath, Exactly(1), InferComponent},
    {Op::kReducePrecision, "reduce-precision", kMath, Exactly(1), InferReducePrecision,
     {kExponentBits, kMantissaBits}},
    {Op::kRoundNearestAfz, "round-nearest-afz", kMath, Exactly(1), InferFloat},
    {Op::kRoundNearestEven, "round-nearest-even", kMath, Exactly(1), InferFloat},
    {Op::kRsqrt, "rsqrt", kMath, Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kSign, "sign", kMath, Exactly(1), InferNumeric},
    {Op::kSine, "sine", kMath, Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kSinh, "sinh", kMath, Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kSqrt, "sqrt", kMath, Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kTan, "tan", kMath, Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kTanh, "tanh", kMath, Exactly(1), InferInexact, {}, {kResultAccuracy}},
    {Op::kAdd, "add", kCheapMath, Exactly(2), InferArithmetic},
    {Op::kAnd, "and", kCheapMath, Exactly(2), InferLogical},
    {Op::kAtan2, "atan2", kMath, Exactly(2), InferInexact},
    {Op::kCompare, "compare", kCheapMath, Exactly(2), InferCompare, {kDirection}, {kType, kOrder}},
    {Op::kComplex, "complex", kMath, Exactly(2), InferComplex},
    {Op::kDivide, "divide", kCheapMath, Exactly(2), InferArithmetic},
    {Op::kMaximum, "maximum", kCheapMath, Exactly(2), InferArithmetic},
    {Op::kMinimum, "minimum", kCheapMath, Exactly(2), InferArithmetic},
    {Op::kMulhi, "mulhi", kMath, Exactly(2), InferInteger},
    {Op::kMultiply, "multiply", kCheapMath, Exactly(2), InferArithmetic},
    {Op::kOr, "or", kCheapMath, Exactly(2), InferLogical},
    {Op::kPower, "power", kMath, Exactly(2), InferArithmetic},
    {Op::kRemainder, "remainder", kMath, Exactly(2), InferArithmetic},
    {Op::kShiftLeft, "shift-left", kMath, Exactly(2), InferInteger},
    {Op::kShiftRightArithmetic, "shift-right-arithmetic", kMath, Exactly(2), InferInteger},
    {Op::kShiftRightLogical, "shift-right-logical", kMath, Exactly(2), InferInteger},
    {Op::kStochasticConvert, "stochastic-convert", kMath, Exactly(2), InferStochasticConvert},
    {Op::kSubtract, "subtract", kCheapMath, Exactly(2), InferArithmetic},
    {Op::kXor, "xor", kCheapMath, Exactly(2), InferLogical},
    {Op::kClamp, "clamp", kCheapMath, Exactly(3), InferClamp},
    {Op::kFma, "fma", kCheapMath, Exactly(3), InferFloat},
    {Op::kSelect, "select", kCheapMath, Exactly(3), InferSelect},
    {Op::kConstant, "constant", kWiring, Exactly(0), InferConstant},
    {Op::kIota, "iota", kInKernel, Exactly(0), InferIota, {kIotaDimension}},
    {Op::kParameter, "parameter", kWiring, Exactly(0), InferDeclared, {}, {kParameterReplication}},
    {Op::kBitcast, "bitcast", kStaticMove|kInKernel|kInCombiner, Exactly(1), InferBitcast},
    {Op::kBitcastConvert, "bitcast-convert", kIndexed|kInCombiner|kLight|kCheap, Exactly(1),
     InferBitcastConvert},
    {Op::kBroadcast, "broadcast", kMove, Exactly(1), InferBroadcast, {}, {kDimensions}},
    {Op::kConcatenate, "concatenate", kIndexed|kLight, AtLeast(1), InferConcatenate, {kDimensions}},
    {Op::kCopy, "copy", kMove|kLight, Exactly(1), InferIdentity},
    {Op::kDynamicSlice, "dynamic-slice", kIndexed|kLight|kCheap, AtLeast(1), InferDynamicSlice,
     {kDynamicSliceSizes}},
    {Op::kDynamicUpdateSlice, "dynamic-update-slice", kIndexed, AtLeast(2),
     InferDynamicUpdateSlice},
    {Op::kGather, "gather", kIndexed, Exactly(2), InferGather, {kOffsetDims, kCollapsedSliceDims,
     kStartIndexMap, kIndexVectorDim, kSliceSizes}, {kOperandBatchingDims,
     kStartIndicesBatchingDims, kIndicesAreSorted}},
    {Op::kPad, "pad", kIndexed|kLight|kCheap, Exactly(2), InferPad, {}, {kPadding}},
    {Op::kReshape, "reshape", kMove, Exactly(1), InferReshape, {}, {kInferredDimension}},
    {Op::kReverse, "reverse", kMove|kLight, Exactly(1), InferReverse, {kDimensions}},
    {Op::kSlice, "slice", kMove|kLight, Exactly(1), InferSlice, {kSlice}},
    {Op::kTranspose, "transpose", kMove, Exactly(1), InferTranspose, {kDimensions}},
    {Op::kConvolution, "convolution", kProduct, Exactly(2), InferConvolution, {kDimLabels},
     {kWindow, kFeatureGroupCount, kBatchGroupCount, kOperandPrecision, kAlgorithm}},
    {Op::kDot, "dot", kProduct, Exactly(2), InferDot, {}, kOnProduct|AttrSet{kAlgorithm}},
    {Op::kReduce, "reduce", kFold|kIndexed|kLight, AtLeast(2), InferReduce, {kDimensions,
     kToApply}},
    {Op::kReduceWindow, "reduce-window", kFold|kIndexed, AtLeast(2), InferReduceWindow, {kToApply},
     {kWindow}},
    {Op::kScatter, "scatter", kIndexed, AtLeast(3), InferScatter, {kUpdateWindowDims,
     kInsertedWindowDims, kScatterDimsToOperandDims, kIndexVectorDim, kToApply},
     {kInputBatchingDims, kScatterIndicesBatchingDims, kIndicesAreSorted, kUniqueIndices}},
    {Op::kSelectAndScatter, "select-and-scatter", kNoTraits, Exactly(3), InferSelectAndScatter,
     {kSelect, kScatter}, {kWindow}},
    {Op::kCholesky, "cholesky", kNoTraits, Exactly(1), InferCholesky, {}, {kLower}},
    {Op::kFft, "fft", kNoTraits, Exactly(1), InferFft, {kFftType, kFftLength}},
    {Op::kRaggedDot, "ragged-dot", kNoTraits, Exactly(3), InferRaggedDot, {kLhsRaggedDims},
     kOnProduct|AttrSet{kRhsGroupDims}},
    {Op::kRng, "rng", kNoTraits, Exactly(2), InferRng, {kDistribution}, {}, Effects::kSome},
    {Op::kRngBitGenerator, "rng-bit-generator", kNoTraits, Exactly(1), InferRngBitGenerator,
     {kAlgorithm}},
    {Op::kRngGetAndUpdateState, "rng-get-and-update-state", kNoTraits, Exactly(0), InferDeclared,
     {kDelta}, {}, Effects::kSome},
    {Op::kScaledDot, "scaled-dot", kNoTraits, Exactly(4), InferScaledDot, {}, kOnProduct},
    {Op::kScan, "scan", kNoTraits, AtLeast(0), InferScan, {kDimensions, kNumCarries, kToApply},
     {kIsReverse, kIsAssociative}},
    {Op::kSort, "sort", kInKernel, AtLeast(1), InferSort, {kDimensions, kToApply}, {kIsStable}},
    {Op::kTopk, "topk", kNoTraits, Exactly(1), InferTopk, {kK}, {kLargest, kIsStable}},
    {Op::kTriangularSolve, "triangular-solve", kNoTraits, Exactly(2), InferTriangularSolve, {},
     {kLeftSide, kLower, kUnitDiagonal, kTransposeA}},
    {Op::kAddDependency, "add-dependency", kNoTraits, Exactly(2), InferAddDependency},
    {Op::kAfterAll, "after-all", kNoTraits, AtLeast(0), InferAfterAll},
    {Op::kCall, "call", kWiring, AtLeast(0), InferCall, {kToApply}, {kIsComposite,
     kOutputToOperandAliasing}},
    {Op::kConditional, "conditional", kNoTraits, AtLeast(2), InferConditional, {},
     {kTrueComputation, kFalseComputation, kBranchComputations}},
    {Op::kCopyDone, "copy-done", kNoTraits, Exactly(1), InferCopyDone, {}, {}, Effects::kSome},
    {Op::kCopyStart, "copy-start", kNoTraits, Exactly(1), InferCopyStart, {},
     {kCrossProgramPrefetchIndex}, Effects::kSome},
    {Op::kCustomCall, "custom-call", kNoTraits, AtLeast(0), InferDeclared, {kCustomCallTarget},
     {kCustomCallHasSideEffect, kApiVersion, kToApply, kCalledComputations,
     kOutputToOperandAliasing, kOperandLayoutConstraints, kWindow, kDimLabels, kFeatureGroupCount,
     kBatchGroupCount, kOperandPrecision}},
    {Op::kFusion, "fusion", kWiring, AtLeast(0), InferFusion, {kKind, kCalls},
     {kOutputToOperandAliasing}},
    {Op::kGetTupleElement, "get-tuple-element", kWiring, Exactly(1), InferGetTupleElement,
     {kIndex}},
    {Op::kMap, "map", kWiring, AtLeast(1), InferMap, {kToApply}, {kDimensions}},
    {Op::kOptBarrier, "opt-barrier", kWiring, Exactly(1), InferIdentity},
    {Op::kTuple, "tuple", kWiring, AtLeast(0), InferTuple},
    {Op::kWhile, "while", kNoTraits, Exactly(1), InferWhile, {kCondition, kBody}},
    {Op::kAllGather, "all-gather", kCollective, AtLeast(1), InferAllGather, {kDimensions},
     kOnCollective, Effects::kSome},
    {Op::kAllReduce, "all-reduce", kCollective, AtLeast(1), InferAllReduce, {kToApply},
     kOnCollective, Effects::kSome},
    {Op::kAllToAll, "all-to-all", kCollective, AtLeast(1), InferExchange, {},
     kOnCollective|AttrSet{kDimensions}, Effects::kSome},
    {Op::kCollectiveBroadcast, "collective-broadcast", kCollective, AtLeast(1), InferExchange, {},
     kOnCollective, Effects::kSome},
    {Op::kCollectivePermute, "collective-permute", kCollective, AtLeast(1), InferExchange,
     {kSourceTargetPairs}, {kChannelId}, Effects::kSome},
    {Op::kPartitionId, "partition-id", kNoTraits, Exactly(0), InferDeviceId},
    {Op::kReduceScatter, "reduce-scatter", kCollective, AtLeast(1), InferReduceScatter,
     {kDimensions, kToApply}, kOnCollective, Effects::kSome},
    {Op::kReplicaId, "replica-id", kNoTraits, Exactly(0), InferDeviceId},
    {Op::kBatchNormGrad, "batch-norm-grad", kNoTraits, Exactly(5), InferBatchNorm, {kEpsilon,
     kFeatureIndex}},
    {Op::kBatchNormInference, "batch-norm-inference", kNoTraits, Exactly(5), InferBatchNorm,
     {kEpsilon, kFeatureIndex}},
    {Op::kBatchNormTraining, "batch-norm-training", kNoTraits, Exactly(3), InferBatchNorm,
     {kEpsilon, kFeatureIndex}},
    {Op::kGetDimensionSize, "get-dimension-size", kNoTraits, Exactly(1), InferGetDimensionSize,
     {kDimensions}},

    {Op::kUnknown, "<unknown>", kNoTraits, AtLeast(0), InferDeclared, {}, {kToApply, kCalls,
     kCalledComputations}, Effects::kSome},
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

bool HasTrait(Op op, Trait trait) { return (InfoOf(op).traits | trait) == InfoOf(op).traits; }

bool IsElementwise(Op op) { return HasTrait(op, kElementwise); }

}  // namespace hlokit
