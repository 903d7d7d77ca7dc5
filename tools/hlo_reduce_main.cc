#include "tools/common/console.h"
#include "tools/reduce/hlo_reduce.h"

int main(int argc, char** argv) { return hlokit::ToolMain(argc, argv, hlokit::HloReduce); }
