#include "driver/console.h"
#include "driver/hlo_opt.h"

int main(int argc, char** argv) { hlokit::ToolMain(argc, argv, hlokit::HloOpt); }
