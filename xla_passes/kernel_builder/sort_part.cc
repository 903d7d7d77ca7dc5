#include <utility>

#include "xla_passes/indexing/index.h"
#include "xla_passes/kernel_builder/parts.h"

namespace hlokit {
namespace {

Index AddRowAndPosition(NodeGraph& nodes, const Instruction& sort, const SortSchedule& schedule) {
  const Shape& shape = sort.operand(0)->shape();
  const int64_t sorted = sort.dims(Attr::kDimensions)[0];
  Dims others = shape.layout().minor_to_major;
  others.erase(std::ranges::find(others, sorted));
  Index index(shape.rank());
  SpreadDigits(nodes.AddVariable(schedule.rows), others, shape.dims(), index);
  index[sorted] = nodes.AddVariable(schedule.length);
  return index;
}

}  // namespace

void NumberSortedElements(Module& flat) {
  Computation& body = *flat.entry();
  const int size = body.size();
  for (int i = 0; i < size; ++i) {
    Instruction& sort = *body.instructions()[i];
    if (sort.op() != Op::kSort) continue;
    const Shape& keys = sort.operand(0)->shape();
    const int64_t sorted = sort.dims(Attr::kDimensions)[0];
    const ElementType type = keys.dim(sorted) <= INT32_MAX ? ElementType::kS32 : ElementType::kS64;
    std::vector<Instruction*> operands(sort.operands().begin(), sort.operands().end());
    operands.push_back(
        &body.Add(Op::kIota, keys.WithType(type), {})->Set(Attr::kIotaDimension, sorted));
    sort.set_operands(operands);
  }
  if (body.size() > size) body.Sort();
}

Part SortPart(const KernelContext& kernel, const Instruction& sort, const SortPass& pass,
              std::span<const SortTarget> targets) {
  const Shape& keys = sort.operand(0)->shape();
  SortSchedule schedule = {.pass = pass,
                           .length = keys.dim(sort.dims(Attr::kDimensions)[0]),
                           .comparator = sort.callee(Attr::kToApply)};
  schedule.rows = keys.element_count() / schedule.length;

  BodyBuilder addresses(kernel);
  const Index place = AddRowAndPosition(addresses.nodes(), sort, schedule);
  // Threads are numbered through rows padded to a power of two.
  addresses.nodes().Lower(addresses.indexer().context().Constant(2 * keys.element_count()));
  BodyBuilder reader(kernel);
  const Index index = AddRowAndPosition(reader.nodes(), sort, schedule);
  std::vector<NodeId> offsets;
  std::vector<NodeId> elements;
  for (int i = 0; i < sort.operand_count(); ++i) {
    const auto [buffer, shape] = targets[i];
    schedule.targets.push_back(buffer);
    offsets.push_back(
        addresses.nodes().Lower(OffsetOf(addresses.indexer().context(), place, *shape)));
    elements.push_back(
        pass.is_first() ? reader.Element(*sort.operand(i), index)
                        : reader.nodes().Load(buffer, *shape,
                                              OffsetOf(reader.indexer().context(), index, *shape)));
  }
  schedule.offsets = std::move(addresses).Finish(std::move(offsets));
  return {.schedule = std::move(schedule),
          .body = std::move(reader).Finish(std::move(elements)),
          .hero = &sort};
}

}  // namespace hlokit
