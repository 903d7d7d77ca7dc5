#include "driver/console.h"
#include "driver/gate/compile_time_gate.h"

int main(int argc, char** argv) { return hlokit::ToolMain(argc, argv, hlokit::CompileTimeGate); }
