#include "tests/random/search.h"
#include "tools/common/console.h"

int main(int argc, char** argv) { return hlokit::ToolMain(argc, argv, hlokit::random::Search); }
