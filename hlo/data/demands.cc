#include "hlo/data/demands.h"

#include <algorithm>
#include <cstddef>
#include <span>

#include "absl/container/flat_hash_map.h"
#include "hlo/data/scatter_indices.h"
#include "hlo/ir/attribute.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/op.h"
#include "hlo/ir/shape.h"

namespace hlokit {
namespace {

// How a value is made from one of its sources.
enum class Link : uint8_t {
  kSame,      // The same values in the same order.
  kMoved,     // Some of the same values.
  kMixed,     // Similar values, place by place.
  kCombined,  // Similar values, from anywhere.
};

InputDemand PassedBack(InputDemand demand, Link link) {
  if (demand.scatter != nullptr && (link == Link::kMoved || link == Link::kCombined)) {
    demand.flags |= InputDemand::kRearranged;
  }
  if (link == Link::kMixed || link == Link::kCombined) {
    demand.flags &= ~(InputDemand::kNearOne | InputDemand::kCompared);
    demand.fan_in = 0;
    demand.reducer = nullptr;
  }
  return demand;
}

InputDemand Merged(InputDemand a, const InputDemand& b) {
  a.flags |= b.flags;
  if (a.index_limit == 0 || (b.index_limit != 0 && b.index_limit < a.index_limit)) {
    a.index_limit = b.index_limit;
  }
  a.fan_in = std::max(a.fan_in, b.fan_in);
  if (a.scatter == nullptr) a.scatter = b.scatter;
  if (a.reducer == nullptr) a.reducer = b.reducer;
  return a;
}

// The leaves of all instructions, each linked to those that it is made from.
class DemandGraph {
 public:
  explicit DemandGraph(const Module& module) {
    for (const Computation* computation : module.computations()) {
      for (const Instruction* instruction : computation->instructions()) {
        first_leaf_[instruction] = nodes_.size();
        nodes_.resize(nodes_.size() + instruction->shape().leaf_count());
      }
    }
  }

  // Links leaves of `value` to those of `source` in order, from the given ones, while both last.
  void Connect(const Instruction* value, const Instruction* source, Link link, int value_leaf = 0,
               int source_leaf = 0) {
    const int count = std::min(value->shape().leaf_count() - value_leaf,
                               source->shape().leaf_count() - source_leaf);
    const size_t from = first_leaf_.at(value) + value_leaf;
    const size_t to = first_leaf_.at(source) + source_leaf;
    for (int i = 0; i < count; ++i) nodes_[from + i].sources.push_back({to + i, link});
  }

  void Require(const Instruction* array, const InputDemand& demand) {
    if (array->shape().is_array()) Tighten(first_leaf_.at(array), demand);
  }

  void Propagate() {
    while (!pending_.empty()) {
      const Node& node = nodes_[pending_.back()];
      pending_.pop_back();
      for (const Source& source : node.sources) {
        Tighten(source.node, PassedBack(node.demand, source.link));
      }
    }
  }

  const InputDemand& On(const Instruction* instruction, int leaf) const {
    return nodes_[first_leaf_.at(instruction) + leaf].demand;
  }

 private:
  struct Source {
    size_t node;
    Link link;
  };
  struct Node {
    InputDemand demand;
    std::vector<Source> sources;
  };

  void Tighten(size_t node, const InputDemand& demand) {
    const InputDemand merged = Merged(nodes_[node].demand, demand);
    if (merged == nodes_[node].demand) return;
    nodes_[node].demand = merged;
    pending_.push_back(node);
  }

