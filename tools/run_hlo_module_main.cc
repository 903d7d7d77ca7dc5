#include "tools/common/console.h"
#include "tools/run/run_hlo_module.h"

int main(int argc, char** argv) { return hlokit::ToolMain(argc, argv, hlokit::RunHloModule); }
