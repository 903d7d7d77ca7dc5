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
#include "hlo/proto/unoptimized_snapshot.h"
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

// A module and the arguments of each of its partitions. The literals of a binary file may be in
// `rest`.
struct Decoded {
  pb::HloUnoptimizedSnapshot snapshot;
  std::string_view rest;
};

// Whether `bytes` is a `message`, which it is only if that gives `module` computations.
absl::StatusOr<bool> DecodeAs(protobuf::Message& message,
                              absl::FunctionRef<const pb::HloModuleProto&()> module,
                              std::string_view bytes, const ProtoReadOptions& options) {
  if (options.encoding == ProtoEncoding::kBinary)
    return message.ParseFromString(bytes) && module().computations_size() > 0;
  Complaints complaints(options.file);
  protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&complaints);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(kMaxMessageDepth);
  if (!parser.ParseFromString(bytes, &message)) return Invalid(complaints.error());
  if (module().computations_size() == 0) return false;
  if (options.warnings != nullptr && !complaints.warning().empty()) {
    options.warnings->push_back(
        absl::StrCat(complaints.warning(), " Such fields are dropped; a binary proto keeps them"));
  }
  return true;
}

// Nothing in the input says which message it is, but only the right guess finds computations.
absl::StatusOr<Decoded> Decode(std::string_view bytes, const ProtoReadOptions& options) {
  Decoded decoded;
  pb::HloUnoptimizedSnapshot& unoptimized = decoded.snapshot;
  pb::HloSnapshot snapshot;
  HLOKIT_ASSIGN_OR_RETURN(
      bool found,
      DecodeAs(snapshot, [&]() -> auto& { return snapshot.hlo().hlo_module(); }, bytes, options));
  if (found) {
    unoptimized.mutable_hlo_module()->Swap(snapshot.mutable_hlo()->mutable_hlo_module());
    unoptimized.add_partitions()->mutable_arguments()->Swap(snapshot.mutable_arguments());
    return decoded;
  }
  const auto module = [&]() -> auto& { return unoptimized.hlo_module(); };
  // An HloProto reads as an HloUnoptimizedSnapshot without arguments.
  HLOKIT_ASSIGN_OR_RETURN(found, DecodeAs(unoptimized, module, bytes, options));
  if (found) return decoded;
  unoptimized.Clear();
  HLOKIT_ASSIGN_OR_RETURN(found,
                          DecodeAs(*unoptimized.mutable_hlo_module(), module, bytes, options));
  if (found) return decoded;
  decoded.rest = bytes;
  if (options.encoding == ProtoEncoding::kBinary &&
      TakeUnoptimizedSnapshot(decoded.rest, unoptimized))
    return decoded;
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

absl::Status ReadArguments(const Decoded& decoded, const Computation& entry,
                           const ProtoReadOptions& options) {
  std::vector<Literal>& arguments = *options.arguments;
  arguments.clear();
  const auto& partitions = decoded.snapshot.partitions();
  if (partitions.size() > 1 && options.warnings != nullptr) {
    options.warnings->push_back(absl::StrCat(options.file, ":1:1: the snapshot's arguments are in ",
                                             partitions.size(), " partitions, and are not read"));
  }
  if (partitions.size() != 1) return absl::OkStatus();
  HLOKIT_RETURN_IF_ERROR(ReadInputs(partitions[0], decoded.rest, arguments));
  return arguments.empty() ? absl::OkStatus() : CheckArguments(entry, arguments);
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
  HLOKIT_ASSIGN_OR_RETURN(Decoded decoded, Decode(bytes, options));
  absl::StatusOr<std::unique_ptr<Module>> module = ModuleFromProto(
      std::move(*decoded.snapshot.mutable_hlo_module()), options.file, options.warnings);
  if (!module.ok()) return located(module.status());
  HLOKIT_RETURN_IF_ERROR(VerifyInput(**module, options.warnings));
  if (options.arguments != nullptr) {
    const absl::Status status = ReadArguments(decoded, *(*module)->entry(), options);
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