  absl::flat_hash_map<const Instruction*, size_t> first_leaf_;
  std::vector<Node> nodes_;
  std::vector<size_t> pending_;
};

void ConnectCall(const Instruction& caller, const Computation& callee,
                 std::span<Instruction* const> arguments, DemandGraph& graph) {
  graph.Connect(&caller, callee.root(), Link::kSame);
  for (size_t i = 0; i < arguments.size(); ++i) {
    graph.Connect(callee.parameters()[i], arguments[i], Link::kSame);
  }
}

void ConnectLoop(const Instruction& loop, DemandGraph& graph) {
  const Computation& body = *loop.callee(Attr::kBody);
  ConnectCall(loop, body, loop.operands(), graph);
  for (const Computation* callee : loop.callees()) {
    graph.Connect(callee->parameters()[0], &loop, Link::kSame);
  }
  graph.Connect(&loop, loop.operand(0), Link::kSame);
}

void ConnectStructure(const Instruction& instruction, DemandGraph& graph) {
  const std::span<Instruction* const> operands = instruction.operands();
  int leaf = 0;
  switch (instruction.op()) {
    case Op::kTuple:
      for (const Instruction* operand : operands) {
        graph.Connect(&instruction, operand, Link::kSame, leaf);
        leaf += operand->shape().leaf_count();
      }
      return;
    case Op::kGetTupleElement:
      for (int64_t i = 0; i < instruction.integer(Attr::kIndex); ++i) {
        leaf += operands[0]->shape().elements()[i].leaf_count();
      }
      return graph.Connect(&instruction, operands[0], Link::kSame, 0, leaf);
    case Op::kCall:
    case Op::kFusion:
      return ConnectCall(instruction, *instruction.callees()[0], operands, graph);
    case Op::kConditional:
      for (const Computation* branch : instruction.callees()) {
        ConnectCall(instruction, *branch, operands.subspan(++leaf, 1), graph);
      }
      return;
    case Op::kWhile:
      return ConnectLoop(instruction, graph);
    default:
      return;
  }
}

void ConnectSources(const Instruction& instruction, DemandGraph& graph) {
  const std::span<Instruction* const> operands = instruction.operands();
  const auto connect = [&](std::span<Instruction* const> sources, Link link) {
    for (const Instruction* source : sources) graph.Connect(&instruction, source, link);
  };
  switch (instruction.op()) {
    case Op::kBitcast:
    case Op::kConvert:
    case Op::kCopy:
    case Op::kCustomCall:
    case Op::kOptBarrier:
    case Op::kReshape:
      return connect(operands, Link::kSame);
    case Op::kBroadcast: {
      const bool repeats =
          instruction.shape().element_count() > operands[0]->shape().element_count();
      return connect(operands, repeats ? Link::kMoved : Link::kSame);
    }
    case Op::kSelect:
      return connect(operands.subspan(1), Link::kSame);
    case Op::kDynamicSlice:
    case Op::kGather:
    case Op::kReverse:
    case Op::kSlice:
    case Op::kTranspose:
      return connect(operands.first(1), Link::kMoved);
    case Op::kDynamicUpdateSlice:
    case Op::kPad:
      return connect(operands.first(2), Link::kMoved);
    case Op::kConcatenate:
      return connect(operands, Link::kMoved);
    case Op::kMultiply:
      // A square is positive whatever its operand is.
      return connect(operands.first(operands[0] == operands[1] ? 0 : 2), Link::kMixed);
    case Op::kSubtract:
      return connect(operands.first(IsFloat(instruction.shape().type()) ? 0 : 1), Link::kMixed);
    case Op::kAdd:
    case Op::kCbrt:
    case Op::kClamp:
    case Op::kDivide:
    case Op::kMaximum:
    case Op::kMinimum:
    case Op::kSine:
    case Op::kTanh:
      return connect(operands, Link::kMixed);
    case Op::kReduce:
    case Op::kReduceWindow:
      return connect(operands.first(1), Link::kCombined);
    default:
      return ConnectStructure(instruction, graph);
  }
}

void RequireStarts(const Instruction& slicer, const Shape& slice, int first_start,
                   DemandGraph& graph) {
  const Shape& operand = slicer.operand(0)->shape();
  for (int d = 0; d < operand.rank() && first_start + d < slicer.operand_count(); ++d) {
    graph.Require(slicer.operand(first_start + d),
                  {.index_limit = operand.dim(d) - slice.dim(d) + 1});
  }
}

void RequireGatherIndices(const Instruction& gather, DemandGraph& graph) {
  // An index that cannot move its slice would only hide the others' range.
  for (const int64_t d : gather.dims(Attr::kStartIndexMap)) {
    const int64_t room = gather.operand(0)->shape().dim(d) - gather.dims(Attr::kSliceSizes)[d];
    if (room > 0) graph.Require(gather.operand(1), {.index_limit = room + 1});
  }
}

void RequireScatterIndices(const Instruction& scatter, DemandGraph& graph) {
  const Instruction* indices = scatter.operand(scatter.operand_count() / 2);
  const Dims extents = ScatterExtents(scatter);
  for (const int64_t d : scatter.dims(Attr::kScatterDimsToOperandDims)) {
    graph.Require(indices, {.index_limit = scatter.operand(0)->shape().dim(d) - extents[d] + 1});
  }
  if (NeedsUniqueIndices(scatter) || scatter.flag(Attr::kIndicesAreSorted)) {
    graph.Require(indices, {.scatter = &scatter});
  }
}

void RequireReductionOperands(const Instruction& reduce, DemandGraph& graph) {
  const Instruction* root = reduce.callee(Attr::kToApply)->root();
  const int count = reduce.operand_count() / 2;
  for (int i = 0; i < count; ++i) {
    const Instruction* combine = root->op() == Op::kTuple ? root->operand(i) : root;
    graph.Require(reduce.operand(count + i), {.reducer = combine});
    if (combine->op() == Op::kMultiply) {
      graph.Require(reduce.operand(i), {.flags = InputDemand::kNearOne});
    }
  }
}

int64_t FanIn(const Instruction& contraction) {
  const Shape& weights = contraction.operand(1)->shape();
  if (contraction.op() == Op::kConvolution) {
    const int64_t features = weights.dim(contraction.convolution_dims().kernel_output_feature);
    return weights.element_count() / std::max<int64_t>(features, 1);
  }
  int64_t terms = 1;
  for (const int64_t d : contraction.dims(Attr::kRhsContractingDims)) terms *= weights.dim(d);
  return terms;
}

void RequireOperands(const Instruction& instruction, DemandGraph& graph) {
  const auto require = [&](int i, const InputDemand& demand) {
    graph.Require(instruction.operand(i), demand);
  };
  switch (instruction.op()) {
    case Op::kLog:
    case Op::kLog2:
    case Op::kLogPlusOne:
    case Op::kRsqrt:
    case Op::kSqrt:
      return require(0, {.flags = InputDemand::kPositive});
    case Op::kPower:
      require(0, {.flags = InputDemand::kPositive});
      return require(1, {.flags = InputDemand::kPositive});
    case Op::kAcosh:
      return require(0, {.flags = InputDemand::kAboveOne});
    case Op::kShiftLeft:
    case Op::kShiftRightArithmetic:
    case Op::kShiftRightLogical:
      return require(1, {.index_limit = BitWidth(instruction.shape().type())});
    case Op::kCompare:
      require(0, {.flags = InputDemand::kCompared});
      return require(1, {.flags = InputDemand::kCompared});
    case Op::kCholesky:
    case Op::kTriangularSolve:
      return require(0, {.flags = InputDemand::kDominant});
    case Op::kConvolution:
    case Op::kDot:
      return require(1, {.fan_in = FanIn(instruction)});
    case Op::kDynamicSlice:
      return RequireStarts(instruction, instruction.shape(), 1, graph);
    case Op::kDynamicUpdateSlice:
      return RequireStarts(instruction, instruction.operand(1)->shape(), 2, graph);
    case Op::kGather:
      return RequireGatherIndices(instruction, graph);
    case Op::kScatter:
      return RequireScatterIndices(instruction, graph);
    case Op::kReduce:
    case Op::kReduceWindow:
      return RequireReductionOperands(instruction, graph);
    case Op::kConditional:
      return require(0, {.index_limit = instruction.operand_count() - 1});
    case Op::kWhile:
      for (const Instruction* test : instruction.callee(Attr::kCondition)->instructions()) {
        graph.Require(test, {.flags = InputDemand::kLoopControl});
      }
      return;
    default:
      return;
  }
}

}  // namespace

std::vector<InputDemand> ArgumentDemands(const Module& module) {
  DemandGraph graph(module);
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      ConnectSources(*instruction, graph);
      RequireOperands(*instruction, graph);
    }
  }
  graph.Propagate();
  std::vector<InputDemand> demands;
  for (const Instruction* parameter : module.entry()->parameters()) {
    for (int leaf = 0, count = parameter->shape().leaf_count(); leaf < count; ++leaf) {
      demands.push_back(graph.On(parameter, leaf));
    }
  }
  return demands;
}

}  // namespace hlokit
