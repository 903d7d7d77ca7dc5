#ifndef HLOKIT_HLO_IR_SHAPE_RULES_H_
#define HLOKIT_HLO_IR_SHAPE_RULES_H_

#include "absl/status/statusor.h"
#include "hlo/ir/shape.h"

namespace hlokit {

class Instruction;

// The shape rules that the op table names. See ShapeRule there.
using Rule = absl::StatusOr<Shape>(const Instruction&);

// elementwise_rules.cc. The first group is named after the element types that it takes.
Rule InferArithmetic, InferFloat, InferInexact, InferInteger, InferLogical, InferNumeric;
Rule InferClamp, InferCompare, InferComplex, InferComponent, InferConvert, InferIsFinite,
    InferReducePrecision, InferSelect, InferStochasticConvert;

// movement_rules.cc
Rule InferBitcast, InferBitcastConvert, InferBroadcast, InferConcatenate, InferIota, InferPad,
    InferReshape, InferReverse, InferSlice, InferTranspose;

// indexed_rules.cc
Rule InferDynamicSlice, InferDynamicUpdateSlice, InferGather, InferScatter;

// contraction_rules.cc
Rule InferConvolution, InferDot, InferRaggedDot, InferScaledDot, InferReduce, InferReduceWindow,
    InferSelectAndScatter;

// algorithm_rules.cc
Rule InferBatchNorm, InferCholesky, InferFft, InferGetDimensionSize, InferRng, InferRngBitGenerator,
    InferScan, InferSort, InferTopk, InferTriangularSolve;

// structure_rules.cc
Rule InferAddDependency, InferAfterAll, InferCall, InferConditional, InferConstant, InferCopyDone,
    InferCopyStart, InferDeclared, InferFusion, InferGetTupleElement, InferIdentity, InferMap,
    InferTuple, InferWhile;

// collective_rules.cc
Rule InferAllGather, InferAllReduce, InferDeviceId, InferExchange, InferReduceScatter;

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_SHAPE_RULES_H_
