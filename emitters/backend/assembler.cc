#include "emitters/backend/assembler.h"

#include <nvPTXCompiler.h>

#include <iterator>
#include <mutex>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "llvm/Support/CrashRecoveryContext.h"

namespace hlokit {
namespace {

absl::Status Failure(nvPTXCompilerHandle compiler, nvPTXCompileResult result) {
  std::string log;
  size_t size = 0;
  if (compiler != nullptr &&
      nvPTXCompilerGetErrorLogSize(compiler, &size) == NVPTXCOMPILE_SUCCESS) {
    log.resize(size);
    nvPTXCompilerGetErrorLog(compiler, log.data());
  }
  const std::string message = absl::StrCat("the PTX compiler failed with code ", result, ": ", log);
  return result == NVPTXCOMPILE_ERROR_OUT_OF_MEMORY ? absl::ResourceExhaustedError(message)
                                                    : absl::InternalError(message);
}

// Catches crashes while any thread is in the assembler. The process keeps its own handlers
// otherwise.
class CrashHandlers {
 public:
  CrashHandlers() {
    const std::scoped_lock lock(mutex);
    if (users++ == 0) llvm::CrashRecoveryContext::Enable();
  }
  ~CrashHandlers() {
    const std::scoped_lock lock(mutex);
    if (--users == 0) llvm::CrashRecoveryContext::Disable();
  }

 private:
  static inline std::mutex mutex;
  static inline int users = 0;
};

absl::StatusOr<std::string> AssembleAt(const char* level, std::string_view ptx, int sm,
                                       bool line_info) {
  nvPTXCompilerHandle compiler = nullptr;
  nvPTXCompileResult result = nvPTXCompilerCreate(&compiler, ptx.size(), ptx.data());
  if (result != NVPTXCOMPILE_SUCCESS) return Failure(nullptr, result);
  const absl::Cleanup destroy = [&] { nvPTXCompilerDestroy(&compiler); };

  const std::string target = absl::StrCat("--gpu-name=sm_", sm);
  std::vector<const char*> options = {target.c_str(), level};
  if (line_info) options.push_back("--generate-line-info");
  result = nvPTXCompilerCompile(compiler, static_cast<int>(options.size()), options.data());
  size_t size = 0;
  if (result == NVPTXCOMPILE_SUCCESS) result = nvPTXCompilerGetCompiledProgramSize(compiler, &size);
  std::string cubin(size, '\0');
  if (result == NVPTXCOMPILE_SUCCESS) {
    result = nvPTXCompilerGetCompiledProgram(compiler, cubin.data());
  }
  if (result != NVPTXCOMPILE_SUCCESS) return Failure(compiler, result);
  return cubin;
}

}  // namespace

absl::StatusOr<std::string> Assemble(std::string_view ptx, int sm, bool line_info) {
  const CrashHandlers handlers;
  absl::StatusOr<std::string> cubin = absl::InternalError("the PTX compiler crashed");
  for (const char* level : {"--opt-level=3", "--opt-level=1"}) {
    if (llvm::CrashRecoveryContext().RunSafely(
            [&] { cubin = AssembleAt(level, ptx, sm, line_info); }))
      break;
  }
  return cubin;
}

}  // namespace hlokit
