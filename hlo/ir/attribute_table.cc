#include "hlo/ir/attribute_table.h"

#include <cstddef>
#include <iterator>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"

namespace hlokit {
namespace {

constexpr AttrInfo kAttrs[] = {
    {Attr::kIndex, "index", AttrKind::kInteger},
    {Attr::kIotaDimension, "iota_dimension", AttrKind::kInteger},
    {Attr::kIndexVectorDim, "index_vector_dim", AttrKind::kInteger},
    {Attr::kExponentBits, "exponent_bits", AttrKind::kInteger},
    {Attr::kMantissaBits, "mantissa_bits", AttrKind::kInteger},
    {Attr::kFeatureGroupCount, "feature_group_count", AttrKind::kInteger},
    {Attr::kBatchGroupCount, "batch_group_count", AttrKind::kInteger},
    {Attr::kK, "k", AttrKind::kInteger},
    {Attr::kDelta, "delta", AttrKind::kInteger},
    {Attr::kFeatureIndex, "feature_index", AttrKind::kInteger},
    {Attr::kChannelId, "channel_id", AttrKind::kInteger},
    {Attr::kInferredDimension, "inferred_dimension", AttrKind::kInteger},
    {Attr::kCrossProgramPrefetchIndex, "cross_program_prefetch_index", AttrKind::kInteger},
    {Attr::kNumCarries, "num_carries", AttrKind::kInteger},
    {Attr::kIndicesAreSorted, "indices_are_sorted", AttrKind::kBool},
    {Attr::kUniqueIndices, "unique_indices", AttrKind::kBool},
    {Attr::kIsStable, "is_stable", AttrKind::kBool},
    {Attr::kLargest, "largest", AttrKind::kBool},
    {Attr::kLower, "lower", AttrKind::kBool},
    {Attr::kLeftSide, "left_side", AttrKind::kBool},
    {Attr::kUnitDiagonal, "unit_diagonal", AttrKind::kBool},
    {Attr::kCustomCallHasSideEffect, "custom_call_has_side_effect", AttrKind::kBool},
    {Attr::kIsComposite, "is_composite", AttrKind::kBool},
    {Attr::kConstrainLayout, "constrain_layout", AttrKind::kBool},
    {Attr::kUseGlobalDeviceIds, "use_global_device_ids", AttrKind::kBool},
    {Attr::kIsReverse, "is_reverse", AttrKind::kBool},
    {Attr::kIsAssociative, "is_associative", AttrKind::kBool},
    {Attr::kDimensions, "dimensions", AttrKind::kDims},
    {Attr::kDynamicSliceSizes, "dynamic_slice_sizes", AttrKind::kDims},
    {Attr::kOffsetDims, "offset_dims", AttrKind::kDims},
    {Attr::kCollapsedSliceDims, "collapsed_slice_dims", AttrKind::kDims},
    {Attr::kStartIndexMap, "start_index_map", AttrKind::kDims},
    {Attr::kSliceSizes, "slice_sizes", AttrKind::kDims},
    {Attr::kOperandBatchingDims, "operand_batching_dims", AttrKind::kDims},
    {Attr::kStartIndicesBatchingDims, "start_indices_batching_dims", AttrKind::kDims},
    {Attr::kUpdateWindowDims, "update_window_dims", AttrKind::kDims},
    {Attr::kInsertedWindowDims, "inserted_window_dims", AttrKind::kDims},
    {Attr::kScatterDimsToOperandDims, "scatter_dims_to_operand_dims", AttrKind::kDims},
    {Attr::kInputBatchingDims, "input_batching_dims", AttrKind::kDims},
    {Attr::kScatterIndicesBatchingDims, "scatter_indices_batching_dims", AttrKind::kDims},
    {Attr::kLhsBatchDims, "lhs_batch_dims", AttrKind::kDims},
    {Attr::kLhsContractingDims, "lhs_contracting_dims", AttrKind::kDims},
    {Attr::kRhsBatchDims, "rhs_batch_dims", AttrKind::kDims},
    {Attr::kRhsContractingDims, "rhs_contracting_dims", AttrKind::kDims},
    {Attr::kFftLength, "fft_length", AttrKind::kDims},
    {Attr::kLhsRaggedDims, "lhs_ragged_dims", AttrKind::kDims},
    {Attr::kRhsGroupDims, "rhs_group_dims", AttrKind::kDims},
    {Attr::kKind, "kind", AttrKind::kWord},
    {Attr::kDirection, "direction", AttrKind::kWord},
    {Attr::kType, "type", AttrKind::kWord},
    {Attr::kOrder, "order", AttrKind::kWord},
    {Attr::kTransposeA, "transpose_a", AttrKind::kWord},
    {Attr::kFftType, "fft_type", AttrKind::kWord},
    {Attr::kDistribution, "distribution", AttrKind::kWord},
    {Attr::kAlgorithm, "algorithm", AttrKind::kWord},
    {Attr::kApiVersion, "api_version", AttrKind::kWord},
    {Attr::kCustomCallTarget, "custom_call_target", AttrKind::kString},
    {Attr::kEpsilon, "epsilon", AttrKind::kText},
    {Attr::kMetadata, "metadata", AttrKind::kText},
    {Attr::kSharding, "sharding", AttrKind::kText},
    {Attr::kFrontendAttributes, "frontend_attributes", AttrKind::kText},
    {Attr::kBackendConfig, "backend_config", AttrKind::kText},
    {Attr::kOperandPrecision, "operand_precision", AttrKind::kText},
    {Attr::kResultAccuracy, "result_accuracy", AttrKind::kText},
    {Attr::kStatistics, "statistics", AttrKind::kText},
    {Attr::kOrigin, "origin", AttrKind::kText},
    {Attr::kParameterReplication, "parameter_replication", AttrKind::kText},
    {Attr::kOutputToOperandAliasing, "output_to_operand_aliasing", AttrKind::kText},
    {Attr::kOperandLayoutConstraints, "operand_layout_constraints", AttrKind::kText},
    {Attr::kReplicaGroups, "replica_groups", AttrKind::kText},
    {Attr::kSourceTargetPairs, "source_target_pairs", AttrKind::kText},
    {Attr::kToApply, "to_apply", AttrKind::kComputation},
    {Attr::kCalls, "calls", AttrKind::kComputation},
    {Attr::kCondition, "condition", AttrKind::kComputation},
    {Attr::kBody, "body", AttrKind::kComputation},
    {Attr::kSelect, "select", AttrKind::kComputation},
    {Attr::kScatter, "scatter", AttrKind::kComputation},
    {Attr::kTrueComputation, "true_computation", AttrKind::kComputation},
    {Attr::kFalseComputation, "false_computation", AttrKind::kComputation},
    {Attr::kBranchComputations, "branch_computations", AttrKind::kComputations},
    {Attr::kCalledComputations, "called_computations", AttrKind::kComputations},
    {Attr::kControlPredecessors, "control-predecessors", AttrKind::kInstructions},
    {Attr::kSlice, "slice", AttrKind::kSlice},
    {Attr::kPadding, "padding", AttrKind::kPadding},
    {Attr::kWindow, "window", AttrKind::kWindow},
    {Attr::kDimLabels, "dim_labels", AttrKind::kDimLabels},
};

constexpr bool IsIndexedByAttr() {
  for (size_t i = 0; i < std::size(kAttrs); ++i) {
    if (static_cast<size_t>(kAttrs[i].attr) != i) return false;
  }
  return std::size(kAttrs) == static_cast<size_t>(Attr::kDimLabels) + 1;
}
static_assert(IsIndexedByAttr());
static_assert(std::size(kAttrs) <= 8 * sizeof(AttrSet));

}  // namespace

std::span<const AttrInfo> AttrTable() { return kAttrs; }

const AttrInfo& InfoOf(Attr attr) { return kAttrs[static_cast<size_t>(attr)]; }

std::string_view AttrName(Attr attr) { return InfoOf(attr).name; }

std::optional<Attr> AttrNamed(std::string_view name) {
  static const absl::NoDestructor kByName([] {
    absl::flat_hash_map<std::string_view, Attr> by_name;
    for (const AttrInfo& info : kAttrs) by_name.emplace(info.name, info.attr);
    return by_name;
  }());
  const auto found = kByName->find(name);
  if (found == kByName->end()) return std::nullopt;
  return found->second;
}

bool HoldsKind(const AttrValue& value, AttrKind kind) {
  switch (kind) {
    case AttrKind::kInteger:
      return std::holds_alternative<int64_t>(value);
    case AttrKind::kBool:
      return std::holds_alternative<bool>(value);
    case AttrKind::kDims:
      return std::holds_alternative<Dims>(value);
    case AttrKind::kWord:
    case AttrKind::kString:
    case AttrKind::kText:
      return std::holds_alternative<std::string>(value);
    case AttrKind::kComputation:
      return std::holds_alternative<Computation*>(value);
    case AttrKind::kComputations:
      return std::holds_alternative<std::vector<Computation*>>(value);
    case AttrKind::kInstructions:
      return std::holds_alternative<std::vector<Instruction*>>(value);
    case AttrKind::kSlice:
      return std::holds_alternative<std::vector<SliceDim>>(value);
    case AttrKind::kPadding:
      return std::holds_alternative<std::vector<PadDim>>(value);
    case AttrKind::kWindow:
      return std::holds_alternative<std::vector<WindowDim>>(value);
    case AttrKind::kDimLabels:
      return std::holds_alternative<ConvolutionDims>(value);
  }
  return false;
}

}  // namespace hlokit
