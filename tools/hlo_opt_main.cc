#include "driver/console.h"
#include "driver/hlo_opt.h"

int main(int argc, char** argv) { return hlokit::ToolMain(argc, argv, hlokit::HloOpt); }
