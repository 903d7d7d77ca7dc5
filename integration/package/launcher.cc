#include "integration/package/run_tool.h"

int main(int argc, char** argv) { return hlokit_run_tool(HLOKIT_TOOL, argc, argv); }
