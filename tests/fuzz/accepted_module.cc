#include "tests/fuzz/accepted_module.h"

#include <string>

#include "absl/log/check.h"
#include "hlo/proto/proto.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "xla_passes/bare_fusion.h"
#include "xla_passes/pipeline.h"
#include "xla_passes/planner/planner.h"
#include "xla_passes/xla_model/cost.h"

namespace hlokit {
namespace {

void CheckIsNoFault(const absl::Status& status) { CHECK(!absl::IsInternal(status)) << status; }

void CheckReadsBack(const Module& module) {
  const std::string text = PrintModule(module);
  const absl::StatusOr<std::unique_ptr<Module>> again = ParseModule(text);
  CHECK_OK(again.status()) << text;
  const absl::StatusOr<std::string> proto = WriteProto(module);
  CheckIsNoFault(proto.status());
  if (proto.ok()) CHECK_OK(ReadProto(*proto).status()) << text;
}

void CheckPasses(Module& module) {
  WrapBareFusionBody(module);
  const PassSelection selection = {.requested = {"fence-fusions", "split-fusions"}};
  const PassOptions options = {.plan = {.split_for = SplitFor::kXla}};
  const absl::Status status =
      RunPasses(module, DefaultPipeline(module, selection), options).status();
  CheckIsNoFault(status);
  if (!status.ok()) return;
  for (const Computation* computation : UnfusedComputations(module)) {
    for (const Instruction* fusion : computation->instructions()) {
      if (fusion->op() != Op::kFusion) continue;
      EstimateXlaCost(*fusion->callee(Attr::kCalls), XlaVersion::k050);
      CheckIsNoFault(PlanFusion(*fusion, {}).status());
    }
  }
}

}  // namespace

void ReadAndExercise(std::string_view bytes, InputFormat format) {
  const absl::StatusOr<LoadedModule> loaded = LoadModuleFromBytes(bytes, "input", format);
  if (!loaded.ok()) {
    CHECK(loaded.status().message().starts_with("input:")) << loaded.status();
    return;
  }
  CheckReadsBack(*loaded->module);
  CheckPasses(*loaded->module);
}

}  // namespace hlokit
