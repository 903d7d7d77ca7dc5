#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "hlo/data/npy.h"
#include "hlo/proto/proto.h"
#include "support/files.h"
#include "tests/support/inputs.h"
#include "tests/support/value_of.h"
#include "tools/run/run_hlo_module.h"

namespace hlokit {
namespace {

TEST_CASE("a snapshot's arguments become the inputs") {
  const auto module = ParseOrFail("ENTRY f {\n x = s32[] parameter(0)\n y = s32[] negate(x)\n}");
  Literal argument(Shape::Scalar(ElementType::kS32));
  argument.SetInteger(0, 12345);
  const char* scratch = std::getenv("TEST_TMPDIR");
  const std::string directory =
      scratch != nullptr ? scratch : std::filesystem::temp_directory_path();
  const std::string file = directory + "/snapshot.pb";
  const std::string bytes = ValueOf(
      WriteProto(*module, {.message = ProtoMessage::kHloSnapshot, .arguments = {&argument, 1}}));
  REQUIRE(WriteFileAtomically(file, bytes).ok());

  const auto result_with = [&](const std::string& flag) {
    const std::vector<std::string> words = {"--platform=Host", "--output_dir", directory, flag,
                                            file};
    REQUIRE(RunHloModule(words).value() == ExitCode::kSuccess);
    return ValueOf(ReadResults(directory, *module)).front().GetInteger(0);
  };
  CHECK(result_with("--noforce_fake_data") == -12345);
  CHECK(result_with("--force_fake_data") != -12345);
}

}  // namespace
}  // namespace hlokit
