#include "emitters/cache/kernel_cache.h"

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "emitters/cache/build_id.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

constexpr size_t kDigitsInName = 20;

std::string KeyOf(std::span<const NamedKernel> kernels, const KernelCompileOptions& options) {
  // Taking the options apart means that one cannot be added without a decision here.
  const auto& [arch, mlir_text, llvm_text, bitcode, ptx, cubin, verify, line_info] = options;
  std::vector<std::string> fields = {
      std::string(BuildId()), absl::StrFormat("sm_%d %d%d%d%d%d%d", arch.sm, mlir_text, llvm_text,
                                              bitcode, ptx || cubin, cubin, verify)};
  for (const auto& [name, plan] : kernels) fields.insert(fields.end(), {name, KernelKey(*plan)});
  return DigestOf(fields);
}

std::array<std::string*, 5> FormsOf(CompiledKernels& compiled) {
  return {&compiled.mlir_text, &compiled.llvm_text, &compiled.unit.bitcode, &compiled.unit.ptx,
          &compiled.unit.cubin};
}

std::optional<CompiledKernels> Find(const DigestStore& store, const std::string& key) {
  CompiledKernels compiled;
  const auto forms = FormsOf(compiled);
  std::optional<std::vector<std::string>> fields = store.Find(key);
  if (!fields || fields->size() != forms.size()) return std::nullopt;
  for (size_t i = 0; i < forms.size(); ++i) *forms[i] = std::move((*fields)[i]);
  return compiled;
}

absl::Status Keep(const DigestStore& store, const std::string& key, CompiledKernels& compiled) {
  if (BuildId().empty()) {
    return absl::FailedPreconditionError("this program was linked without --build-id");
  }
  std::vector<std::string> fields;
  for (const std::string* form : FormsOf(compiled)) fields.push_back(*form);
  return store.Put(key, fields);
}

}  // namespace

absl::StatusOr<CompiledKernels> KernelCache::Compile(std::span<const NamedKernel> kernels,
                                                     const KernelCompileOptions& options,
                                                     Trace* trace) {
  // A key says nothing of lines, so an entry could have those of another file.
  if (options.line_info) return CompileKernels(kernels, options, trace);
  const std::string key = KeyOf(kernels, options);
  if (std::optional<CompiledKernels> found = Find(store_, key)) {
    const absl::MutexLock lock(mutex_);
    ++use_.hits;
    return *std::move(found);
  }
  HLOKIT_ASSIGN_OR_RETURN(CompiledKernels compiled, CompileKernels(kernels, options, trace));
  const absl::Status kept = Keep(store_, key, compiled);
  const absl::MutexLock lock(mutex_);
  ++use_.misses;
  use_.problem.Update(kept);
  return compiled;
}

KernelCacheUse KernelCache::use() const {
  const absl::MutexLock lock(mutex_);
  return use_;
}

std::string NameByContents(const KernelPlan& kernel) {
  return absl::StrCat("kernel_", DigestOf({{KernelKey(kernel)}}).substr(0, kDigitsInName));
}

}  // namespace hlokit
