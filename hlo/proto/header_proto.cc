#include "hlo/proto/header_proto.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "hlo/ir/alias_text.h"
#include "hlo/proto/field_text.h"
#include "hlo/proto/shape_proto.h"
#include "hlo/text/attribute_text.h"
#include "hlo/text/shape_text.h"
#include "support/check.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

using StackFrames = pb::StackFrameIndexProto;

template <typename Rows, typename Print>
void AppendTable(std::string& out, std::string_view title, const Rows& rows, Print print) {
  absl::StrAppend(&out, out.empty() ? "" : "\n\n", title);
  for (int i = 0; i < rows.size(); ++i) absl::StrAppend(&out, "\n", i + 1, " ", print(rows[i]));
}

template <typename Read>
bool ReadTable(Lexer& lexer, std::string_view title, Read read) {
  if (!lexer.TryWord(title)) return true;
  for (int64_t expected = 1, id = 0; absl::ascii_isdigit(lexer.Peek()); ++expected) {
    if (!lexer.Integer(id) || id != expected || !read()) return false;
  }
  return true;
}

// In text, a frame's parent is one higher than in a proto.
std::string PrintStackFrames(const StackFrames& index) {
  std::string out;
  if (index.stack_frames().empty()) return out;
  AppendTable(out, "FileNames", index.file_names(), Quoted);
  AppendTable(out, "FunctionNames", index.function_names(), Quoted);
  AppendTable(
      out, "FileLocations", index.file_locations(), [](const StackFrames::FileLocation& place) {
        return absl::StrCat("{file_name_id=", place.file_name_id(),
                            " function_name_id=", place.function_name_id(), " line=", place.line(),
                            " end_line=", place.end_line(), " column=", place.column(),
                            " end_column=", place.end_column(), "}");
      });
  AppendTable(out, "StackFrames", index.stack_frames(), [](const StackFrames::StackFrame& frame) {
    return absl::StrCat("{file_location_id=", frame.file_location_id(),
                        " parent_frame_id=", int64_t{frame.parent_frame_id()} + 1, "}");
  });
  return out;
}

bool ReadStackFrames(Lexer& lexer, StackFrames& index) {
  const auto read_frame = [&] {
    StackFrames::StackFrame& frame = *index.add_stack_frames();
    if (!ReadRecord(lexer, frame)) return false;
    frame.set_parent_frame_id(std::max(frame.parent_frame_id(), 1) - 1);
    return true;
  };
  return ReadTable(lexer, "FileNames", [&] { return lexer.String(*index.add_file_names()); }) &&
         ReadTable(lexer, "FunctionNames",
                   [&] { return lexer.String(*index.add_function_names()); }) &&
         ReadTable(lexer, "FileLocations",
                   [&] { return ReadRecord(lexer, *index.add_file_locations()); }) &&
         ReadTable(lexer, "StackFrames", read_frame);
}

// `{ (0, {}), (1, {2}) }`
std::string PrintDonors(const pb::HloBufferDonorProto& donors) {
  if (donors.entries().empty()) return "";
  return PrintList(donors.entries(), ", ", [](const auto& donor) {
    return absl::StrCat("(", donor.parameter_number(),
                        PrintIntegers(", {", donor.parameter_shape_index(), "})"));
  });
}

bool ReadDonors(Lexer& lexer, pb::HloBufferDonorProto& donors) {
  return ReadList(lexer, [&] {
    auto& donor = *donors.add_entries();
    return lexer.Try('(') &&
           ReadInteger(lexer, [&](int64_t number) { donor.set_parameter_number(number); }) &&
           lexer.Try(',') && ReadIntegers(lexer, "{", donor.mutable_parameter_shape_index(), "}") &&
           lexer.Try(')');
  });
}

std::vector<InputOutputAlias> AliasesFromProto(const pb::HloInputOutputAliasProto& proto) {
  std::vector<InputOutputAlias> aliases;
  for (const auto& entry : proto.entries()) {
    aliases.push_back(
        {Dims(entry.output_shape_index().begin(), entry.output_shape_index().end()),
         entry.parameter_number(),
         Dims(entry.parameter_shape_index().begin(), entry.parameter_shape_index().end()),
         entry.kind() == pb::MUST_ALIAS});
  }
  return aliases;
}

void AliasesToProto(std::span<const InputOutputAlias> aliases,
                    pb::HloInputOutputAliasProto& proto) {
  for (const InputOutputAlias& alias : aliases) {
    auto& entry = *proto.add_entries();
    for (const int64_t i : alias.output_index) entry.add_output_shape_index(i);
    entry.set_parameter_number(alias.parameter_number);
    for (const int64_t i : alias.parameter_index) entry.add_parameter_shape_index(i);
    entry.set_kind(alias.must_alias ? pb::MUST_ALIAS : pb::MAY_ALIAS);
  }
}

