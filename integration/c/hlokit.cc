#include "integration/c/hlokit.h"

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hlo/load_module.h"
#include "integration/c/contain.h"
#include "integration/c/request.h"
#include "integration/c/rewrite.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

// C structs, handed out as an array of pointers so that they can grow.
template <typename T>
class Table {
 public:
  void Add(T row) { rows_.push_back(row); }
  void Publish(const T* const*& pointers, size_t& count) {
    for (const T& row : rows_) pointers_.push_back(&row);
    pointers = pointers_.data();
    count = pointers_.size();
  }

 private:
  std::vector<T> rows_;
  std::vector<const T*> pointers_;
};

// An HlokitResult and the storage behind it.
class Result : public HlokitResult {
 public:
  Result(HlokitCode failure, std::string_view text)
      : HlokitResult{.code = failure, .module = ""}, message_(text) {
    message = message_.c_str();
  }

  Result(Rewritten rewritten, std::vector<std::string> warnings)
      : HlokitResult{.code = kHlokitOk, .message = "", .changed = rewritten.changed},
        rewritten_(std::move(rewritten)),
        warnings_(std::move(warnings)) {
    module = rewritten_.module.c_str();
    module_size = rewritten_.module.size();
    for (const std::string& warning : warnings_) remarks_.Add({"warning", "", warning.c_str()});
    texts_.reserve(rewritten_.remarks.size());
    for (const Remark& remark : rewritten_.remarks) {
      remarks_.Add({remark.decision.c_str(), remark.subject.c_str(),
                    texts_.emplace_back(remark.ToString()).c_str()});
    }
    for (const Edit& edit : rewritten_.edits) {
      edits_.Add({edit.kind, edit.computation.c_str(), edit.instruction.c_str()});
    }
    for (const KernelCall& call : rewritten_.kernels) {
      kernels_.Add({call.instruction.c_str(), call.kernel.name.c_str(), call.code.ptx.c_str(),
                    call.kernel.blocks[0], call.kernel.threads_per_block});
    }
    remarks_.Publish(remarks, remark_count);
    edits_.Publish(edits, edit_count);
    kernels_.Publish(kernels, kernel_count);
  }

  Result(const Result&) = delete;
  Result& operator=(const Result&) = delete;

 private:
  std::string message_;
  Rewritten rewritten_;
  std::vector<std::string> warnings_;
  std::vector<std::string> texts_;
  Table<HlokitRemark> remarks_;
  Table<HlokitEdit> edits_;
  Table<HlokitKernel> kernels_;
};

// For when not even a message can be allocated.
constexpr HlokitResult kOutOfMemory = {
    .code = kHlokitExhausted, .message = "out of memory", .module = ""};

HlokitCode CodeOf(const absl::Status& status) {
  if (absl::IsInvalidArgument(status)) return kHlokitInvalidCall;
  if (absl::IsUnimplemented(status)) return kHlokitUnsupported;
  return absl::IsResourceExhausted(status) ? kHlokitExhausted : kHlokitInternal;
}

absl::StatusOr<std::unique_ptr<Result>> Serve(const void* module, size_t size, const char* passes,
                                              const char* const* options) {
  if (passes == nullptr || (module == nullptr && size > 0)) {
    return Invalid("the module and the passes must not be null");
  }
  std::vector<std::string_view> listed;
  while (options != nullptr && *options != nullptr) listed.emplace_back(*options++);
  HLOKIT_ASSIGN_OR_RETURN(const Request request, ParseRequest(passes, listed));

  absl::StatusOr<LoadedModule> input =
      LoadModuleFromBytes({static_cast<const char*>(module), size}, request.file);
  if (!input.ok()) return std::make_unique<Result>(kHlokitInvalidModule, input.status().message());
  HLOKIT_ASSIGN_OR_RETURN(Rewritten rewritten, RewriteModule(*input->module, request));
  return std::make_unique<Result>(std::move(rewritten), std::move(input->warnings));
}

}  // namespace
}  // namespace hlokit

int hlokit_api_version() { return HLOKIT_API_VERSION; }

const char* hlokit_version() { return HLOKIT_VERSION; }

const HlokitResult* hlokit_rewrite(const void* module, size_t module_size, const char* passes,
                                   const char* const* options) {
  try {
    std::unique_ptr<hlokit::Result> result;
    const absl::Status status = hlokit::RunContained([&]() -> absl::Status {
      HLOKIT_ASSIGN_OR_RETURN(result, hlokit::Serve(module, module_size, passes, options));
      return absl::OkStatus();
    });
    if (status.ok()) return result.release();
    return new hlokit::Result(hlokit::CodeOf(status), status.message());
  } catch (...) {
    return &hlokit::kOutOfMemory;
  }
}

void hlokit_result_free(const HlokitResult* result) {
  if (result != &hlokit::kOutOfMemory) delete static_cast<const hlokit::Result*>(result);
}
