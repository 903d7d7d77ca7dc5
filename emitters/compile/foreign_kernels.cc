#include "emitters/compile/foreign_kernels.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "absl/strings/match.h"
#include "hlo/text/lexer.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/MLIRContext.h"
#include "support/status_macros.h"

namespace hlokit {
namespace {

constexpr int64_t kMaxThreadsPerBlock = 1024;

// MLIR's parser recurses for each open bracket.
bool NestsTooDeeply(std::string_view text) {
  constexpr int kMaxDepth = 256;
  int depth = 0;
  return std::ranges::any_of(text, [&](char c) {
    if (absl::StrContains("[{(", c)) ++depth;
    if (absl::StrContains("]})", c) && depth > 0) --depth;
    return depth > kMaxDepth;
  });
}

// The backend_config is an MLIR dictionary.
class ConfigReader {
 public:
  explicit ConfigReader(const Instruction& call) : call_(call) {}

  absl::StatusOr<ForeignKernel> Read() {
    HLOKIT_RETURN_IF_ERROR(Parse());
    HLOKIT_ASSIGN_OR_RETURN(const std::string type, Text("kernel_type"));
    if (type != "ptx") return Error("has the kernel_type '", type, "', and XLA takes only 'ptx'");
    ForeignKernel foreign = {.kernel = {.may_exit_early = true}};
    Kernel& kernel = foreign.kernel;
    HLOKIT_ASSIGN_OR_RETURN(kernel.name, Text("name"));
    HLOKIT_ASSIGN_OR_RETURN(foreign.ptx, Text("kernel_data"));
    HLOKIT_ASSIGN_OR_RETURN(kernel.dynamic_shared_bytes, Count("shared_mem_bytes", 0));
    HLOKIT_ASSIGN_OR_RETURN(const auto grid, Sizes("grid_"));
    HLOKIT_ASSIGN_OR_RETURN(const auto block, Sizes("block_"));
    if (static_cast<double>(block[0]) * block[1] * block[2] > kMaxThreadsPerBlock) {
      return Error("asks for blocks of over ", kMaxThreadsPerBlock, " threads");
    }
    kernel.blocks = {grid[0], grid[1]};
    kernel.grid_z = grid[2];
    kernel.threads_per_block = static_cast<int>(block[0] * block[1] * block[2]);
    kernel.block_y = static_cast<int>(block[1]);
    kernel.block_z = static_cast<int>(block[2]);
    HLOKIT_ASSIGN_OR_RETURN(foreign.result_places, ResultPlaces());
    return foreign;
  }

 private:
  template <typename... Parts>
  absl::Status Error(const Parts&... parts) const {
    return call_.Error(absl::StatusCode::kInvalidArgument, "the backend_config of a PTX call ",
                       parts...);
  }

  absl::Status Parse() {
    std::string text(call_.text(Attr::kBackendConfig));
    if (text.starts_with('"')) Lexer(call_.text(Attr::kBackendConfig)).String(text);
    if (NestsTooDeeply(text)) return Error("nests too deeply");
    std::string problem;
    const mlir::ScopedDiagnosticHandler handler(
        &context_, [&](mlir::Diagnostic& diagnostic) { problem = ": " + diagnostic.str(); });
    config_ = mlir::dyn_cast_or_null<mlir::DictionaryAttr>(mlir::parseAttribute(text, &context_));
    return config_ ? absl::OkStatus() : Error("is no MLIR dictionary", problem);
  }

  absl::StatusOr<std::string> Text(std::string_view key) const {
    const auto text = config_.getAs<mlir::StringAttr>(key);
    if (!text || text.empty()) return Error("needs the string ", key);
    return text.str();
  }

  // -1 for what is no count.
  static int64_t CountOf(mlir::Attribute attribute) {
    const auto number = mlir::dyn_cast_or_null<mlir::IntegerAttr>(attribute);
    return number && number.getValue().isIntN(31) ? number.getValue().getSExtValue() : -1;
  }

  absl::StatusOr<int64_t> Count(std::string_view key, int64_t least) const {
    const int64_t count = CountOf(config_.get(key));
    if (count < least) return Error("needs ", key, ", an integer from ", least, " to 2^31 - 1");
    return count;
  }

  absl::StatusOr<std::array<int64_t, 3>> Sizes(std::string_view prefix) const {
    std::array<int64_t, 3> sizes = {};
    for (int axis = 0; axis < 3; ++axis) {
      HLOKIT_ASSIGN_OR_RETURN(sizes[axis], Count(std::string(prefix) + "xyz"[axis], 1));
    }
    return sizes;
  }

  absl::StatusOr<std::vector<int64_t>> ResultPlaces() const {
    std::vector<int64_t> places;
    if (!config_.contains("output_indices")) return places;
    const auto list = config_.getAs<mlir::ArrayAttr>("output_indices");
    if (!list) return Error("needs output_indices in square brackets");
    for (const mlir::Attribute place : list) {
      if (CountOf(place) <= (places.empty() ? -1 : places.back())) {
        return Error("needs output_indices that ascend from 0 or more");
      }
      places.push_back(CountOf(place));
    }
    return places;
  }

  const Instruction& call_;
  mlir::MLIRContext context_{mlir::MLIRContext::Threading::DISABLED};
  mlir::DictionaryAttr config_;
};

absl::Status CheckResultPlaces(const ForeignKernel& foreign, const ProgramStep& step) {
  const std::vector<int64_t>& places = foreign.result_places;
  const int64_t results = std::ssize(step.uses) - step.instruction->operand_count();
  if (places.empty() || (std::ssize(places) == results && places.back() < std::ssize(step.uses))) {
    return absl::OkStatus();
  }
  return step.instruction->Error(absl::StatusCode::kInvalidArgument,
                                 "the output_indices of a PTX call must place its ", results,
                                 " results among ", step.uses.size(), " parameters");
}

}  // namespace

absl::StatusOr<ForeignKernels> CollectForeignKernels(const Program& program) {
  ForeignKernels set;
  absl::flat_hash_map<std::string_view, int> number_of_config;
  for (const ProgramStep& step : program.steps) {
    if (step.kind != ProgramStep::Kind::kPtxCall) continue;
    const Instruction& call = *step.instruction;
    const auto [found, is_new] =
        number_of_config.try_emplace(call.text(Attr::kBackendConfig), set.kernels.size());
    if (is_new) {
      HLOKIT_ASSIGN_OR_RETURN(set.kernels.emplace_back(), ConfigReader(call).Read());
    }
    HLOKIT_RETURN_IF_ERROR(CheckResultPlaces(set.kernels[found->second], step));
    set.number_of[&call] = found->second;
  }
  return set;
}

}  // namespace hlokit
