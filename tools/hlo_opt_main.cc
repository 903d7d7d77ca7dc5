#include "tools/common/console.h"
#include "tools/opt/hlo_opt.h"

int main(int argc, char** argv) { return hlokit::ToolMain(argc, argv, hlokit::HloOpt); }
