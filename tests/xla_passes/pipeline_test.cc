#include "xla_passes/pipeline.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "hlo/ir/verifier.h"
#include "tests/support/inputs.h"
#include "xla_passes/common/bare_fusion.h"

namespace hlokit {
namespace {

constexpr char kBody[] = "f {\n x = f32[4] parameter(0)\n ROOT y = f32[4] negate(x)\n}";

bool Runs(std::string_view name, const PassSelection& selection) {
  const auto passes = DefaultPipeline(*ParseOrFail(kBody), selection);
  return std::ranges::count(passes, name, &Pass::name) == 1;
}

TEST_CASE("the selection decides which passes run") {
  CHECK(Runs("schedule", {.optimize = false}));
  CHECK(!Runs("schedule", {.disabled = {"schedule"}}));
  CHECK(!Runs("split-fusions", {}));
  CHECK(Runs("split-fusions", {.requested = {"split-fusions"}}));
}

TEST_CASE("an optimized dump gets the passes of a module that is not to be optimized") {
  const auto dump = ParseOrFail(absl::StrCat("HloModule m, is_scheduled=true\nENTRY ", kBody));
  CHECK(DefaultPipeline(*dump, {}) == DefaultPipeline(*ParseOrFail(kBody), {.optimize = false}));
}

TEST_CASE("a pass that breaks the module is named") {
  constexpr Pass kVandal = {
      "vandal", "", Pass::When::kOnRequest,
      [](Module& module, const PassOptions&, std::vector<Remark>&) -> absl::StatusOr<bool> {
        module.entry()->root()->set_shape(Shape::Scalar(ElementType::kS8));
        return true;
      }};
  const Pass* const passes[] = {&kVandal};
  const absl::Status status = RunPasses(*ParseOrFail(kBody), passes, {}).status();
  CHECK(absl::IsInternal(status));
  CHECK_THAT(std::string(status.message()), Catch::Matchers::EndsWith("(after the pass vandal)"));
}

TEST_CASE("only a bare computation that a fusion can hold becomes one") {
  const auto bare = ParseOrFail(kBody);
  CHECK(WrapBareFusionBody(*bare));
  CHECK(Verify(*bare).ok());
  CHECK(bare->entry()->root()->op() == Op::kFusion);
  CHECK(!WrapBareFusionBody(*bare));
  CHECK(!WrapBareFusionBody(*ParseOrFail(absl::StrCat("ENTRY ", kBody))));
  CHECK(!WrapBareFusionBody(*ParseOrFail(absl::StrCat(
      kBody, "\ng {\n x = f32[4] parameter(0)\n y = f32[4] fusion(x), kind=kLoop, calls=f\n}"))));
}

}  // namespace
}  // namespace hlokit
