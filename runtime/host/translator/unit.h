#ifndef HLOKIT_RUNTIME_HOST_TRANSLATOR_UNIT_H_
#define HLOKIT_RUNTIME_HOST_TRANSLATOR_UNIT_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "llvm/IR/Module.h"
#include "runtime/host/translator/translator.h"

namespace hlokit::ptx {

// What the functions of one PTX module share while they are translated.
class Unit {
 public:
  // A device function is `void(ThreadState*, results..., parameters...)`, all by pointer.
  struct Callee {
    const Function* source = nullptr;
    llvm::Function* target = nullptr;
  };

  Unit(const Module& source, const TranslationOptions& options, llvm::Module& target);

  const Module& source() const { return source_; }
  const TranslationOptions& options() const { return options_; }
  llvm::Module& target() const { return target_; }

  // Null unless the module defines a device function of that name. Asking for one queues it.
  const Callee* FindCallee(std::string_view name);
  // Takes a function from that queue. Null if it is empty.
  const Callee* NextCallee();

  // The address of a variable in global or constant memory, as an i64.
  llvm::Constant* TableAddress(int variable);
  // Those that were asked for, if memory is checked.
  const std::vector<ModuleGlobal>& tables() const { return tables_; }

  uint32_t NewAccessSite() { return access_sites_++; }

 private:
  const Module& source_;
  const TranslationOptions& options_;
  llvm::Module& target_;
  absl::flat_hash_map<std::string_view, Callee> callees_;
  std::vector<const Callee*> queue_;
  absl::flat_hash_map<int, llvm::Constant*> table_addresses_;
  std::vector<ModuleGlobal> tables_;
  uint32_t access_sites_ = 0;
};

}  // namespace hlokit::ptx

#endif  // HLOKIT_RUNTIME_HOST_TRANSLATOR_UNIT_H_
