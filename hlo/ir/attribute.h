#ifndef HLOKIT_HLO_IR_ATTRIBUTE_H_
#define HLOKIT_HLO_IR_ATTRIBUTE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "hlo/ir/shape.h"

namespace hlokit {

class Computation;
class Instruction;

// The attributes that we model. Each is the CamelCase of its name in HLO text, and is grouped
// under the AttrValue alternative that it holds.
enum class Attr : uint8_t {
  // int64_t
  kIndex,
  kIotaDimension,
  kIndexVectorDim,
  kExponentBits,
  kMantissaBits,
  kFeatureGroupCount,
  kBatchGroupCount,
  kK,
  kDelta,
  kFeatureIndex,
  kChannelId,
  kInferredDimension,
  kCrossProgramPrefetchIndex,
  kNumCarries,
  // bool
  kIndicesAreSorted,
  kUniqueIndices,
  kIsStable,
  kLargest,
  kLower,
  kLeftSide,
  kUnitDiagonal,
  kCustomCallHasSideEffect,
  kIsComposite,
  kConstrainLayout,
  kUseGlobalDeviceIds,
  kIsReverse,
  kIsAssociative,
  // Dims
  kDimensions,
  kDynamicSliceSizes,
  kOffsetDims,
  kCollapsedSliceDims,
  kStartIndexMap,
  kSliceSizes,
  kOperandBatchingDims,
  kStartIndicesBatchingDims,
  kUpdateWindowDims,
  kInsertedWindowDims,
  kScatterDimsToOperandDims,
  kInputBatchingDims,
  kScatterIndicesBatchingDims,
  kLhsBatchDims,
  kLhsContractingDims,
  kRhsBatchDims,
  kRhsContractingDims,
  kFftLength,
  kLhsRaggedDims,
  kRhsGroupDims,
  // std::string: one word, such as `kLoop`, `GT` or `TOTALORDER`, or a string without its quotes.
  kKind,
  kDirection,
  kType,
  kOrder,
  kTransposeA,
  kFftType,
  kDistribution,
  kAlgorithm,
  kApiVersion,
  kCustomCallTarget,
  kEpsilon,
  // std::string: verbatim text that says nothing about the values computed.
  kMetadata,
  kSharding,
  kFrontendAttributes,
  kBackendConfig,
  kOperandPrecision,
  kResultAccuracy,
  kStatistics,
  kOrigin,
  kParameterReplication,
  // std::string: verbatim text on buffers and devices.
  kOutputToOperandAliasing,
  kOperandLayoutConstraints,
  kReplicaGroups,
  kSourceTargetPairs,
  // Computation*
  kToApply,
  kCalls,
  kCondition,
  kBody,
  kSelect,
  kScatter,
  kTrueComputation,
  kFalseComputation,
  // std::vector<Computation*>
  kBranchComputations,
  kCalledComputations,
  // std::vector<Instruction*>
  kControlPredecessors,
  // Structures of their own.
  kSlice,
  kPadding,
  kWindow,
  kDimLabels,
};

struct SliceDim {
  int64_t start = 0;
  int64_t limit = 0;
  int64_t stride = 1;
  bool operator==(const SliceDim&) const = default;
};

struct PadDim {
  int64_t low = 0;
  int64_t high = 0;
  int64_t interior = 0;
  bool operator==(const PadDim&) const = default;
};

struct WindowDim {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t pad_low = 0;
  int64_t pad_high = 0;
  int64_t base_dilation = 1;    // lhs_dilate
  int64_t window_dilation = 1;  // rhs_dilate
  bool reversed = false;        // rhs_reversal
  bool operator==(const WindowDim&) const = default;
};

// A convolution's `dim_labels=b01f_01io->b01f`, as dimension numbers.
struct ConvolutionDims {
  int64_t input_batch = 0;
  int64_t input_feature = 0;
  Dims input_spatial;
  int64_t kernel_input_feature = 0;
  int64_t kernel_output_feature = 0;
  Dims kernel_spatial;
  int64_t output_batch = 0;
  int64_t output_feature = 0;
  Dims output_spatial;
  bool operator==(const ConvolutionDims&) const = default;
};

using AttrValue =
    std::variant<int64_t, bool, Dims, std::string, Computation*, std::vector<Computation*>,
                 std::vector<Instruction*>, std::vector<SliceDim>, std::vector<PadDim>,
                 std::vector<WindowDim>, ConvolutionDims>;

struct Attribute {
  Attr key;
  AttrValue value;
  bool operator==(const Attribute&) const = default;
};

// `name=text` that we do not model, kept to be printed back.
struct VerbatimAttribute {
  std::string name;
  std::string text;
  // What words in the text name. These stay alive, and are ordered before the attribute's owner.
  std::vector<Computation*> computations;
  std::vector<Instruction*> instructions;
  // How many modelled attributes are printed before it.
  int position = 0;
  bool operator==(const VerbatimAttribute&) const = default;
};

std::string_view AttrName(Attr attr);
std::optional<Attr> AttrNamed(std::string_view name);

}  // namespace hlokit

#endif  // HLOKIT_HLO_IR_ATTRIBUTE_H_
