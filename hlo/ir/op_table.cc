#include "hlo/ir/op_table.h"

#include <cstddef>
#include <iterator>
#include <optional>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"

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
    {Op::kAbs, "abs", Exactly(1)},
    {Op::kAcos, "acos", Exactly(1), {}, {kResultAccuracy}},
    {Op::kAcosh, "acosh", Exactly(1), {}, {kResultAccuracy}},
    {Op::kAsin, "asin", Exactly(1), {}, {kResultAccuracy}},
    {Op::kAsinh, "asinh", Exactly(1), {}, {kResultAccuracy}},
    {Op::kAtanh, "atanh", Exactly(1), {}, {kResultAccuracy}},
    {Op::kCbrt, "cbrt", Exactly(1), {}, {kResultAccuracy}},
    {Op::kCeil, "ceil", Exactly(1)},
    {Op::kConvert, "convert", Exactly(1)},
    {Op::kCosh, "cosh", Exactly(1), {}, {kResultAccuracy}},
    {Op::kCosine, "cosine", Exactly(1), {}, {kResultAccuracy}},
    {Op::kCountLeadingZeros, "count-leading-zeros", Exactly(1)},
    {Op::kErf, "erf", Exactly(1), {}, {kResultAccuracy}},
    {Op::kExponential, "exponential", Exactly(1), {}, {kResultAccuracy}},
    {Op::kExponentialMinusOne, "exponential-minus-one", Exactly(1), {}, {kResultAccuracy}},
    {Op::kFloor, "floor", Exactly(1)},
    {Op::kImag, "imag", Exactly(1)},
    {Op::kIsFinite, "is-finite", Exactly(1)},
    {Op::kLog, "log", Exactly(1), {}, {kResultAccuracy}},
    {Op::kLogPlusOne, "log-plus-one", Exactly(1), {}, {kResultAccuracy}},
    {Op::kLogistic, "logistic", Exactly(1), {}, {kResultAccuracy}},
    {Op::kNegate, "negate", Exactly(1)},
    {Op::kNot, "not", Exactly(1)},
    {Op::kPopcnt, "popcnt", Exactly(1)},
    {Op::kReal, "real", Exactly(1)},
    {Op::kReducePrecision, "reduce-precision", Exactly(1), {kExponentBits, kMantissaBits}},
    {Op::kRoundNearestAfz, "round-nearest-afz", Exactly(1)},
    {Op::kRoundNearestEven, "round-nearest-even", Exactly(1)},
    {Op::kRsqrt, "rsqrt", Exactly(1), {}, {kResultAccuracy}},
    {Op::kSign, "sign", Exactly(1)},
    {Op::kSine, "sine", Exactly(1), {}, {kResultAccuracy}},
    {Op::kSinh, "sinh", Exactly(1), {}, {kResultAccuracy}},
    {Op::kSqrt, "sqrt", Exactly(1), {}, {kResultAccuracy}},
    {Op::kTan, "tan", Exactly(1), {}, {kResultAccuracy}},
    {Op::kTanh, "tanh", Exactly(1), {}, {kResultAccuracy}},
    {Op::kAdd, "add", Exactly(2)},
    {Op::kAnd, "and", Exactly(2)},
    {Op::kAtan2, "atan2", Exactly(2)},
    {Op::kCompare, "compare", Exactly(2), {kDirection}, {kType}},
    {Op::kComplex, "complex", Exactly(2)},
    {Op::kDivide, "divide", Exactly(2)},
    {Op::kMaximum, "maximum", Exactly(2)},
    {Op::kMinimum, "minimum", Exactly(2)},
    {Op::kMulhi, "mulhi", Exactly(2)},
    {Op::kMultiply, "multiply", Exactly(2)},
    {Op::kOr, "or", Exactly(2)},
    {Op::kPower, "power", Exactly(2)},
    {Op::kRemainder, "remainder", Exactly(2)},
    {Op::kShiftLeft, "shift-left", Exactly(2)},
    {Op::kShiftRightArithmetic, "shift-right-arithmetic", Exactly(2)},
    {Op::kShiftRightLogical, "shift-right-logical", Exactly(2)},
    {Op::kStochasticConvert, "stochastic-convert", Exactly(2)},
    {Op::kSubtract, "subtract", Exactly(2)},
    {Op::kXor, "xor", Exactly(2)},
    {Op::kClamp, "clamp", Exactly(3)},
    {Op::kSelect, "select", Exactly(3)},
    {Op::kConstant, "constant", Exactly(0)},
    {Op::kIota, "iota", Exactly(0), {kIotaDimension}},
    {Op::kParameter, "parameter", Exactly(0), {}, {kParameterReplication}},
    {Op::kBitcast, "bitcast", Exactly(1)},
    {Op::kBitcastConvert, "bitcast-convert", Exactly(1)},
    {Op::kBroadcast, "broadcast", Exactly(1), {}, {kDimensions}},
    {Op::kConcatenate, "concatenate", AtLeast(1), {kDimensions}},
    {Op::kCopy, "copy", Exactly(1)},
    {Op::kDynamicSlice, "dynamic-slice", AtLeast(1), {kDynamicSliceSizes}},
    {Op::kDynamicUpdateSlice, "dynamic-update-slice", AtLeast(2)},
    {Op::kGather, "gather", Exactly(2), {kOffsetDims, kCollapsedSliceDims, kStartIndexMap, kIndexVectorDim, kSliceSizes}, {kOperandBatchingDims, kStartIndicesBatchingDims, kIndicesAreSorted}},
    {Op::kPad, "pad", Exactly(2), {}, {kPadding}},
    {Op::kReshape, "reshape", Exactly(1), {}, {kInferredDimension}},
    {Op::kReverse, "reverse", Exactly(1), {kDimensions}},
    {Op::kSlice, "slice", Exactly(1), {kSlice}},
    {Op::kTranspose, "transpose", Exactly(1), {kDimensions}},
    {Op::kConvolution, "convolution", Exactly(2), {kDimLabels}, {kWindow, kFeatureGroupCount, kBatchGroupCount, kOperandPrecision, kAlgorithm}},
    {Op::kDot, "dot", Exactly(2), {}, {kLhsBatchDims, kLhsContractingDims, kRhsBatchDims, kRhsContractingDims, kOperandPrecision, kAlgorithm}},
    {Op::kReduce, "reduce", AtLeast(2), {kDimensions, kToApply}},
    {Op::kReduceWindow, "reduce-window", AtLeast(2), {kToApply}, {kWindow}},
    {Op::kScatter, "scatter", AtLeast(3), {kUpdateWindowDims, kInsertedWindowDims, kScatterDimsToOperandDims, kIndexVectorDim, kToApply}, {kInputBatchingDims, kScatterIndicesBatchingDims, kIndicesAreSorted, kUniqueIndices}},
    {Op::kSelectAndScatter, "select-and-scatter", Exactly(3), {kSelect, kScatter}, {kWindow}},
    {Op::kCholesky, "cholesky", Exactly(1), {}, {kLower}},
    {Op::kFft, "fft", Exactly(1), {kFftType, kFftLength}},
    {Op::kRng, "rng", Exactly(2), {kDistribution}, {}, Effects::kSome},
    {Op::kRngBitGenerator, "rng-bit-generator", Exactly(1), {kAlgorithm}},
    {Op::kRngGetAndUpdateState, "rng-get-and-update-state", Exactly(0), {kDelta}, {}, Effects::kSome},
    {Op::kSort, "sort", AtLeast(1), {kDimensions, kToApply}, {kIsStable}},
    {Op::kTopk, "topk", Exactly(1), {kK}, {kLargest, kIsStable}},
    {Op::kTriangularSolve, "triangular-solve", Exactly(2), {}, {kLeftSide, kLower, kUnitDiagonal, kTransposeA}},
    {Op::kAddDependency, "add-dependency", Exactly(2)},
    {Op::kAfterAll, "after-all", AtLeast(0)},
    {Op::kCall, "call", AtLeast(0), {kToApply}, {kIsComposite, kOutputToOperandAliasing}},
    {Op::kConditional, "conditional", AtLeast(2), {}, {kTrueComputation, kFalseComputation, kBranchComputations}},
    {Op::kCopyDone, "copy-done", Exactly(1), {}, {}, Effects::kSome},
    {Op::kCopyStart, "copy-start", Exactly(1), {}, {kCrossProgramPrefetchIndex}, Effects::kSome},
    {Op::kCustomCall, "custom-call", AtLeast(0), {kCustomCallTarget}, {kCustomCallHasSideEffect, kApiVersion, kToApply, kCalledComputations, kOutputToOperandAliasing, kOperandLayoutConstraints, kWindow, kDimLabels, kFeatureGroupCount, kBatchGroupCount, kOperandPrecision}},
    {Op::kFusion, "fusion", AtLeast(0), {kKind, kCalls}, {kOutputToOperandAliasing}},
    {Op::kGetTupleElement, "get-tuple-element", Exactly(1), {kIndex}},
    {Op::kMap, "map", AtLeast(1), {kToApply}, {kDimensions}},
    {Op::kOptBarrier, "opt-barrier", Exactly(1)},
    {Op::kTuple, "tuple", AtLeast(0)},
    {Op::kWhile, "while", Exactly(1), {kCondition, kBody}},
    {Op::kAllGather, "all-gather", AtLeast(1), {kDimensions}, kCollective, Effects::kSome},
    {Op::kAllReduce, "all-reduce", AtLeast(1), {kToApply}, kCollective, Effects::kSome},
    {Op::kAllToAll, "all-to-all", AtLeast(1), {}, kCollective|AttrSet{kDimensions}, Effects::kSome},
    {Op::kCollectiveBroadcast, "collective-broadcast", AtLeast(1), {}, kCollective, Effects::kSome},
    {Op::kCollectivePermute, "collective-permute", AtLeast(1), {kSourceTargetPairs}, {kChannelId}, Effects::kSome},
    {Op::kPartitionId, "partition-id", Exactly(0)},
    {Op::kReduceScatter, "reduce-scatter", AtLeast(1), {kDimensions, kToApply}, kCollective, Effects::kSome},
    {Op::kReplicaId, "replica-id", Exactly(0)},
    {Op::kUnknown, "<unknown>", AtLeast(0), {}, {kToApply, kCalls, kCalledComputations}, Effects::kSome},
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
