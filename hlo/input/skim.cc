#include "hlo/input/skim.h"

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format_lite.h"

namespace hlokit {
namespace {

using Wire = google::protobuf::internal::WireFormatLite;

int64_t CountLinesWith(std::string_view text, std::string_view sign) {
  int64_t count = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    count += absl::StrContains(line, sign) ? 1 : 0;
  }
  return count;
}

// The sum of `count` over the submessages with that field number, up to any damage.
int64_t SumOverField(std::string_view message, int number,
                     absl::FunctionRef<int64_t(std::string_view field)> count) {
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(message.data()),
                                                static_cast<int>(message.size()));
  int64_t sum = 0;
  while (const uint32_t tag = stream.ReadTag()) {
    if (tag != Wire::MakeTag(number, Wire::WIRETYPE_LENGTH_DELIMITED)) {
      if (!Wire::SkipField(&stream, tag)) break;
      continue;
    }
    int size = 0;
    if (!stream.ReadVarintSizeAsInt(&size) || !stream.Skip(size)) break;
    sum += count(message.substr(stream.CurrentPosition() - size, size));
  }
  return sum;
}

// An HloSnapshot wraps an HloProto, and that an HloModuleProto, each in its first field.
int64_t CountInProto(std::string_view message, int wrappers) {
  constexpr int kWrapped = 1, kComputations = 3, kInstructions = 2;
  const auto count_within = [wrappers](std::string_view inner) {
    return wrappers > 0 ? CountInProto(inner, wrappers - 1) : 0;
  };
  if (const int64_t count = SumOverField(message, kWrapped, count_within); count > 0) return count;
  return SumOverField(message, kComputations, [](std::string_view computation) {
    return SumOverField(computation, kInstructions, [](std::string_view) { return 1; });
  });
}

}  // namespace

int64_t SkimText(std::string_view text) { return CountLinesWith(text, " = "); }

int64_t SkimTextProto(std::string_view text) { return CountLinesWith(text, "opcode:"); }

int64_t SkimBinaryProto(std::string_view bytes) { return CountInProto(bytes, /*wrappers=*/2); }

}  // namespace hlokit
