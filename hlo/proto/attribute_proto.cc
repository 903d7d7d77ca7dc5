#include "hlo/proto/attribute_proto.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_split.h"
#include "hlo/ir/op_table.h"
#include "hlo/proto/codecs.h"
#include "hlo/text/attribute_text.h"
#include "support/check.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

using Proto = pb::HloInstructionProto;

// Which field an attribute is.
struct Mapping {
  std::string_view attribute;
  std::string_view path;
  const Codec* codec = &codecs::kPlain;
  // The ops that it applies to; a trailing `-` makes a prefix. Empty: all.
  std::string_view ops;
  // The value that text leaves out. For the ops named above, it is written if no other is given.
  std::optional<std::string_view> implied;
  // Whether the ops named above spell it even if the field is unset.
  bool always = false;
  // A second field of the instruction that the codec covers.
  std::string_view companion;
};

using namespace codecs;  // NOLINT(google-build-using-namespace): the table names them all.

// In the order that XLA prints them. The first mapping that applies takes the field.
// clang-format off
constexpr Mapping kMappings[] = {
    {"kind", "fusion_kind", &kWord},
    {"index", "tuple_index"},
    {"channel_id", "channel_id"},
    {"replica_groups", "collective_device_list", &kDeviceList},
    {"replica_groups", "iota_collective_device_list", &kIotaGroups},
    {"replica_groups", "mesh_axes_replica_group_list", &kMeshGroups},
    {"replica_groups", "replica_groups", &kListedGroups},
    {"source_target_pairs", "source_target_pairs", &kSourceTargetPairs, "collective-permute collective-permute-start", {}, true},
    {"iota_dimension", "dimensions", &kOnlyElement, "iota"},
    {"inferred_dimension", "dimensions", &kOnlyElement, "reshape"},
    {"dimensions", "dimensions", &kPlain, "broadcast", {}, true},
    {"dimensions", "dimensions"},
    {"use_global_device_ids", "use_global_device_ids"},
    {"is_host_transfer", "is_host_transfer"},
    {"direction", "comparison_direction", &kWord},
    {"type", "comparison_type", &kWord},
    {"order", "comparison_order", &kWord},
    {"exponent_bits", "exponent_bits"},
    {"mantissa_bits", "mantissa_bits"},
    {"slice", "slice_dimensions", &kSlice},
    {"padding", "padding_config", &kPadding, "pad", ""},
    {"dynamic_slice_sizes", "dynamic_slice_sizes", &kPlain, "dynamic-slice"},
    {"offset_dims", "gather_dimension_numbers.offset_dims"},
    {"collapsed_slice_dims", "gather_dimension_numbers.collapsed_slice_dims"},
    {"start_index_map", "gather_dimension_numbers.start_index_map"},
    {"operand_batching_dims", "gather_dimension_numbers.operand_batching_dims"},
    {"start_indices_batching_dims", "gather_dimension_numbers.start_indices_batching_dims"},
    {"index_vector_dim", "gather_dimension_numbers.index_vector_dim", &kPlain, "gather"},
    {"slice_sizes", "gather_slice_sizes", &kPlain, "gather"},
    {"update_window_dims", "scatter_dimension_numbers.update_window_dims"},
    {"inserted_window_dims", "scatter_dimension_numbers.inserted_window_dims"},
    {"scatter_dims_to_operand_dims", "scatter_dimension_numbers.scatter_dims_to_operand_dims"},
    {"input_batching_dims", "scatter_dimension_numbers.input_batching_dims"},
    {"scatter_indices_batching_dims", "scatter_dimension_numbers.scatter_indices_batching_dims"},
    {"index_vector_dim", "scatter_dimension_numbers.index_vector_dim", &kPlain, "scatter"},
    {"indices_are_sorted", "indices_are_sorted"},
    {"unique_indices", "unique_indices"},
    {"lhs_batch_dims", "dot_dimension_numbers.lhs_batch_dimensions", &kPlain, "dot scaled-dot", "{}"},
    {"lhs_contracting_dims", "dot_dimension_numbers.lhs_contracting_dimensions", &kPlain, "dot scaled-dot", {}, true},
    {"rhs_batch_dims", "dot_dimension_numbers.rhs_batch_dimensions", &kPlain, "dot scaled-dot"},
    {"rhs_contracting_dims", "dot_dimension_numbers.rhs_contracting_dimensions", &kPlain, "dot scaled-dot", {}, true},
    {"lhs_batch_dims", "ragged_dot_dimension_numbers.dot_dimension_numbers.lhs_batch_dimensions"},
    {"lhs_contracting_dims", "ragged_dot_dimension_numbers.dot_dimension_numbers.lhs_contracting_dimensions"},
    {"rhs_batch_dims", "ragged_dot_dimension_numbers.dot_dimension_numbers.rhs_batch_dimensions"},
    {"rhs_contracting_dims", "ragged_dot_dimension_numbers.dot_dimension_numbers.rhs_contracting_dimensions"},
    {"lhs_ragged_dims", "ragged_dot_dimension_numbers.lhs_ragged_dimensions"},
    {"rhs_group_dims", "ragged_dot_dimension_numbers.rhs_group_dimensions"},
    {"window", "window", &kWindow, "convolution reduce-window select-and-scatter", "{}"},
    {"window", "window", &kWindow},
    {"dim_labels", "convolution_dimension_numbers", &kDimLabels},
    {"feature_group_count", "feature_group_count", &kPlain, "convolution custom-call", "1"},
    {"batch_group_count", "batch_group_count", &kPlain, "convolution custom-call", "1"},
    {"operand_precision", "precision_config.operand_precision", &kOperandPrecision, "", "{}"},
    {"algorithm", "rng_algorithm", &kLowerEnum, "rng-bit-generator"},
    {"algorithm", "precision_config.algorithm", &kLowerEnum},
    {"distribution", "distribution", &kLowerEnum},
    {"delta", "delta"},
    {"k", "k"},
    {"largest", "largest", &kPlain, "topk", {}, true},
    {"is_stable", "is_stable"},
    {"is_reverse", "is_reverse"},
    {"num_carries", "num_carries", &kPlain, "scan", {}, true},
    {"is_associative", "is_associative", &kLowerEnum},
    {"fft_type", "fft_type"},
    {"fft_length", "fft_length"},
    {"left_side", "triangular_solve_options.left_side"},
    {"lower", "cholesky_options.lower", &kPlain, "cholesky"},
    {"lower", "triangular_solve_options.lower"},
    {"unit_diagonal", "triangular_solve_options.unit_diagonal"},
    {"transpose_a", "triangular_solve_options.transpose_a"},
    {"epsilon", "epsilon", &kPlain, "batch-norm-", {}, true},
    {"feature_index", "feature_index", &kPlain, "batch-norm-", {}, true},
    {"infeed_config", "infeed_config"},
    {"outfeed_shape", "outfeed_shape", &kOutfeedShape},
    {"outfeed_config", "outfeed_config"},
    {"domain", "domain_entry_sharding", &kDomain, "", {}, false, "domain_exit_sharding"},
    {"cross_program_prefetch_index", "cross_program_prefetch_index"},
    {"async_execution_thread", "async_execution_thread", &kPlain, "async-start", "\"main\""},
    {"is_composite", "is_composite"},
    {"padding_type", "padding_type"},
    {"custom_call_target", "custom_call_target"},
    {"operand_layout_constraints", "constrain_layout", &kOperandLayouts, "custom-call", {}, false, "operand_shapes_with_layout"},
    {"constrain_layout", "constrain_layout"},
    {"custom_call_has_side_effect", "custom_call_has_side_effect"},
    {"literal", "literal", &kLiteral, "custom-call"},
    {"output_to_operand_aliasing", "output_operand_aliasing", &kAliasing},
    {"schedule", "custom_call_schedule"},
    {"api_version", "custom_call_api_version", &kPlain, "custom-call", "API_VERSION_ORIGINAL", true},
    {"result_accuracy", "result_accuracy", &kResultAccuracy, "", "{mode=default}"},
    {"parameter_replication", "parameter_replication", &kParameterReplication},
    {"sharding", "sharding", &kSharding},
    {"frontend_attributes", "frontend_attributes", &kFrontendAttributes, "", "{}"},
    {"statistics", "statistics_viz", &kStatistics, "", "{}"},
    {"metadata", "metadata", &kMetadata, "", "{}"},
    {"backend_config", "backend_config", &kJsonOrString},
};
// clang-format on

