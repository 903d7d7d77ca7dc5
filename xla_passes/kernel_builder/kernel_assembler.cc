#include "xla_passes/kernel_builder/kernel_assembler.h"

#include <algorithm>
#include <ranges>
#include <type_traits>
#include <utility>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "xla_passes/kernel_ir/overwriting.h"

namespace hlokit {
namespace {

using Use = KernelArgument::Use;

int ThreadsPerBlock(std::span<const Part> parts) {
  int threads = 1;
  for (const Part& part : parts) {
    const auto wanted = [&](const auto& own) { return own.WantedThreads(parts.size() == 1); };
    threads = std::max(threads, std::visit(wanted, part.schedule));
  }
  return threads;
}

// The buffers that the schedule itself writes, rather than a store of its body.
std::vector<int*> TargetsOf(Schedule& schedule) {
  std::vector<int*> present;
  ForEachField(schedule, [&]<typename Field>(Field& field) {
    if constexpr (std::is_same_v<Field, std::vector<int>>) {
      for (int& target : field) {
        if (target >= 0) present.push_back(&target);
      }
    }
  });
  return present;
}

// Numbers a kernel's arguments: first those that it only reads, each group in the plan's order.
void NumberArguments(KernelPlan& kernel, const FusionPlan& plan) {
  absl::flat_hash_map<int, Use> uses;
  std::vector<int*> references;
  for (Body* body : BodiesOf(kernel)) {
    for (Node& node : body->nodes) {
      if (node.kind != NodeKind::kLoad && node.kind != NodeKind::kStore) continue;
      references.push_back(&node.ref);
      Use& use = uses.try_emplace(node.ref, Use::kRead).first->second;
      if (node.kind == NodeKind::kLoad) continue;
      const PlanBuffer& buffer = plan.buffers[node.ref];
      const bool whole_bytes = node.lanes * buffer.array->shape().storage_bits() >= 8;
      use = whole_bytes && buffer.starts_as < 0 ? Use::kWrite : Use::kUpdate;
    }
  }
  for (Part& part : kernel.parts) {
    const bool fills =
        std::visit([](const auto& own) { return own.fills_targets(); }, part.schedule);
    for (int* target : TargetsOf(part.schedule)) {
      references.push_back(target);
      const bool whole_bytes = plan.buffers[*target].array->shape().storage_bits() >= 8;
      uses[*target] = fills && whole_bytes ? Use::kWrite : Use::kUpdate;
    }
  }
  for (const auto [buffer, use] : uses) {
    const Shape& shape = plan.buffers[buffer].array->shape();
    kernel.arguments.push_back({buffer, use, shape.type(), shape.storage_bits()});
  }
  std::ranges::sort(kernel.arguments, {}, [](const KernelArgument& argument) {
    return std::pair(argument.use != Use::kRead, argument.buffer);
  });
  absl::flat_hash_map<int, int> numbers;
  for (int i = 0; i < std::ssize(kernel.arguments); ++i) numbers[kernel.arguments[i].buffer] = i;
  for (int* reference : references) *reference = numbers.at(*reference);
}

void ListFunctionArguments(KernelPlan& kernel) {
  for (Function& function : std::views::reverse(kernel.functions)) {
    function.arguments = ArraysLoaded(function.body, [&](int callee) -> const auto& {
      return kernel.functions[callee].arguments;
    });
  }
}

int ArgumentOf(const KernelPlan& kernel, int buffer) {
  const auto found = std::ranges::find(kernel.arguments, buffer, &KernelArgument::buffer);
  return found == kernel.arguments.end() ? -1 : static_cast<int>(found - kernel.arguments.begin());
}

}  // namespace

std::vector<int> FunctionsUsed(std::span<const Part> parts, const std::vector<Body>& functions) {
  absl::btree_set<int> used;
  std::vector<const Body*> pending;
  for (const Part& part : parts) {
    for (const Body* body : BodiesOf(part)) pending.push_back(body);
  }
  while (!pending.empty()) {
    const Body* body = pending.back();
    pending.pop_back();
    for (const Node& node : body->nodes) {
      if (node.kind == NodeKind::kCall && used.insert(node.ref).second) {
        pending.push_back(&functions[node.ref]);
      }
    }
  }
  return {used.begin(), used.end()};
}

std::vector<int> ArraysLoaded(const Body& body,
                              absl::FunctionRef<const std::vector<int>&(int)> of_callee) {
  absl::btree_set<int> arrays;
  for (const Node& node : body.nodes) {
    if (node.kind == NodeKind::kLoad) arrays.insert(node.ref);
    if (node.kind == NodeKind::kCall) {
      arrays.insert(of_callee(node.ref).begin(), of_callee(node.ref).end());
    }
  }
  return {arrays.begin(), arrays.end()};
}

KernelPlan AssembleKernel(std::vector<Part> parts, const std::vector<Body>& functions,
                          const FusionPlan& plan) {
  KernelPlan kernel = {.threads_per_block = ThreadsPerBlock(parts)};
  absl::flat_hash_map<int, int> function_numbers;
  const std::vector<int> used = FunctionsUsed(parts, functions);
  for (const int index : std::views::reverse(used)) {
    function_numbers[index] = static_cast<int>(kernel.functions.size());
    kernel.functions.push_back({plan.flat->entry()->instructions()[index], functions[index]});
  }
  kernel.parts = std::move(parts);
  for (Part& part : kernel.parts) {
    const auto count = [&](const auto& own) { return own.BlockCount(kernel.threads_per_block); };
    part.blocks = std::visit(count, part.schedule);
  }
  for (Body* body : BodiesOf(kernel)) {
    for (Node& node : body->nodes) {
      if (node.kind == NodeKind::kCall) node.ref = function_numbers.at(node.ref);
    }
  }
  NumberArguments(kernel, plan);
  ListFunctionArguments(kernel);
  return kernel;
}

void PrependArgument(const KernelArgument& argument, KernelPlan& kernel) {
  kernel.arguments.insert(kernel.arguments.begin(), argument);
  for (Body* body : BodiesOf(kernel)) {
    for (Node& node : body->nodes) {
      if (node.kind == NodeKind::kLoad || node.kind == NodeKind::kStore) ++node.ref;
    }
  }
  for (Part& part : kernel.parts) {
    for (int* target : TargetsOf(part.schedule)) ++*target;
  }
  ListFunctionArguments(kernel);
}

void AllowUpdatesInPlace(FusionPlan& plan) {
  std::vector<int> claims(plan.buffers.size());
  for (const PlanBuffer& buffer : plan.buffers) {
    if (buffer.starts_as >= 0) ++claims[buffer.starts_as];
  }
  for (int number = 0; number < std::ssize(plan.buffers); ++number) {
    PlanBuffer& buffer = plan.buffers[number];
    if (buffer.starts_as < 0 || claims[buffer.starts_as] > 1) continue;
    const auto uses = [](int wanted) {
      return [=](const KernelPlan& kernel) { return ArgumentOf(kernel, wanted) >= 0; };
    };
    const auto writer = std::ranges::find_if(plan.kernels, uses(number));
    if (writer == plan.kernels.end()) {
      buffer.in_place = true;
    } else if (std::none_of(writer + 1, plan.kernels.end(), uses(buffer.starts_as))) {
      const int from = ArgumentOf(*writer, buffer.starts_as);
      const int to = ArgumentOf(*writer, number);
      buffer.in_place = from < 0 || CanOverwrite(*writer, from, to);
      if (buffer.in_place && from >= 0) Overwrite(*writer, from, to);
    }
  }
}

}  // namespace hlokit
