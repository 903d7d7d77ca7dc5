#include "driver/console.h"
#include "driver/reduce/hlo_reduce.h"

int main(int argc, char** argv) { return hlokit::ToolMain(argc, argv, hlokit::HloReduce); }