// A mapping, with its names looked up.
struct Route {
  const Mapping* mapping;
  std::optional<Attr> attr;
  std::vector<const Field*> path;
  std::vector<std::string_view> ops;

  const Field& field() const { return *path.back(); }

  bool AppliesTo(std::string_view op) const {
    return ops.empty() || std::ranges::any_of(ops, [op](std::string_view name) {
             return name.ends_with('-') ? op.starts_with(name) : op == name;
           });
  }

  bool IsSetIn(const Proto& proto) const {
    const Message* owner = &proto;
    for (const Field* step : path) {
      const google::protobuf::Reflection& reflection = *owner->GetReflection();
      if (step->is_repeated() ? reflection.FieldSize(*owner, step) == 0
                              : !reflection.HasField(*owner, step)) {
        return false;
      }
      if (step != path.back()) owner = &reflection.GetMessage(*owner, step);
    }
    return true;
  }

  Message& OwnerIn(Proto& proto) const {
    Message* owner = &proto;
    for (const Field* step : std::span(path).first(path.size() - 1)) {
      owner = owner->GetReflection()->MutableMessage(owner, step);
    }
    return *owner;
  }

  void ClearIn(Proto& proto) const {
    Message& owner = OwnerIn(proto);
    owner.GetReflection()->ClearField(&owner, &field());
    if (mapping->companion.empty()) return;
    Proto::GetReflection()->ClearField(&proto,
                                       Proto::descriptor()->FindFieldByName(mapping->companion));
  }
};