absl::StatusOr<EntryLayout> EntryLayoutFromProto(const pb::ProgramShapeProto& proto) {
  EntryLayout layout;
  for (const pb::ShapeProto& parameter : proto.parameters()) {
    HLOKIT_ASSIGN_OR_RETURN(layout.parameters.emplace_back(), ShapeFromProto(parameter));
  }
  HLOKIT_ASSIGN_OR_RETURN(layout.result, ShapeFromProto(proto.result()));
  return layout;
}

absl::Status EntryLayoutToProto(const Module& module, pb::ProgramShapeProto& proto) {
  const std::optional<EntryLayout> layout =
      EntryLayout::Parse(module.attribute("entry_computation_layout"));
  if (!layout || !layout->Fits(*module.entry())) return WriteSignature(*module.entry(), proto);
  for (const Shape& parameter : layout->parameters) {
    proto.add_parameter_names(absl::StrCat("p", proto.parameters_size()));
    HLOKIT_RETURN_IF_ERROR(ShapeToProto(parameter, *proto.add_parameters()));
  }
  return ShapeToProto(layout->result, *proto.mutable_result());
}

template <typename Value>
absl::Status WriteFromText(std::string_view text, bool (*read)(Lexer&, Value&), Value* value) {
  Lexer lexer(text);
  if (text.empty() || (read(lexer, *value) && lexer.AtEnd())) return absl::OkStatus();
  return Unimplemented("the module's ", Value::descriptor()->name(),
                       " cannot be written as a proto");
}

}  // namespace

absl::Status ReadHeader(pb::HloModuleProto proto, Module& module) {
  module.SetAttribute("input_output_alias",
                      PrintAliases(AliasesFromProto(proto.input_output_alias())));
  module.SetAttribute("buffer_donor", PrintDonors(proto.buffer_donor()));
  if (proto.has_host_program_shape()) {
    HLOKIT_ASSIGN_OR_RETURN(const EntryLayout layout,
                            EntryLayoutFromProto(proto.host_program_shape()));
    if (!layout.Fits(*module.entry())) {
      return Invalid("host_program_shape does not match the entry's parameters and result");
    }
    module.SetAttribute("entry_computation_layout", layout.ToString());
  }
  if (!proto.frontend_attributes().map().empty()) {
    std::string text = PrintFrontendAttributes(proto.frontend_attributes());
    if (!IsOneValue(text)) {
      return Invalid("invalid frontend_attributes=", text);
    }
    module.SetAttribute("frontend_attributes", std::move(text));
  }
  std::string stack_frames = PrintStackFrames(proto.stack_frame_index());

  proto.clear_input_output_alias();
  proto.clear_buffer_donor();
  proto.clear_host_program_shape();
  proto.clear_frontend_attributes();
  proto.clear_stack_frame_index();
  module.set_unmodelled(
      {.stack_frames = std::move(stack_frames), .proto_fields = proto.SerializeAsString()});
  return absl::OkStatus();
}

absl::Status WriteHeader(const Module& module, pb::HloModuleProto& proto) {
  AliasesToProto(module.input_output_aliases(), *proto.mutable_input_output_alias());
  HLOKIT_RETURN_IF_ERROR(EntryLayoutToProto(module, *proto.mutable_host_program_shape()));
  HLOKIT_RETURN_IF_ERROR(
      WriteFromText(module.attribute("buffer_donor"), ReadDonors, proto.mutable_buffer_donor()));
  HLOKIT_RETURN_IF_ERROR(WriteFromText(module.attribute("frontend_attributes"),
                                       ReadFrontendAttributes,
                                       proto.mutable_frontend_attributes()));
  if (const std::string& tables = module.unmodelled().stack_frames; !tables.empty()) {
    HLOKIT_RETURN_IF_ERROR(
        WriteFromText(tables, ReadStackFrames, proto.mutable_stack_frame_index()));
  }
  HLOKIT_CHECK(proto.MergeFromString(module.unmodelled().proto_fields));
  return absl::OkStatus();
}

absl::Status WriteSignature(const Computation& computation, pb::ProgramShapeProto& proto) {
  for (const Instruction* parameter : computation.parameters()) {
    proto.add_parameter_names(parameter->name());
    HLOKIT_RETURN_IF_ERROR(ShapeToProto(parameter->shape(), *proto.add_parameters()));
  }
  return ShapeToProto(computation.root()->shape(), *proto.mutable_result());
}

}  // namespace hlokit
