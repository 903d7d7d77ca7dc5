#include "integration/package/run_tool.h"

#include <string_view>

#include "support/check.h"
#include "tools/common/console.h"
#include "tools/gate/compile_time_gate.h"
#include "tools/opt/hlo_opt.h"
#include "tools/reduce/hlo_reduce.h"
#include "tools/run/run_hlo_module.h"

int hlokit_run_tool(const char* name, int argc, char** argv) {
  const std::string_view tool = name;
  if (tool == "compile_time_gate") return hlokit::ToolMain(argc, argv, hlokit::CompileTimeGate);
  if (tool == "hlo-opt") return hlokit::ToolMain(argc, argv, hlokit::HloOpt);
  if (tool == "hlo_reduce") return hlokit::ToolMain(argc, argv, hlokit::HloReduce);
  HLOKIT_CHECK(tool == "run_hlo_module");
  return hlokit::ToolMain(argc, argv, hlokit::RunHloModule);
}
