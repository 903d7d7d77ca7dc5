#ifndef HLOKIT_HLO_IR_OP_H_
#define HLOKIT_HLO_IR_OP_H_

#include <cstdint>
#include <optional>
#include <string_view>

namespace hlokit {

// Each is the CamelCase of its name in HLO text.
enum class Op : uint8_t {
  // Elementwise, one operand.
  kAbs,
  kAcos,
  kAcosh,
  kAsin,
  kAsinh,
  kAtanh,
  kCbrt,
  kCeil,
  kConvert,
  kCosh,
  kCosine,
  kCountLeadingZeros,
  kErf,
  kExp2,
  kExponential,
  kExponentialMinusOne,
  kFloor,
  kImag,
  kIsFinite,
  kLog,
  kLog2,
  kLogPlusOne,
  kLogistic,
  kNegate,
  kNot,
  kPopcnt,
  kReal,
  kReducePrecision,
  kRoundNearestAfz,
  kRoundNearestEven,
  kRsqrt,
  kSign,
  kSine,
  kSinh,
  kSqrt,
  kTan,
  kTanh,
  // Elementwise, two operands.
  kAdd,
  kAnd,
  kAtan2,
  kCompare,
  kComplex,
  kDivide,
  kMaximum,
  kMinimum,
  kMulhi,
  kMultiply,
  kOr,
  kPower,
  kRemainder,
  kShiftLeft,
  kShiftRightArithmetic,
  kShiftRightLogical,
  kStochasticConvert,
  kSubtract,
  kXor,
  // Elementwise, three operands. A clamp's bounds and a select's predicate may be scalars.
  kClamp,
  kFma,
  kSelect,
  // Sources.
  kConstant,
  kIota,
  kParameter,
  // Data movement.
  kBitcast,
  kBitcastConvert,
  kBroadcast,
  kConcatenate,
  kCopy,
  kDynamicSlice,
  kDynamicUpdateSlice,
  kGather,
  kPad,
  kReshape,
  kReverse,
  kSlice,
  kTranspose,
  // Many elements into one.
  kConvolution,
  kDot,
  kReduce,
  kReduceWindow,
  kScatter,
  kSelectAndScatter,
  // Whole-array algorithms.
  kCholesky,
  kFft,
  kRaggedDot,
  kRng,
  kRngBitGenerator,
  kRngGetAndUpdateState,
  kScaledDot,
  kScan,
  kSort,
  kTopk,
  kTriangularSolve,
  // Structure and control.
  kAddDependency,
  kAfterAll,
  kCall,
  kConditional,
  kCopyDone,
  kCopyStart,
  kCustomCall,
  kFusion,
  kGetTupleElement,
  kMap,
  kOptBarrier,
  kTuple,
  kWhile,
  // Several devices.
  kAllGather,
  kAllReduce,
  kAllToAll,
  kCollectiveBroadcast,
  kCollectivePermute,
  kPartitionId,
  kReduceScatter,
  kReplicaId,
  // Ops that compute from statistics or from the shape of their operand.
  kBatchNormGrad,
  kBatchNormInference,
  kBatchNormTraining,
  kGetDimensionSize,

  // An op that we do not model: Instruction::op_name() spells it.
  kUnknown,
};

std::string_view OpName(Op op);
std::optional<Op> OpNamed(std::string_view name);

// Whether `op` is in one of the three elementwise groups above.
bool IsElementwise(Op op);

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_OP_H_
