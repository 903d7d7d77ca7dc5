#include "tools/common/console.h"
#include "tools/gate/compile_time_gate.h"

int main(int argc, char** argv) { return hlokit::ToolMain(argc, argv, hlokit::CompileTimeGate); }
