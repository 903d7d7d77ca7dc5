#include <cstdlib>

#include "integration/package/run_tool.h"

// The tool has flushed its output. Destroying LLVM's globals would only take time.
int main(int argc, char** argv) { std::quick_exit(hlokit_run_tool(HLOKIT_TOOL, argc, argv)); }
