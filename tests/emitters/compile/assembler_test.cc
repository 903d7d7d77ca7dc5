#include "emitters/backend/assembler.h"

#include "catch2/catch_test_macros.hpp"
#include "tests/support/inputs.h"
#include "tests/support/value_of.h"

namespace hlokit {
namespace {

TEST_CASE("A kernel on which ptxas crashes is assembled all the same, again and again") {
  const std::string ptx = ReadFileOrFail("testdata/gpu/assembler_crash.ptx");
  const std::string cubin = ValueOf(Assemble(ptx, 80));
  CHECK(cubin.starts_with("\177ELF"));
  CHECK(ValueOf(Assemble(ptx, 80)) == cubin);
}

}  // namespace
}  // namespace hlokit
