#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "tests/xla_passes/expand/expansion_check.h"

namespace hlokit {
namespace {

// The sizes may be negative, and may add up to more or less than the ragged dimension.
void CheckRagged(std::string_view result, const std::vector<std::string>& operands,
                 std::string_view attributes) {
  const std::string text = ModuleOf(result, "ragged-dot", operands, attributes);
  RandomStream random(1);
  for (int round = 0; round < 10; ++round) {
    std::vector<Literal> arguments = ArgumentsFor(text, round);
    for (int64_t i = 0; i < arguments[2].size(); ++i) arguments[2].SetBits(i, random.Below(6) - 1);
    CheckExpansion(text, arguments);
  }
}

TEST_CASE("A ragged-dot may divide its rows, its terms or its batch") {
  CheckRagged("s32[7,2]", {"s32[7,4]", "s32[3,4,2]", "s32[3]"},
              "lhs_contracting_dims={1}, rhs_contracting_dims={1}, lhs_ragged_dims={0}, "
              "rhs_group_dims={0}");
  CheckRagged("s32[5,7,2]", {"s32[5,7,4]", "s32[3,5,4,2]", "s32[5,3]"},
              "lhs_batch_dims={0}, rhs_batch_dims={1}, lhs_contracting_dims={2}, "
              "rhs_contracting_dims={2}, lhs_ragged_dims={1}, rhs_group_dims={0}");
  CheckRagged("s32[3,4,2]", {"s32[7,4]", "s32[7,2]", "s32[3]"},
              "lhs_contracting_dims={0}, rhs_contracting_dims={0}, lhs_ragged_dims={0}");
  CheckRagged("s32[3,5,4,2]", {"s32[5,4,7]", "s32[5,7,2]", "s32[5,3]"},
              "lhs_batch_dims={0}, rhs_batch_dims={0}, lhs_contracting_dims={2}, "
              "rhs_contracting_dims={1}, lhs_ragged_dims={2}");
  CheckRagged("s32[5,7,2]", {"s32[5,7,4]", "s32[5,4,2]", "s32[3]"},
              "lhs_batch_dims={0}, rhs_batch_dims={0}, lhs_contracting_dims={2}, "
              "rhs_contracting_dims={1}, lhs_ragged_dims={0}");
}

TEST_CASE("A scaled-dot scales blocks of either operand") {
  const std::string right_scale = GENERATE("f32[2,5]", "f32[1,1]", "f32[]");
  CheckExpansion(ModuleOf("f32[3,5]", "scaled-dot",
                          {"f8e4m3fn[3,8]", "bf16[8,5]", "f8e8m0fnu[3,2]", right_scale},
                          "lhs_contracting_dims={1}, rhs_contracting_dims={0}"),
                 {.absolute = 1e-5, .relative = 1e-5});
}

}  // namespace
}  // namespace hlokit
