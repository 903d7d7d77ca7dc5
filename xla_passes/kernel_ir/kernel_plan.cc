#include "xla_passes/kernel_ir/kernel_plan.h"

#include <type_traits>

namespace hlokit {
namespace {

// Works on both constant and mutable plans.
template <typename BodyType, typename PartType>
void AppendBodies(PartType& part, std::vector<BodyType*>& bodies) {
  ForEachField(part.schedule, [&]<typename Field>(Field& field) {
    if constexpr (std::is_same_v<Field, BodyType>) bodies.push_back(&field);
  });
  bodies.push_back(&part.body);
}

template <typename BodyType, typename KernelType>
std::vector<BodyType*> AllBodies(KernelType& kernel) {
  std::vector<BodyType*> bodies;
  for (auto& part : kernel.parts) AppendBodies(part, bodies);
  for (auto& function : kernel.functions) bodies.push_back(&function.body);
  return bodies;
}

}  // namespace

int64_t KernelPlan::blocks() const {
  int64_t total = 0;
  for (const Part& part : parts) total += part.blocks;
  return total;
}

std::vector<const Body*> BodiesOf(const Part& part) {
  std::vector<const Body*> bodies;
  AppendBodies(part, bodies);
  return bodies;
}

std::vector<const Body*> BodiesOf(const KernelPlan& kernel) {
  return AllBodies<const Body>(kernel);
}
std::vector<Body*> BodiesOf(KernelPlan& kernel) { return AllBodies<Body>(kernel); }

int64_t SharedBytes(const Part& part) {
  return std::visit([&](const auto& own) { return own.SharedBytes(part.body); }, part.schedule);
}

Folding FoldingOf(const Part& part) {
  return std::visit([](const auto& own) { return own.folding(); }, part.schedule);
}

Cost CostOf(const Part& part, BodyMeter meter) {
  return std::visit([&](const auto& own) { return own.CostOf(part.body, meter); }, part.schedule);
}

std::string Describe(const Schedule& schedule) {
  return std::visit([](const auto& own) { return own.Describe(); }, schedule);
}

}  // namespace hlokit
