#include "driver/console.h"
#include "driver/run_hlo_module.h"

int main(int argc, char** argv) { return hlokit::ToolMain(argc, argv, hlokit::RunHloModule); }
