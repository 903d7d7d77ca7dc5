#include "xla_passes/kernel_builder/sharing.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "xla_passes/kernel_builder/kernel_assembler.h"

namespace hlokit {
namespace {

constexpr size_t kLeastVariants = 8;
constexpr size_t kMostImmediates = 16;
// Below this size of arrays and of offsets, adding a loaded offset cannot overflow 32 bits.
constexpr int64_t kLargest = 1 << 30;

struct Member {
  FusionPlan* plan;
  KernelPlan* kernel;
};

// A node that has different numbers in the members of a family.
struct Immediate {
  size_t body;
  NodeId node;
  // For an offset, the least and the greatest.
  int64_t low;
  int64_t high;
};

std::span<const std::byte> BytesOf(const Node& constant) {
  return constant.instruction->literal().bytes().first(ByteWidth(constant.type));
}

// Whether code that divides by the constant, or raises to it, would be much slower without knowing
// it.
bool NeedsToBeKnown(const Body& body, NodeId constant) {
  return std::ranges::any_of(body.nodes, [&](const Node& user) {
    if (user.kind != NodeKind::kElementwise || user.operands.back() != constant) return false;
    const Op op = user.instruction->op();
    return op == Op::kDivide || op == Op::kRemainder || op == Op::kPower;
  });
}

// Empty if the family is better left as it is.
std::vector<Immediate> FindImmediates(std::span<const Member> family) {
  std::vector<std::vector<Body*>> bodies;
  for (const Member& member : family) bodies.push_back(BodiesOf(*member.kernel));
  std::vector<Immediate> immediates;
  for (size_t b = 0; b < bodies[0].size(); ++b) {
    for (NodeId id = 0; id < std::ssize(bodies[0][b]->nodes); ++id) {
      const Node& first = bodies[0][b]->nodes[id];
      if (!HasImmediate(first)) continue;
      Immediate immediate = {b, id, first.value, first.value};
      bool constants_differ = false;
      for (const std::vector<Body*>& own : bodies) {
        const Node& node = own[b]->nodes[id];
        immediate.low = std::min(immediate.low, node.value);
        immediate.high = std::max(immediate.high, node.value);
        constants_differ |=
            node.kind == NodeKind::kConstant && !std::ranges::equal(BytesOf(node), BytesOf(first));
      }
      if (!constants_differ && immediate.low == immediate.high) continue;
      if (immediates.size() == kMostImmediates || immediate.high >= kLargest ||
          immediate.low <= -kLargest || (constants_differ && NeedsToBeKnown(*bodies[0][b], id))) {
        return {};
      }
      immediates.push_back(immediate);
    }
  }
  return immediates;
}

// Adds a node to `region`, just before `user`.
NodeId InsertBefore(NodeId user, Node node, Body& body, Region& region) {
  const auto id = static_cast<NodeId>(body.nodes.size());
  body.nodes.push_back(std::move(node));
  region.nodes.insert(std::ranges::find(region.nodes, user), id);
  return id;
}

// Takes the number from element `position` of the kernel's first argument.
void LoadImmediate(const Immediate& immediate, int64_t position, Body& body) {
  const NodeId id = immediate.node;
  Region& region = *std::ranges::find_if(
      body.regions, [&](const Region& r) { return std::ranges::count(r.nodes, id) > 0; });
  const auto insert = [&](Node node) { return InsertBefore(id, std::move(node), body, region); };
  Node node = body.nodes[id];
  Node load = {.kind = NodeKind::kLoad,
               .type = node.type,
               .value = position,
               .operands = {insert({.kind = NodeKind::kIndex})}};
  if (node.kind == NodeKind::kConstant) {
    body.nodes[id] = std::move(load);
    return;
  }
  load.type = ElementType::kS32;
  const NodeId excess = insert({.kind = NodeKind::kRuntimeIndex,
                                .value = immediate.high - immediate.low,
                                .operands = {insert(std::move(load))}});
  if (node.kind == NodeKind::kIndex) {
    node = {.kind = NodeKind::kAdd,
            .operands = {insert({.kind = NodeKind::kIndex, .value = immediate.low}), excess}};
  } else {
    node.value = immediate.low;
    node.operands[0] = insert({.kind = NodeKind::kAdd, .operands = {node.operands[0], excess}});
  }
  body.nodes[id] = std::move(node);
}

// Gives the member one table for each type of immediate.
void Generalize(const Member& member, std::span<const Immediate> immediates) {
  const std::vector<Body*> bodies = BodiesOf(*member.kernel);
  std::map<ElementType, std::vector<Immediate>> by_type;
  for (const Immediate& immediate : immediates) {
    const Node& node = bodies[immediate.body]->nodes[immediate.node];
    by_type[node.kind == NodeKind::kConstant ? node.type : ElementType::kS32].push_back(immediate);
  }
  for (const auto& [type, own] : by_type) {
    const auto buffer = static_cast<int>(member.plan->buffers.size());
    Literal table(Shape::Array(type, Dims{std::ssize(own)}));
    PrependArgument({buffer, KernelArgument::Use::kRead, type, table.shape().storage_bits()},
                    *member.kernel);
    for (int64_t i = 0; i < table.size(); ++i) {
      Body& body = *bodies[own[i].body];
      const Node& node = body.nodes[own[i].node];
      if (node.kind == NodeKind::kConstant) {
        std::ranges::copy(BytesOf(node), &table.bytes()[i * ByteWidth(type)]);
      } else {
        table.SetBits(i, node.value - own[i].low);
      }
      LoadImmediate(own[i], i, body);
    }
    const Instruction* array =
        member.plan->flat->entry()->AddConstant(std::move(table), "immediates");
    member.plan->buffers.emplace_back(PlanBuffer::Kind::kConstant, 0, array);
  }
}

bool HasManyVariants(std::span<const Member> family) {
  absl::flat_hash_set<std::string> variants;
  for (size_t i = 0; i < family.size() && variants.size() < kLeastVariants; ++i)
    variants.insert(KernelKey(*family[i].kernel));
  return variants.size() == kLeastVariants;
}

}  // namespace

void ShareKernels(std::span<FusionPlan> plans) {
  absl::flat_hash_map<std::string, size_t> numbers;
  std::vector<std::vector<Member>> families;
  for (FusionPlan& plan : plans) {
    const auto is_huge = [](const PlanBuffer& buffer) {
      return buffer.array->shape().element_count() >= kLargest;
    };
    if (std::ranges::any_of(plan.buffers, is_huge)) continue;
    for (KernelPlan& kernel : plan.kernels) {
      if (!kernel.functions.empty()) continue;
      const auto [found, is_new] =
          numbers.try_emplace(KeyWithoutImmediates(kernel), families.size());
      if (is_new) families.emplace_back();
      families[found->second].push_back({&plan, &kernel});
    }
  }
  for (const std::vector<Member>& family : families) {
    if (family.size() < kLeastVariants || !HasManyVariants(family)) continue;
    const std::vector<Immediate> immediates = FindImmediates(family);
    for (const Member& member : family) Generalize(member, immediates);
  }
}

}  // namespace hlokit
