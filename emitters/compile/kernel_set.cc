#include "emitters/compile/kernel_set.h"

#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "support/files.h"

namespace hlokit {
namespace {

constexpr size_t kLongestStem = 64;
// What an empty kernel costs to compile, in nodes.
constexpr int64_t kKernelWeight = 40;

// The number makes it unique.
std::string KernelName(std::string_view instruction, int number) {
  const std::string stem = PlainName(instruction, kLongestStem);
  const bool starts_with_letter = !stem.empty() && absl::ascii_isalpha(stem.front());
  return absl::StrCat(starts_with_letter ? "" : "kernel", stem, "_k", number);
}

int64_t WeightOf(const KernelPlan& kernel) {
  int64_t weight = kKernelWeight;
  for (const Body* body : BodiesOf(kernel)) weight += std::ssize(body->nodes);
  return weight;
}

}  // namespace

KernelSet CollectKernels(const Program& program) {
  KernelSet set;
  for (const FusionPlan& plan : program.plans) set.number_of.emplace_back(plan.kernels.size(), -1);
  absl::flat_hash_map<std::string, int> number_of_key;
  for (const ProgramStep& step : program.steps) {
    if (step.kind != ProgramStep::Kind::kLaunch) continue;
    int& number = set.number_of[step.plan][step.kernel];
    if (number >= 0) continue;
    const KernelPlan& kernel = program.plans[step.plan].kernels[step.kernel];
    const auto [found, is_new] = number_of_key.try_emplace(KernelKey(kernel), set.kernels.size());
    number = found->second;
    if (is_new) set.kernels.push_back({KernelName(step.instruction->name(), number), &kernel});
  }
  return set;
}

std::vector<Batch> MakeBatches(std::span<const NamedKernel> kernels, int64_t weight) {
  std::vector<Batch> batches;
  while (!kernels.empty()) {
    Batch& batch = batches.emplace_back();
    size_t count = 0;
    while (count < kernels.size() && batch.weight < weight) {
      batch.weight += WeightOf(*kernels[count++].plan);
    }
    batch.kernels = kernels.first(count);
    kernels = kernels.subspan(count);
  }
  return batches;
}

}  // namespace hlokit
