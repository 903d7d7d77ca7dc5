#include "hlo/proto/proto.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/text_format.h"
#include "hlo/ir/verifier.h"
#include "hlo/proto/hlo.pb.h"
#include "hlo/proto/module_proto.h"
#include "hlo/proto/shape_proto.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

namespace protobuf = google::protobuf;

// Protobuf's own limit for binary input. Its text parser has none by default.
constexpr int kMaxMessageDepth = 100;

// Keeps the first error and the first warning, located.
class Complaints : public protobuf::io::ErrorCollector {
 public:
  explicit Complaints(std::string_view file) : file_(file) {}
  void RecordError(int line, int column, std::string_view message) override {
    Record(error_, line, column, message);
  }
  void RecordWarning(int line, int column, std::string_view message) override {
    Record(warning_, line, column, message);
  }
  const std::string& error() const { return error_; }
  const std::string& warning() const { return warning_; }

 private:
  void Record(std::string& first, int line, int column, std::string_view message) {
    if (first.empty()) {
      first = absl::StrCat(file_, ":", std::max(line, 0) + 1, ":", column + 1, ": ", message);
    }
  }

  std::string_view file_;
  std::string error_;
  std::string warning_;
};

// Nothing in the input says which message it is, but only the right guess finds computations.
absl::StatusOr<pb::HloSnapshot> Decode(std::string_view bytes, const ProtoReadOptions& options) {
  pb::HloSnapshot snapshot;
  const auto decode_as = [&](protobuf::Message& message) -> absl::StatusOr<bool> {
    if (options.encoding == ProtoEncoding::kBinary) {
      return message.ParseFromString(bytes) && snapshot.hlo().hlo_module().computations_size() > 0;
    }
    Complaints complaints(options.file);
    protobuf::TextFormat::Parser parser;
    parser.RecordErrorsTo(&complaints);
    parser.AllowUnknownField(true);
    parser.SetRecursionLimit(kMaxMessageDepth);
    if (!parser.ParseFromString(bytes, &message)) {
      return Invalid(complaints.error());
    }
    if (snapshot.hlo().hlo_module().computations_size() == 0) return false;
    if (options.warnings != nullptr && !complaints.warning().empty()) {
      options.warnings->push_back(absl::StrCat(
          complaints.warning(), " Such fields are dropped; a binary proto keeps them"));
    }
    return true;
  };
  HLOKIT_ASSIGN_OR_RETURN(bool found, decode_as(snapshot));
  for (const bool is_wrapped : {true, false}) {
    if (found) break;
    snapshot.Clear();
    pb::HloProto& hlo = *snapshot.mutable_hlo();
    HLOKIT_ASSIGN_OR_RETURN(found,
                            is_wrapped ? decode_as(hlo) : decode_as(*hlo.mutable_hlo_module()));
  }
  if (found) return snapshot;
  return InvalidFile(options.file,
                     "this is not a complete HloModuleProto, HloProto or HloSnapshot");
}

absl::Status CheckArguments(const Computation& entry, std::span<const Literal> arguments) {
  std::vector<const Shape*> expected;
  for (const Instruction* parameter : entry.parameters()) {
    for (const Shape* leaf : parameter->shape().leaves()) expected.push_back(leaf);
  }
  const auto fits = [](const Literal& argument, const Shape* leaf) {
    return argument.shape().EqualsIgnoringLayout(*leaf);
  };
  if (std::ranges::equal(arguments, expected, fits)) return absl::OkStatus();
  return Invalid("the snapshot's arguments do not match the parameters of ", entry.name());
}

absl::Status ReadArguments(const pb::HloSnapshot& snapshot, const Computation& entry,
                           std::vector<Literal>& arguments) {
  arguments.clear();
  for (const pb::LiteralProto& argument : snapshot.arguments()) {
    HLOKIT_RETURN_IF_ERROR(LiteralFromProto(argument, arguments));
  }
  return snapshot.arguments().empty() ? absl::OkStatus() : CheckArguments(entry, arguments);
}

absl::StatusOr<std::string> Encode(protobuf::Message& message, ProtoEncoding encoding) {
  std::string bytes;
  bool written = false;
  if (encoding == ProtoEncoding::kText) {
    message.DiscardUnknownFields();  // They would print as numbers, which no parser reads.
    written = protobuf::TextFormat::PrintToString(message, &bytes);
  } else {
    protobuf::io::StringOutputStream sink(&bytes);
    protobuf::io::CodedOutputStream stream(&sink);
    stream.SetSerializationDeterministic(true);
    written = message.SerializeToCodedStream(&stream);
  }
  if (!written) return Exhausted("the module is too large for a proto");
  return bytes;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Module>> ReadProto(std::string_view bytes,
                                                  const ProtoReadOptions& options) {
  const auto located = [&options](const absl::Status& status) {
    return InvalidFile(options.file, status.message());
  };
  HLOKIT_ASSIGN_OR_RETURN(pb::HloSnapshot snapshot, Decode(bytes, options));
  absl::StatusOr<std::unique_ptr<Module>> module = ModuleFromProto(
      std::move(*snapshot.mutable_hlo()->mutable_hlo_module()), options.file, options.warnings);
  if (!module.ok()) return located(module.status());
  HLOKIT_RETURN_IF_ERROR(VerifyInput(**module, options.warnings));
  if (options.arguments != nullptr) {
    const absl::Status status = ReadArguments(snapshot, *(*module)->entry(), *options.arguments);
    if (!status.ok()) return located(status);
  }
  return module;
}

absl::StatusOr<std::string> WriteProto(const Module& module, const ProtoWriteOptions& options) {
  pb::HloSnapshot snapshot;
  pb::HloProto& hlo = *snapshot.mutable_hlo();
  HLOKIT_ASSIGN_OR_RETURN(*hlo.mutable_hlo_module(), ModuleToProto(module));
  if (options.message == ProtoMessage::kHloModuleProto) {
    return Encode(*hlo.mutable_hlo_module(), options.encoding);
  }
  if (options.message == ProtoMessage::kHloProto) return Encode(hlo, options.encoding);

  HLOKIT_RETURN_IF_ERROR(CheckArguments(*module.entry(), options.arguments));
  std::span<const Literal> rest = options.arguments;
  for (const Instruction* parameter : module.entry()->parameters()) {
    HLOKIT_RETURN_IF_ERROR(LiteralToProto(parameter->shape(), rest, *snapshot.add_arguments()));
  }
  return Encode(snapshot, options.encoding);
}

}  // namespace hlokit
