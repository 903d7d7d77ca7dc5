#include "hlo/data/npy.h"

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "hlo/data/format.h"
#include "hlo/data/random_arguments.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/ir/shape.h"
#include "tests/hlo/eval/run.h"

namespace hlokit::testing {
namespace {

using namespace std::string_view_literals;

std::string Npy(std::string_view type, std::string_view fortran, std::string_view dims,
                std::string_view data) {
  const std::string header = absl::StrCat("{'descr': '", type, "', 'fortran_order': ", fortran,
                                          ", 'shape': (", dims, "), }\n");
  return absl::StrCat("\x93NUMPY\1\0"sv, std::string{static_cast<char>(header.size()), 0}, header,
                      data);
}

std::string Read(std::string_view contents, ElementType type, const Dims& dims) {
  const absl::StatusOr<Literal> literal = ParseNpy(contents, Shape::Array(type, dims));
  return literal.ok() ? FormatLiteral(*literal) : std::string(literal.status().message());
}

TEST_CASE("Fortran order and big-endian files read as the arrays that they are") {
  CHECK(Read(Npy("|u1", "True", "2, 3", "\1\4\2\5\3\6"), ElementType::kU8, {2, 3}) ==
        "u8[2,3] {{1, 2, 3}, {4, 5, 6}}");
  CHECK(Read(Npy(">i2", "False", "2,", "\1\2\xff\xfe"), ElementType::kS16, {2}) ==
        "s16[2] {258, -2}");
  CHECK(Read(Npy(">c8", "False", "", "\x3f\x80\0\0\xc0\0\0\0"sv), ElementType::kC64, {}) ==
        "c64[] (1, -2)");
}

TEST_CASE("bf16 is read from its bits") {
  CHECK(Read(Npy("<u2", "False", "", "\xc0\x3f"), ElementType::kBF16, {}) == "bf16[] 1.5");
  CHECK(Read(Npy("<V2", "False", "", "\xc0\x3f"), ElementType::kBF16, {}) == "bf16[] 1.5");
}

TEST_CASE("narrow types are read as ml_dtypes saves them") {
  CHECK(Read(Npy("<V1", "False", "2,", "\x0f\x01"), ElementType::kS4, {2}) == "s4[2] {-1, 1}");
  CHECK(Read(Npy("<V1", "False", "2,", "\x0f\x01"), ElementType::kU4, {2}) == "u4[2] {15, 1}");
  CHECK(Read(Npy("<V1", "False", "2,", "\x03\x01"), ElementType::kS2, {2}) == "s2[2] {-1, 1}");
  CHECK(Read(Npy("<f1", "False", "", "\xbc"), ElementType::kF8E5M2, {}) == "f8e5m2[] -1");
}

TEST_CASE("a file that does not fit says how") {
  const std::string bytes = Npy("|i1", "False", "2,", "\1\x9");
  CHECK(Read(bytes, ElementType::kS8, {1, 2}) ==
        "expected the shape (1, 2) for s8[1,2], found (2,)");
  CHECK(Read(bytes, ElementType::kF32, {2}) == "expected the NumPy type f4 for f32[2], found i1");
  CHECK(Read(bytes, ElementType::kS4, {2}) == "the value 9 does not fit in s4");
  CHECK(Read(bytes + "x", ElementType::kS8, {2}) == "expected 2 bytes of data, found 3");
  CHECK(Read("1, 9", ElementType::kS8, {2}) == "not a .npy file");
  for (size_t size = 0; size < bytes.size(); ++size) {
    CHECK_FALSE(ParseNpy(bytes.substr(0, size), Shape::Array(ElementType::kS8, Dims{2})).ok());
  }
}

TEST_CASE("a file that NumPy wrote is written back byte for byte") {
  const std::filesystem::path directory = "testdata/reports/gather_out_of_bounds";
  const std::unique_ptr<Module> module = Parse(ReadFileOrFail(directory / "module.hlo"));
  CHECK(SerializeNpy(ValueOf(ReadArguments(directory, *module))[0]) ==
        ReadFileOrFail(directory / "arg0.npy"));
}

TEST_CASE("every type survives a directory of files") {
  Module module("types");
  module.set_entry(module.AddComputation("main"));
  module.entry()->set_root(module.entry()->AddParameter(Shape::Token()));
  for (const ElementType type : ArrayElementTypes()) {
    module.entry()->AddParameter(
        Shape::Tuple({Shape::Array(type, Dims{3, 5}), Shape::Array(type, Dims{0})}));
  }
  const std::vector<Literal> arguments = ValueOf(RandomArguments(module, 0));
  const std::filesystem::path directory = std::filesystem::path(std::getenv("TEST_TMPDIR")) / "new";
  const absl::Status missing = ReadArguments(directory, module).status();
  CHECK(missing == absl::NotFoundError((directory / "arg1.npy").string() +
                                       ":1:1: cannot read: No such file or directory"));
  REQUIRE(WriteArguments(directory, arguments).ok());
  CHECK(ValueOf(ReadArguments(directory, module)) == arguments);
  CHECK_FALSE(WriteResults(directory / "arg1.npy", arguments).ok());
}

}  // namespace
}  // namespace hlokit::testing
