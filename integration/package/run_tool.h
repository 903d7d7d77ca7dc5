#ifndef HLOKIT_INTEGRATION_PACKAGE_RUN_TOOL_H_
#define HLOKIT_INTEGRATION_PACKAGE_RUN_TOOL_H_

// The `main` of the tool of that name. It is for the packaged launchers, and no part of the C API.
extern "C" int hlokit_run_tool(const char* name, int argc,
                               char** argv);  // NOLINT(readability-identifier-naming)

#endif  // HLOKIT_INTEGRATION_PACKAGE_RUN_TOOL_H_
