#include "hlo/proto/codecs.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "google/protobuf/reflection.h"
#include "hlo/proto/device_text.h"
#include "hlo/proto/hlo.pb.h"
#include "hlo/proto/shape_proto.h"
#include "hlo/text/attribute_text.h"
#include "hlo/text/literal_text.h"
#include "hlo/text/shape_text.h"

namespace hlokit::codecs {
namespace {

using google::protobuf::DownCastMessage;
using Proto = pb::HloInstructionProto;

// A codec from functions of the message that has the field.
template <typename Owner, auto kPrint, auto kRead>
constexpr Codec kOfOwner = {
    [](const Message& owner, const Field&) -> Spelling {
      return kPrint(DownCastMessage<Owner>(owner));
    },
    [](Lexer& lexer, Message& owner, const Field&) {
      return kRead(lexer, DownCastMessage<Owner>(owner));
    },
};

// A codec from functions of the field's own message.
template <typename Value, auto kPrint, auto kRead>
constexpr Codec kOfValue = {
    [](const Message& owner, const Field& field) -> Spelling {
      return kPrint(DownCastMessage<Value>(owner.GetReflection()->GetMessage(owner, &field)));
    },
    [](Lexer& lexer, Message& owner, const Field& field) {
      return kRead(lexer,
                   DownCastMessage<Value>(*owner.GetReflection()->MutableMessage(&owner, &field)));
    },
};

std::string Printed(AttrKind kind, const AttrValue& value) {
  std::string text;
  AppendAttrValue(text, kind, value);
  return text;
}

Dims ToDims(const google::protobuf::RepeatedField<int64_t>& values) {
  return Dims(values.begin(), values.end());
}

Spelling PrintWord(const Message& owner, const Field& field) {
  return owner.GetReflection()->GetString(owner, &field);
}

bool ReadWord(Lexer& lexer, Message& owner, const Field& field) {
  owner.GetReflection()->SetString(&owner, &field, std::string(lexer.Word()));
  return true;
}

std::string Lowered(std::string_view name) {
  return absl::AsciiStrToLower(absl::StripPrefix(absl::StripPrefix(name, "ALG_"), "TRI_STATE_"));
}

Spelling PrintLowerEnum(const Message& owner, const Field& field) {
  const Spelling name = PrintField(owner, field);
  return name ? Spelling(Lowered(*name)) : std::nullopt;
}

bool ReadLowerEnum(Lexer& lexer, Message& owner, const Field& field) {
  const std::string_view word = lexer.Word();
  for (int i = 0; i < field.enum_type()->value_count(); ++i) {
    if (Lowered(field.enum_type()->value(i)->name()) != word) continue;
    owner.GetReflection()->SetEnum(&owner, &field, field.enum_type()->value(i));
    return true;
  }
  return false;
}

Spelling PrintOnlyElement(const Message& owner, const Field& field) {
  const auto values = owner.GetReflection()->GetRepeatedFieldRef<int64_t>(owner, &field);
  return values.size() == 1 ? Spelling(absl::StrCat(values.Get(0))) : std::nullopt;
}

bool ReadOnlyElement(Lexer& lexer, Message& owner, const Field& field) {
  return ReadInteger(
      lexer, [&](int64_t value) { owner.GetReflection()->AddInt64(&owner, &field, value); });
}

Spelling PrintJsonField(const Message& owner, const Field& field) {
  return PrintJsonOrString(owner.GetReflection()->GetString(owner, &field));
}

bool ReadJsonField(Lexer& lexer, Message& owner, const Field& field) {
  std::string value;
  if (!ReadJsonOrString(lexer, value)) return false;
  owner.GetReflection()->SetString(&owner, &field, std::move(value));
  return true;
}

// `{{0}: (1, {}), {1}: (2, {0})}`
Spelling PrintAliasing(const Proto& proto) {
  return PrintList(proto.output_operand_aliasing(), ", ",
                   [](const pb::OutputOperandAliasing& alias) {
                     return absl::StrCat(PrintIntegers("{", alias.output_shape_index(), "}: ("),
                                         alias.operand_index(),
                                         PrintIntegers(", {", alias.operand_shape_index(), "})"));
                   });
}

bool ReadAliasing(Lexer& lexer, Proto& proto) {
  return ReadList(lexer, [&] {
    pb::OutputOperandAliasing& alias = *proto.add_output_operand_aliasing();
    return ReadIntegers(lexer, "{", alias.mutable_output_shape_index(), "}") && lexer.Try(':') &&
           lexer.Try('(') &&
           ReadInteger(lexer, [&](int64_t index) { alias.set_operand_index(index); }) &&
           lexer.Try(',') && ReadIntegers(lexer, "{", alias.mutable_operand_shape_index(), "}") &&
           lexer.Try(')');
  });
}

Spelling PrintDeviceList(const pb::CollectiveDeviceListProto& list) {
  return list.has_iota_replica_group_list() ? PrintIotaGroups(list.iota_replica_group_list())
                                            : PrintListedGroups(list.replica_groups());
}

bool ReadDeviceList(Lexer& lexer, pb::CollectiveDeviceListProto& list) {
  return ReadListedGroups(lexer, *list.mutable_replica_groups());
}

Spelling PrintOwnGroups(const Proto& proto) { return PrintListedGroups(proto.replica_groups()); }

bool ReadOwnGroups(Lexer& lexer, Proto& proto) {
  return ReadListedGroups(lexer, *proto.mutable_replica_groups());
}

Spelling PrintDimLabels(const pb::ConvolutionDimensionNumbers& numbers) {
  return Printed(
      AttrKind::kDimLabels,
      ConvolutionDims{
          numbers.input_batch_dimension(), numbers.input_feature_dimension(),
          ToDims(numbers.input_spatial_dimensions()), numbers.kernel_input_feature_dimension(),
          numbers.kernel_output_feature_dimension(), ToDims(numbers.kernel_spatial_dimensions()),
          numbers.output_batch_dimension(), numbers.output_feature_dimension(),
          ToDims(numbers.output_spatial_dimensions())});
}

bool ReadDimLabels(Lexer& lexer, pb::ConvolutionDimensionNumbers& numbers) {
  AttrValue value;
  if (!ReadAttrValue(lexer, AttrKind::kDimLabels, value)) return false;
  const auto& dims = std::get<ConvolutionDims>(value);
  numbers.set_input_batch_dimension(dims.input_batch);
  numbers.set_input_feature_dimension(dims.input_feature);
  numbers.set_kernel_input_feature_dimension(dims.kernel_input_feature);
  numbers.set_kernel_output_feature_dimension(dims.kernel_output_feature);
  numbers.set_output_batch_dimension(dims.output_batch);
  numbers.set_output_feature_dimension(dims.output_feature);
  for (const int64_t i : dims.input_spatial) numbers.add_input_spatial_dimensions(i);
  for (const int64_t i : dims.kernel_spatial) numbers.add_kernel_spatial_dimensions(i);
  for (const int64_t i : dims.output_spatial) numbers.add_output_spatial_dimensions(i);
  return true;
}

// Text and proto name the two sides the other way round.
Spelling PrintDomain(const Proto& proto) {
  const Spelling entry = PrintSharding(proto.domain_exit_sharding());
  const Spelling exit = PrintSharding(proto.domain_entry_sharding());
  if (!entry || !exit) return std::nullopt;
  return absl::StrCat("{kind=\"sharding\", entry=", *entry, ", exit=", *exit, "}");
}

bool ReadDomain(Lexer& lexer, Proto& proto) {
  return ReadList(lexer, [&] {
    if (lexer.Try("entry=")) return ReadSharding(lexer, *proto.mutable_domain_exit_sharding());
    if (lexer.Try("exit=")) return ReadSharding(lexer, *proto.mutable_domain_entry_sharding());
    return lexer.Try("kind=\"sharding\"");
  });
}

// `s32[2]{0} {1, 2}`
Spelling PrintLiteral(const pb::LiteralProto& literal) {
  const absl::StatusOr<Shape> shape = ShapeFromProto(literal.shape());
  std::vector<Literal> leaves;
  if (!shape.ok() || !shape->is_array() || !LiteralFromProto(literal, leaves).ok()) {
    return std::nullopt;
  }
  std::string text = shape->ToString() + " ";
  AppendConstant(text, *shape, Constant(std::move(leaves[0])));
  return text;
}

bool ReadShapedLiteral(Lexer& lexer, pb::LiteralProto& literal) {
  Shape shape;
  std::vector<std::optional<Literal>> leaves;
  if (!ReadShape(lexer, shape, /*value_follows=*/true) || !ReadLiteral(lexer, shape, leaves)) {
    return false;
  }
  const Constant constant(shape, std::move(leaves), "");
  std::span<const Literal> rest = constant.leaves();
  return LiteralToProto(shape, rest, literal).ok();
}

Spelling PrintMetadata(const pb::OpMetadata& metadata) {
  return PrintRecord(metadata, /*with_defaults=*/false);
}

Spelling PrintShapeProto(const pb::ShapeProto& proto) {
  const absl::StatusOr<Shape> shape = ShapeFromProto(proto);
  return shape.ok() ? Spelling(shape->ToString()) : std::nullopt;
}

bool ReadShapeProto(Lexer& lexer, pb::ShapeProto& proto) {
  Shape shape;
  return ReadShape(lexer, shape) && ShapeToProto(shape, proto).ok();
}

Spelling PrintOperandLayouts(const Proto& proto) {
  const auto& shapes = proto.operand_shapes_with_layout();
  if (!std::ranges::all_of(
          shapes, [](const pb::ShapeProto& shape) { return ShapeFromProto(shape).ok(); })) {
    return std::nullopt;
  }
  return PrintList(shapes, ", ",
                   [](const pb::ShapeProto& shape) { return PrintShapeProto(shape).value_or(""); });
}

bool ReadOperandLayouts(Lexer& lexer, Proto& proto) {
  proto.set_constrain_layout(true);
  return ReadList(lexer,
                  [&] { return ReadShapeProto(lexer, *proto.add_operand_shapes_with_layout()); });
}

Spelling PrintOperandPrecision(const pb::PrecisionConfig& config) {
  const auto& precisions = config.operand_precision();
  if (!std::ranges::all_of(precisions, pb::PrecisionConfig::Precision_IsValid)) return std::nullopt;
  if (std::ranges::count(precisions, pb::PrecisionConfig::DEFAULT) == precisions.size()) {
    return "{}";
  }
  return PrintList(precisions, ",", [](int precision) {
    return Lowered(pb::PrecisionConfig::Precision_Name(precision));
  });
}

bool ReadOperandPrecision(Lexer& lexer, pb::PrecisionConfig& config) {
  return ReadList(lexer, [&] {
    auto precision = pb::PrecisionConfig::DEFAULT;
    if (!pb::PrecisionConfig::Precision_Parse(absl::AsciiStrToUpper(lexer.Word()), &precision)) {
      return false;
    }
    config.add_operand_precision(precision);
    return true;
  });
}

Spelling PrintPadding(const pb::PaddingConfig& config) {
  std::vector<PadDim> padding;
  for (const auto& dim : config.dimensions()) {
    padding.push_back({dim.edge_padding_low(), dim.edge_padding_high(), dim.interior_padding()});
  }
  return Printed(AttrKind::kPadding, padding);
}

bool ReadPadding(Lexer& lexer, pb::PaddingConfig& config) {
  if (lexer.AtEnd()) return true;  // A scalar's.
  AttrValue value;
  if (!ReadAttrValue(lexer, AttrKind::kPadding, value)) return false;
  for (const PadDim& dim : std::get<std::vector<PadDim>>(value)) {
    auto& added = *config.add_dimensions();
    added.set_edge_padding_low(dim.low);
    added.set_edge_padding_high(dim.high);
    added.set_interior_padding(dim.interior);
  }
  return true;
}

Spelling PrintReplication(const pb::ParameterReplication& replication) {
  return PrintList(replication.replicated_at_leaf_buffers(), ",",
                   [](bool replicated) { return replicated ? "true" : "false"; });
}

bool ReadReplication(Lexer& lexer, pb::ParameterReplication& replication) {
  return ReadList(lexer, [&] {
    const bool replicated = lexer.TryWord("true");
    replication.add_replicated_at_leaf_buffers(replicated);
    return replicated || lexer.TryWord("false");
  });
}

Spelling PrintAccuracy(const pb::ResultAccuracy& accuracy) {
  const bool exact = accuracy.has_tolerance();
  const Spelling value =
      exact ? PrintRecord(accuracy.tolerance(), /*with_defaults=*/true, ",")
            : PrintLowerEnum(accuracy, *pb::ResultAccuracy::descriptor()->FindFieldByName("mode"));
  return value ? Spelling(absl::StrCat(exact ? "{tolerance=" : "{mode=", *value, "}"))
               : std::nullopt;
}

bool ReadAccuracy(Lexer& lexer, pb::ResultAccuracy& accuracy) {
  return ReadList(lexer, [&] {
    if (lexer.Try("tolerance=")) return ReadRecord(lexer, *accuracy.mutable_tolerance());
    return lexer.Try("mode=") &&
           ReadLowerEnum(lexer, accuracy,
                         *pb::ResultAccuracy::descriptor()->FindFieldByName("mode"));
  });
}

Spelling PrintSlice(const Proto& proto) {
  std::vector<SliceDim> slice;
  for (const auto& dim : proto.slice_dimensions()) {
    slice.push_back({dim.start(), dim.limit(), dim.stride()});
  }
  return Printed(AttrKind::kSlice, slice);
}

bool ReadSlice(Lexer& lexer, Proto& proto) {
  AttrValue value;
  if (!ReadAttrValue(lexer, AttrKind::kSlice, value)) return false;
  for (const SliceDim& dim : std::get<std::vector<SliceDim>>(value)) {
    auto& added = *proto.add_slice_dimensions();
    added.set_start(dim.start);
    added.set_limit(dim.limit);
    added.set_stride(dim.stride);
  }
  return true;
}

Spelling PrintPairs(const Proto& proto) {
  return PrintList(proto.source_target_pairs(), ",", [](const pb::SourceTarget& pair) {
    return absl::StrCat("{", pair.source(), ",", pair.target(), "}");
  });
}

bool ReadPairs(Lexer& lexer, Proto& proto) {
  return ReadList(lexer, [&] {
    Dims devices;
    if (!lexer.BracedIntegers(devices) || devices.size() != 2) return false;
    pb::SourceTarget& pair = *proto.add_source_target_pairs();
    pair.set_source(devices[0]);
    pair.set_target(devices[1]);
    return true;
  });
}

const Field& StatisticValue() { return *pb::Statistic::descriptor()->FindFieldByName("stat_val"); }

// `{visualizing_index=0,flops=33}`
Spelling PrintStatistics(const pb::StatisticsViz& statistics) {
  if (statistics.statistics().empty()) return "{}";
  std::string text = absl::StrCat("{visualizing_index=", statistics.stat_index_to_visualize());
  for (const pb::Statistic& statistic : statistics.statistics()) {
    absl::StrAppend(&text, ",", statistic.stat_name(), "=",
                    PrintField(statistic, StatisticValue()).value_or(""));
  }
  return text + "}";
}

bool ReadStatistics(Lexer& lexer, pb::StatisticsViz& statistics) {
  return ReadList(lexer, [&] {
    if (lexer.Try("visualizing_index=")) {
      return ReadInteger(lexer, [&](int64_t i) { statistics.set_stat_index_to_visualize(i); });
    }
    pb::Statistic& statistic = *statistics.add_statistics();
    statistic.set_stat_name(lexer.Word());
    return lexer.Try('=') && ReadField(lexer, statistic, StatisticValue());
  });
}

Spelling PrintWindow(const pb::Window& proto) {
  std::vector<WindowDim> window;
  for (const pb::WindowDimension& dim : proto.dimensions()) {
    window.push_back({dim.size(), dim.stride(), dim.padding_low(), dim.padding_high(),
                      dim.base_dilation(), dim.window_dilation(), dim.window_reversal()});
  }
  return Printed(AttrKind::kWindow, window);
}

bool ReadWindow(Lexer& lexer, pb::Window& proto) {
  AttrValue value;
  if (!ReadAttrValue(lexer, AttrKind::kWindow, value)) return false;
  for (const WindowDim& dim : std::get<std::vector<WindowDim>>(value)) {
    pb::WindowDimension& added = *proto.add_dimensions();
    added.set_size(dim.size);
    added.set_stride(dim.stride);
    added.set_padding_low(dim.pad_low);
    added.set_padding_high(dim.pad_high);
    added.set_base_dilation(dim.base_dilation);
    added.set_window_dilation(dim.window_dilation);
    added.set_window_reversal(dim.reversed);
  }
  return true;
}

}  // namespace

constexpr Codec kPlain = {PrintField, ReadField};
constexpr Codec kWord = {PrintWord, ReadWord};
constexpr Codec kLowerEnum = {PrintLowerEnum, ReadLowerEnum};
constexpr Codec kOnlyElement = {PrintOnlyElement, ReadOnlyElement};
constexpr Codec kJsonOrString = {PrintJsonField, ReadJsonField};

constexpr Codec kAliasing = kOfOwner<Proto, PrintAliasing, ReadAliasing>;
constexpr Codec kDeviceList =
    kOfValue<pb::CollectiveDeviceListProto, PrintDeviceList, ReadDeviceList>;
constexpr Codec kDimLabels =
    kOfValue<pb::ConvolutionDimensionNumbers, PrintDimLabels, ReadDimLabels>;
constexpr Codec kDomain = kOfOwner<Proto, PrintDomain, ReadDomain>;
constexpr Codec kFrontendAttributes =
    kOfValue<pb::FrontendAttributes, PrintFrontendAttributes, ReadFrontendAttributes>;
constexpr Codec kIotaGroups =
    kOfValue<pb::IotaReplicaGroupListProto, PrintIotaGroups, ReadIotaGroups>;
constexpr Codec kListedGroups = kOfOwner<Proto, PrintOwnGroups, ReadOwnGroups>;
constexpr Codec kLiteral = kOfValue<pb::LiteralProto, PrintLiteral, ReadShapedLiteral>;
constexpr Codec kMeshGroups =
    kOfValue<pb::MeshAxesReplicaGroupListProto, PrintMeshGroups, ReadMeshGroups>;
constexpr Codec kMetadata = kOfValue<pb::OpMetadata, PrintMetadata, ReadRecord>;
constexpr Codec kOperandLayouts = kOfOwner<Proto, PrintOperandLayouts, ReadOperandLayouts>;
constexpr Codec kOperandPrecision =
    kOfOwner<pb::PrecisionConfig, PrintOperandPrecision, ReadOperandPrecision>;
constexpr Codec kOutfeedShape = kOfValue<pb::ShapeProto, PrintShapeProto, ReadShapeProto>;
constexpr Codec kPadding = kOfValue<pb::PaddingConfig, PrintPadding, ReadPadding>;
constexpr Codec kParameterReplication =
    kOfValue<pb::ParameterReplication, PrintReplication, ReadReplication>;
constexpr Codec kResultAccuracy = kOfValue<pb::ResultAccuracy, PrintAccuracy, ReadAccuracy>;
constexpr Codec kSharding = kOfValue<pb::OpSharding, PrintSharding, ReadSharding>;
constexpr Codec kSlice = kOfOwner<Proto, PrintSlice, ReadSlice>;
constexpr Codec kSourceTargetPairs = kOfOwner<Proto, PrintPairs, ReadPairs>;
constexpr Codec kStatistics = kOfValue<pb::StatisticsViz, PrintStatistics, ReadStatistics>;
constexpr Codec kWindow = kOfValue<pb::Window, PrintWindow, ReadWindow>;

}  // namespace hlokit::codecs
