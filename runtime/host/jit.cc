#include "runtime/host/jit.h"

#include <atomic>
#include <bit>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/Core.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#include "llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h"
#include "runtime/host/abi/routines.h"
#include "runtime/host/block_runner.h"
#include "runtime/host/compile_unit.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

namespace orc = llvm::orc;

// The distinct kernels of one unit. Several Kernels may run one function, on different grids.
struct UnitJob {
  std::vector<const Kernel*> kernels;
  llvm::StringMap<size_t> position_of_name;
  absl::StatusOr<HostObject> object;

  // The PTX of a call stands alone in its unit, and the kernel's name tells which call is at fault.
  absl::Status status() const {
    if (object.ok() || kernels.size() > 1) return object.status();
    return {object.status().code(),
            absl::StrCat("kernel '", kernels[0]->name, "': ", object.status().message())};
  }
};

std::vector<UnitJob> CompileUnits(const Executable& executable,
                                  const ptx::TranslationOptions& options, ThreadPool& pool) {
  std::vector<UnitJob> jobs(executable.units.size());
  for (const Kernel& kernel : executable.kernels) {
    UnitJob& job = jobs[kernel.unit];
    if (job.position_of_name.try_emplace(kernel.name, job.kernels.size()).second) {
      job.kernels.push_back(&kernel);
    }
  }
  std::atomic<size_t> next = 0;
  pool.Share(std::ssize(jobs) - 1, [&] {
    for (size_t i = next++; i < jobs.size(); i = next++) {
      if (jobs[i].kernels.empty()) continue;
      jobs[i].object = CompileUnitForHost(executable.units[i], jobs[i].kernels, options);
    }
  });
  return jobs;
}

absl::Status CheckBlock(const Kernel& kernel, const HostKernel& code) {
  const auto refuse = [&](std::string_view need) {
    return Invalid("kernel '", kernel.name, "' needs blocks of ", need, " threads, but is given ",
                   absl::StrJoin(kernel.block(), "x"));
  };
  if (code.required_block && code.required_block != kernel.block()) {
    return refuse(absl::StrJoin(*code.required_block, "x"));
  }
  if (code.max_threads && kernel.threads_per_block > *code.max_threads) {
    return refuse(absl::StrCat("at most ", *code.max_threads));
  }
  return absl::OkStatus();
}

class OrcCode final : public JitCode {
 public:
  explicit OrcCode(std::unique_ptr<orc::ExecutorProcessControl> process)
      : session_(std::move(process)),
        linker_(session_),
        routines_(session_.createBareJITDylib("routines")) {
    session_.setErrorReporter(
        [this](llvm::Error error) { link_errors_ += llvm::toString(std::move(error)) + "; "; });
    DefineRoutines();
  }

  ~OrcCode() override { llvm::consumeError(session_.endSession()); }

  const HostKernel& kernel(int index) const override { return kernels_[index]; }

  absl::Status Link(const Executable& executable, std::vector<UnitJob> jobs) {
    for (size_t unit = 0; unit < jobs.size(); ++unit) {
      if (jobs[unit].kernels.empty()) continue;
      HLOKIT_RETURN_IF_ERROR(jobs[unit].status());
      HLOKIT_RETURN_IF_ERROR(LinkUnit(unit, *jobs[unit].object));
    }
    for (const Kernel& kernel : executable.kernels) {
      const UnitJob& job = jobs[kernel.unit];
      kernels_.push_back(job.object->kernels[job.position_of_name.at(kernel.name)]);
      HLOKIT_RETURN_IF_ERROR(CheckBlock(kernel, kernels_.back()));
    }
    return absl::OkStatus();
  }

 private:
  void DefineRoutines() {
    std::vector<Routine> routines = ArithmeticRoutines();
    routines.push_back({kTrapSymbol, std::bit_cast<uintptr_t>(&BlockRunner::OnTrap)});
    routines.push_back({kAccessSymbol, std::bit_cast<uintptr_t>(&BlockRunner::OnAccess)});
    routines.push_back({kCopyAsyncSymbol, std::bit_cast<uintptr_t>(&BlockRunner::OnCopyAsync)});
    routines.push_back(
        {kCommitCopiesSymbol, std::bit_cast<uintptr_t>(&BlockRunner::OnCommitCopies)});
    routines.push_back({kAwaitCopiesSymbol, std::bit_cast<uintptr_t>(&BlockRunner::OnAwaitCopies)});
    orc::SymbolMap symbols;
    for (const auto& [symbol, address] : routines) {
      symbols[session_.intern(symbol)] = {orc::ExecutorAddr(address),
                                          llvm::JITSymbolFlags::Exported};
    }
    llvm::cantFail(routines_.define(orc::absoluteSymbols(std::move(symbols))));
  }

  // Fills in the addresses that `object` lacks.
  absl::Status LinkUnit(size_t unit, HostObject& object) {
    orc::JITDylib& library = session_.createBareJITDylib(absl::StrCat("unit", unit));
    library.addToLinkOrder(routines_);
    if (llvm::Error error = linker_.add(library, std::move(object.file))) {
      return LinkError(std::move(error));
    }
    for (size_t i = 0; i < object.kernels.size(); ++i) {
      HostKernel& kernel = object.kernels[i];
      HLOKIT_ASSIGN_OR_RETURN(kernel.entry, Find<KernelEntry>(library, ptx::KernelSymbol(i)));
      for (size_t t = 0; t < kernel.tables.size(); ++t) {
        HLOKIT_ASSIGN_OR_RETURN(kernel.tables[t].data,
                                Find<std::byte*>(library, ptx::TableSymbol(t)));
      }
    }
    return absl::OkStatus();
  }

  template <typename Pointer>
  absl::StatusOr<Pointer> Find(orc::JITDylib& library, std::string_view name) {
    llvm::Expected<orc::ExecutorSymbolDef> symbol = session_.lookup({&library}, name);
    if (!symbol) return LinkError(symbol.takeError());
    return symbol->getAddress().toPtr<Pointer>();
  }

  absl::Status LinkError(llvm::Error error) const {
    return Unimplemented("Host cannot link a kernel: ", link_errors_,
                         llvm::toString(std::move(error)));
  }

  std::string link_errors_;
  orc::ExecutionSession session_;
  orc::ObjectLinkingLayer linker_;
  orc::JITDylib& routines_;
  std::vector<HostKernel> kernels_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<JitCode>> JitCode::Compile(const Executable& executable,
                                                          const ptx::TranslationOptions& options,
                                                          ThreadPool& pool) {
  auto process = orc::SelfExecutorProcessControl::Create(
      nullptr, std::make_unique<orc::InPlaceTaskDispatcher>());
  if (!process) return absl::InternalError(llvm::toString(process.takeError()));
  auto code = std::make_unique<OrcCode>(std::move(*process));
  HLOKIT_RETURN_IF_ERROR(code->Link(executable, CompileUnits(executable, options, pool)));
  return code;
}

}  // namespace hlokit