Route Resolve(const Mapping& mapping) {
  Route route = {.mapping = &mapping,
                 .attr = AttrNamed(mapping.attribute),
                 .ops = absl::StrSplit(mapping.ops, ' ', absl::SkipEmpty())};
  const google::protobuf::Descriptor* owner = Proto::descriptor();
  for (const std::string_view name : absl::StrSplit(mapping.path, '.')) {
    route.path.push_back(owner->FindFieldByName(name));
    HLOKIT_CHECK(route.path.back() != nullptr, mapping.path);
    owner = route.path.back()->message_type();
  }
  return route;
}

std::span<const Route> Routes() {
  static const absl::NoDestructor kRoutes([] {
    std::vector<Route> routes;
    for (const Mapping& mapping : kMappings) routes.push_back(Resolve(mapping));
    return routes;
  }());
  return *kRoutes;
}

// Protos always say how to compare; text does so only where the operands' type does not.
bool IsImplied(const Route& route, std::string_view text) {
  return text == route.mapping->implied ||
         (route.attr == Attr::kType && (text == "FLOAT" || text == "SIGNED" || text == "UNSIGNED"));
}

absl::Status AddAttribute(const Route& route, std::string text, Instruction& instruction) {
  const bool is_modelled = route.attr && InfoOf(instruction.op()).Allows(*route.attr);
  if (is_modelled) {
    Lexer lexer(text);
    if (AttrValue value; ReadAttrValue(lexer, InfoOf(*route.attr).kind, value) && lexer.AtEnd()) {
      instruction.Set(*route.attr, std::move(value));
      return absl::OkStatus();
    }
  }
  // A library's convolution may have dimensions without labels.
  const bool may_be_verbatim =
      !is_modelled || (instruction.op() == Op::kCustomCall && route.attr == Attr::kDimLabels);
  if (!may_be_verbatim || !IsOneValue(text)) {
    return Invalid("invalid ", route.mapping->attribute, "=", text);
  }
  instruction.AddVerbatimAttribute({.name = std::string(route.mapping->attribute),
                                    .text = std::move(text),
                                    .position = static_cast<int>(instruction.attributes().size())});
  return absl::OkStatus();
}

absl::Status WriteAttribute(std::string_view name, std::string_view text, Proto& proto) {
  for (const Route& route : Routes()) {
    if (route.mapping->attribute != name || !route.AppliesTo(proto.opcode())) continue;
    Lexer lexer(text);
    if (route.mapping->codec->read(lexer, route.OwnerIn(proto), route.field()) && lexer.AtEnd()) {
      return absl::OkStatus();
    }
    route.ClearIn(proto);
  }
  return Unimplemented(name, "=", text, " cannot be written as a proto");
}

}  // namespace

absl::Status TakeAttributes(Proto& proto, Instruction& instruction) {
  const AttrSet required = InfoOf(instruction.op()).required;
  for (const Route& route : Routes()) {
    if (!route.AppliesTo(instruction.op_name())) continue;
    if (route.attr && instruction.Find(*route.attr) != nullptr) continue;
    const bool needed = route.mapping->always || (route.attr && required.contains(*route.attr));
    if (!needed && !route.IsSetIn(proto)) continue;
    Spelling text = route.mapping->codec->print(route.OwnerIn(proto), route.field());
    if (!text) continue;
    route.ClearIn(proto);
    if (!IsImplied(route, *text)) {
      HLOKIT_RETURN_IF_ERROR(AddAttribute(route, *std::move(text), instruction));
    }
  }
  return absl::OkStatus();
}

absl::Status WriteAttributes(const Instruction& instruction, Proto& proto) {
  for (const Route& route : Routes()) {
    if (!route.mapping->implied || route.ops.empty() || !route.AppliesTo(proto.opcode())) continue;
    HLOKIT_RETURN_IF_ERROR(
        WriteAttribute(route.mapping->attribute, *route.mapping->implied, proto));
  }
  if (instruction.op() == Op::kTriangularSolve) {
    HLOKIT_RETURN_IF_ERROR(WriteAttribute("transpose_a", "NO_TRANSPOSE", proto));
  }
  for (const auto& [key, value] : instruction.attributes()) {
    const AttrKind kind = InfoOf(key).kind;
    if (kind == AttrKind::kComputation || kind == AttrKind::kComputations ||
        kind == AttrKind::kInstructions) {
      continue;
    }
    std::string text;
    AppendAttrValue(text, kind, value);
    HLOKIT_RETURN_IF_ERROR(WriteAttribute(AttrName(key), text, proto));
  }
  for (const VerbatimAttribute& attribute : instruction.verbatim_attributes()) {
    HLOKIT_RETURN_IF_ERROR(WriteAttribute(attribute.name, attribute.text, proto));
  }
  return absl::OkStatus();
}

}  // namespace hlokit
