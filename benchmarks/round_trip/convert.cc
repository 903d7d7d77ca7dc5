// convert hlo|pb|pbtxt FILE   writes the module in FILE to standard output, in that format
// convert time FILE           prints the least CPU seconds of several reads, verifying included

#include <algorithm>
#include <ctime>
#include <fstream>
#include <iostream>
#include <iterator>
#include <limits>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "hlo/load_module.h"
#include "hlo/proto/proto.h"
#include "hlo/text/printer.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

constexpr int kTimedRuns = 5;

absl::StatusOr<std::string> Time(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  std::clock_t least = std::numeric_limits<std::clock_t>::max();
  for (int run = 0; run < kTimedRuns; ++run) {
    const std::clock_t start = std::clock();
    HLOKIT_ASSIGN_OR_RETURN(const LoadedModule loaded, LoadModuleFromBytes(bytes, path));
    least = std::min(least, std::clock() - start);
  }
  return absl::StrCat(static_cast<double>(least) / CLOCKS_PER_SEC, "\n");
}

absl::StatusOr<std::string> Convert(std::string_view format_name, const std::string& path) {
  HLOKIT_ASSIGN_OR_RETURN(const InputFormat format, InputFormatNamed(format_name));
  HLOKIT_ASSIGN_OR_RETURN(const LoadedModule loaded, LoadModule(path));
  for (const std::string& warning : loaded.warnings) std::cerr << "warning: " << warning << "\n";
  if (format == InputFormat::kBinaryProto) return WriteProto(*loaded.module);
  if (format == InputFormat::kTextProto) {
    return WriteProto(*loaded.module, {.encoding = ProtoEncoding::kText});
  }
  return PrintModule(*loaded.module);
}

}  // namespace
}  // namespace hlokit

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: convert hlo|pb|pbtxt|time FILE\n";
    return 1;
  }
  const std::string_view mode = argv[1];
  const absl::StatusOr<std::string> output =
      mode == "time" ? hlokit::Time(argv[2]) : hlokit::Convert(mode, argv[2]);
  if (!output.ok()) {
    std::cerr << output.status().message() << "\n";
    return 1;
  }
  std::cout << *output;
  return 0;
}
