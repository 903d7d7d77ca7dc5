#include "emitters/backend/assembler.h"

#include <nvPTXCompiler.h>

#include <iterator>
#include <mutex>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Regex.h"
#include "support/status_macros.h"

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

struct Assembly {
  std::string cubin;
  std::string log;
};

// `option` may be null.
absl::StatusOr<Assembly> AssembleAt(const char* level, std::string_view ptx, std::string_view gpu,
                                    const char* option) {
  nvPTXCompilerHandle compiler = nullptr;
  nvPTXCompileResult result = nvPTXCompilerCreate(&compiler, ptx.size(), ptx.data());
  if (result != NVPTXCOMPILE_SUCCESS) return Failure(nullptr, result);
  const absl::Cleanup destroy = [&] { nvPTXCompilerDestroy(&compiler); };

  const std::string target = absl::StrCat("--gpu-name=", gpu);
  const char* const options[] = {target.c_str(), level, option};
  result = nvPTXCompilerCompile(compiler, option == nullptr ? 2 : 3, options);
  const auto fetch = [&](auto get_size, auto get) {
    size_t size = 0;
    if (result == NVPTXCOMPILE_SUCCESS) result = get_size(compiler, &size);
    std::string bytes(size, '\0');
    if (result == NVPTXCOMPILE_SUCCESS && size > 0) result = get(compiler, bytes.data());
    return bytes;
  };
  Assembly assembly = {fetch(nvPTXCompilerGetCompiledProgramSize, nvPTXCompilerGetCompiledProgram),
                       fetch(nvPTXCompilerGetInfoLogSize, nvPTXCompilerGetInfoLog)};
  if (result != NVPTXCOMPILE_SUCCESS) return Failure(compiler, result);
  return assembly;
}

absl::StatusOr<Assembly> AssembleSafely(std::string_view ptx, std::string_view gpu,
                                        const char* option) {
  const CrashHandlers handlers;
  absl::StatusOr<Assembly> assembly = absl::InternalError("the PTX compiler crashed");
  for (const char* level : {"--opt-level=3", "--opt-level=1"}) {
    if (llvm::CrashRecoveryContext().RunSafely(
            [&] { assembly = AssembleAt(level, ptx, gpu, option); }))
      break;
  }
  return assembly;
}

}  // namespace

absl::StatusOr<std::string> Assemble(std::string_view ptx, int sm, bool line_info) {
  HLOKIT_ASSIGN_OR_RETURN(
      Assembly assembly,
      AssembleSafely(ptx, absl::StrCat("sm_", sm), line_info ? "--generate-line-info" : nullptr));
  return std::move(assembly.cubin);
}

absl::StatusOr<std::map<std::string, KernelResources>> ResourcesOf(std::string_view ptx) {
  llvm::SmallVector<llvm::StringRef> target;
  if (!llvm::Regex("\\.target +(sm_[0-9a-z]+)").match(ptx, &target))
    return absl::InvalidArgumentError("the PTX names no target");
  HLOKIT_ASSIGN_OR_RETURN(const Assembly assembly, AssembleSafely(ptx, target[1], "--verbose"));
  const llvm::Regex entry("^([^']+)'");
  const llvm::Regex registers("Used ([0-9]+) registers");
  const llvm::Regex spills("([0-9]+) bytes spill stores");
  std::map<std::string, KernelResources> kernels;
  for (const std::string_view section :
       absl::StrSplit(assembly.log, "Compiling entry function '")) {
    llvm::SmallVector<llvm::StringRef> name, used, spilled;
    if (!entry.match(section, &name) || !registers.match(section, &used) ||
        !spills.match(section, &spilled))
      continue;
    kernels[name[1].str()] = {std::stoi(used[1].str()), std::stoll(spilled[1].str())};
  }
  return kernels;
}

}  // namespace hlokit
