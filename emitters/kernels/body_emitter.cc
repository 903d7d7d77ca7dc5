#include "emitters/kernels/body_emitter.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "emitters/scalar/convert.h"
#include "emitters/scalar/elementwise.h"

namespace hlokit {
namespace {

// The schedulers of LLVM and ptxas are superlinear in the length of a basic block, and gain nothing
// from seeing further than this.
constexpr int kMaxBlockLength = 640;

// Clamps an integer of any type to [low, high], where low is -1 or more.
Value ClampToIndex(Value x, int64_t low, int64_t high, ElementType index_type) {
  const bool is_wide = BitWidth(x.type()) > 32 || BitWidth(index_type) > 32;
  if (!IsSignedInteger(x.type())) {
    x = Cast(x, is_wide ? ElementType::kU64 : ElementType::kU32);
  } else {
    x = Cast(x, is_wide ? ElementType::kS64 : ElementType::kS32);
    x = Max(x, x.Integer(low));
  }
  return Cast(Min(x, x.Integer(high)), index_type);
}

Values SelectEach(Value condition, const Values& if_true, const Values& if_false) {
  Values chosen;
  for (size_t i = 0; i < if_true.size(); ++i) {
    chosen.push_back(Select(condition, if_true[i], if_false[i]));
  }
  return chosen;
}

// By node, the instruction that a profiler should show for it, or null. Index arithmetic and loads
// have none of their own, and take a user's. A store takes that of its value.
std::vector<const Instruction*> OriginsOf(const Body& body) {
  std::vector<const Instruction*> origins;
  origins.reserve(body.nodes.size());
  for (const Node& node : body.nodes) {
    origins.push_back(node.kind == NodeKind::kStore ? body.nodes[node.operands[1]].instruction
                                                    : node.instruction);
  }
  for (size_t id = body.nodes.size(); id-- > 0;) {
    for (const NodeId operand : body.nodes[id].operands) {
      if (origins[operand] == nullptr) origins[operand] = origins[id];
    }
  }
  return origins;
}

class BodyEmitter {
 public:
  BodyEmitter(const Frame& frame, const Body& body, const BodyInputs& inputs)
      : frame_(frame),
        builder_(frame.builder),
        body_(body),
        inputs_(inputs),
        origins_(builder_.has_line_info() ? OriginsOf(body) : std::vector<const Instruction*>()),
        values_(body.nodes.size()),
        counters_(body.loops.size()) {}

  Values Run() && {
    if (inputs_.team != nullptr) may_store_ = inputs_.team->has_point;
    EmitRegion(0);
    if (body_.leader_region >= 0) {
      Conjunction is_leader = std::exchange(may_store_, {});
      is_leader.Add(Equal(inputs_.team->member, 0));
      is_leader.Guard([&] { EmitRegion(body_.leader_region); });
    }
    return ValuesOf(body_.results);
  }

 private:
  Values ValuesOf(std::span<const NodeId> ids) const {
    Values values;
    for (const NodeId id : ids) values.push_back(values_[id]);
    return values;
  }

  void EmitRegion(int region) {
    int length = 0;
    for (const NodeId id : body_.regions[region].nodes) {
      if (body_.nodes[id].kind != NodeKind::kMove && ++length % kMaxBlockLength == 0) {
        builder_.EndBlock();
      }
      if (!origins_.empty() && origins_[id] != nullptr) builder_.SetLocation(origins_[id]);
      values_[id] = Emit(id, body_.nodes[id]);
    }
  }

  Value Emit(NodeId id, const Node& node) {
    const Values operands = node.kind == NodeKind::kLoop ? Values() : ValuesOf(node.operands);
    const Value a = operands.empty() ? Value() : operands[0];
    switch (node.kind) {
      case NodeKind::kVariable:
        return inputs_.variables[node.ref];
      case NodeKind::kCounter:
        return counters_[node.ref];
      case NodeKind::kIndex:
        return frame_.Index(node.value);
      case NodeKind::kAdd:
        return a + operands[1];
      case NodeKind::kMultiply:
        return a * node.value;
      case NodeKind::kDivide:
        return Quotient(a, node.value);
      case NodeKind::kRemainder:
        return Remainder(a, node.value);
      case NodeKind::kLimit:
        return AsSigned(Min(AsUnsigned(a), AsUnsigned(frame_.Index(node.value))));
      case NodeKind::kRuntimeIndex:
        return ClampToIndex(a, node.low, node.value, frame_.index_type());
      case NodeKind::kWithin:
        return AsUnsigned(a) <= node.value;
      case NodeKind::kAnd:
        return a & operands[1];
      case NodeKind::kConstant:
        return node.instruction == nullptr ? builder_.Zero(node.type)
                                           : EmitConstant(builder_, node.instruction->literal());
      case NodeKind::kIota:
      case NodeKind::kMove:
        return Convert(a, node.type);
      case NodeKind::kLoad:
        if (node.lanes > 1 && !body_.results.empty() && id == body_.results[0])
          return frame_.arrays[node.ref].AddressOf(a, node.value);

        return Keep(id, frame_.arrays[node.ref].Load(a, node.value, node.lanes));
      case NodeKind::kLane:
      case NodeKind::kResult:
        return Convert(several_.at(node.operands[0])[node.value], node.type);
      case NodeKind::kStaged:
        return inputs_.staged(node.ref);
      case NodeKind::kCall:
        return EmitCall(node, a);
      case NodeKind::kElementwise:
        return frame_.routines.Emit(*node.instruction, operands);
      case NodeKind::kJoinBits:
        return JoinBits(operands, node.type);
      case NodeKind::kPickBits:
        return PickBits(a, operands[1], node.type);
      case NodeKind::kChoice:
        return EmitChoice(operands, node.type);
      case NodeKind::kSwitch:
        return EmitSwitch(node, a);
      case NodeKind::kProduct:
        break;  // It is computed together with its sum, in Combine.
      case NodeKind::kLoop:
        return Keep(id, EmitLoop(node.ref));
      case NodeKind::kStore:
        EmitStore(node, operands);
        break;
    }
    return {};
  }

  // For a node with several values. Returns the only one, if there is just one.
  Value Keep(NodeId id, Values values) {
    const Value only = values.size() == 1 ? values[0] : Value();
    if (only.is_null() || body_.nodes[id].kind == NodeKind::kLoop) several_[id] = std::move(values);
    return only;
  }

  Value EmitCall(const Node& node, Value offset) {
    Values arguments = {offset};
    for (const int argument : frame_.kernel.functions[node.ref].arguments) {
      arguments.push_back(frame_.arrays[argument].pointer());
    }
    return builder_.Call(frame_.FunctionName(node.ref), node.type, arguments);
  }

  static Value EmitChoice(const Values& operands, ElementType type) {
    Value chosen = Convert(operands.back(), type);
    for (size_t i = operands.size() - 1; i > 0; i -= 2) {
      chosen = Select(operands[i - 2], Convert(operands[i - 1], type), chosen);
    }
    return chosen;
  }

  Value EmitSwitch(const Node& node, Value position) {
    const Switch& branch = body_.switches[node.ref];
    return Dispatch(position, branch.starts, [&](size_t arm) {
      EmitRegion(branch.first_region + static_cast<int>(arm));
      return Values{Convert(values_[node.operands[arm + 1]], node.type)};
    })[0];
  }

  void EmitStore(const Node& node, std::span<const Value> operands) {
    may_store_.Guard(
        [&] { frame_.arrays[node.ref].Store(operands[0], node.value, operands.subspan(1)); });
  }

  // In the types of the combiner's accumulators.
  Values AsAccumulators(const Reduction& reduction, std::span<const NodeId> ids) const {
    Values values = ValuesOf(ids);
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = Convert(values[i], reduction.combiner->parameters()[i]->shape().type());
    }
    return values;
  }

  Values Combine(const Reduction& reduction, const Values& accumulators,
                 const Reduction::Term& term) const {
    const Node& first = body_.nodes[term.values[0]];
    if (first.kind != NodeKind::kProduct) {
      return EmitCombiner(*reduction.combiner, accumulators, ValuesOf(term.values));
    }
    const Values factors = ValuesOf(first.operands);
    return {EmitMultiplyAdd(accumulators[0], factors[0], factors[1])};
  }

  Values Fold(const Reduction& reduction, Values accumulators,
              std::span<const Reduction::Term> terms) const {
    for (const Reduction::Term& term : terms) {
      const Values next = Combine(reduction, accumulators, term);
      accumulators =
          term.guard == kNoNode ? next : SelectEach(values_[term.guard], next, accumulators);
    }
    return accumulators;
  }

  // An init that is not neutral may count only once, so threads that share a loop leave it for the
  // end, and each starts from its own first term.
  Values FoldIteration(const Loop& loop, const Reduction& reduction, const Values& accumulators,
                       Value counter) const {
    builder_.SetLocation(reduction.instruction);
    if (!loop.cooperative || reduction.neutral_inits) {
      return Fold(reduction, accumulators, reduction.terms);
    }
    const Values own = Fold(reduction, AsAccumulators(reduction, reduction.terms[0].values),
                            std::span(reduction.terms).subspan(1));
    const Values combined = EmitCombiner(*reduction.combiner, accumulators, own);
    return SelectEach(counter < inputs_.team->size, own, combined);
  }

  // Runs the iterations that fall to this thread.
  Values Iterate(const Loop& loop, Values state,
                 absl::FunctionRef<void(Value, Values&)> iteration) const {
    const int64_t stride = loop.cooperative ? inputs_.team->size : 1;
    const Value first = loop.cooperative ? inputs_.team->member : frame_.Index(0);
    // All threads make these trips. If that unrolls the loop whole, the last copy is the rest.
    const int64_t round = stride * loop.copies;
    const bool is_whole = loop.iterations <= round;
    const int64_t common = loop.iterations - loop.iterations % (is_whole ? stride : round);
    const bool has_long_rest = loop.copies == 1 && common < loop.iterations && !is_whole;
    const Value limit = frame_.Index(loop.iterations);
    if (has_long_rest) return For(first, limit, stride, state, iteration);
    if (common > 0)
      state = UnrolledFor(
          frame_.Index(0), common, stride, loop.copies, std::move(state),
          [&](Value i, Values& current) { iteration(loop.cooperative ? i + first : i, current); });
    const int64_t rest = loop.iterations - common;
    if (rest == 0) return state;
    const Value next = first + common;
    if (rest > stride) return For(next, limit, stride, state, iteration);
    const auto last_trip = [&] {
      Values after = state;
      iteration(next, after);
      return after;
    };
    return rest == stride ? last_trip()
                          : builder_.IfElse(next < limit, last_trip, [&] { return state; });
  }

  bool HasStore(const Loop& loop) const {
    return std::ranges::any_of(body_.regions[loop.region].nodes,
                               [&](NodeId id) { return body_.nodes[id].kind == NodeKind::kStore; });
  }

  Values EmitLoop(int number) {
    const Loop& loop = body_.loops[number];
    std::vector<Values> each;
    const auto joined = [&] {
      Values all;
      for (const Values& own : each) all.insert(all.end(), own.begin(), own.end());
      return all;
    };
    const auto split = [&](const Values& all) {
      auto next = all.begin();
      for (Values& own : each) std::ranges::generate(own, [&] { return *next++; });
    };

    for (const Reduction& reduction : loop.reductions) {
      each.push_back(AsAccumulators(reduction, reduction.inits));
    }
    const std::vector<Values> inits = each;
    split(Iterate(loop, joined(), [&](Value counter, Values& state) {
      counters_[number] = counter;
      const Conjunction outside = may_store_;
      // All threads of a team run a loop that they do not share, and one makes its stores.
      if (inputs_.team != nullptr && !loop.cooperative && HasStore(loop))
        may_store_.Add(Equal(inputs_.team->member, 0));
      EmitRegion(loop.region);
      may_store_ = outside;
      split(state);
      for (size_t i = 0; i < each.size(); ++i) {
        each[i] = FoldIteration(loop, loop.reductions[i], each[i], counter);
      }
      state = joined();
    }));
    if (!loop.cooperative || each.empty()) return joined();

    inputs_.team->merge(loop.reductions, each);
    for (size_t i = 0; i < each.size(); ++i) {
      if (!loop.reductions[i].neutral_inits) {
        each[i] = EmitCombiner(*loop.reductions[i].combiner, inits[i], each[i]);
      }
    }
    return joined();
  }

  const Frame& frame_;
  Builder& builder_;
  const Body& body_;
  const BodyInputs& inputs_;
  // Empty without line info.
  const std::vector<const Instruction*> origins_;
  std::vector<Value> values_;
  absl::flat_hash_map<NodeId, Values> several_;
  std::vector<Value> counters_;
  Conjunction may_store_;
};

}  // namespace

std::string Frame::FunctionName(int function) const {
  return absl::StrCat(kernel_name, "_function", function);
}

Values EmitBody(const Frame& frame, const Body& body, const BodyInputs& inputs) {
  const Instruction* outside = frame.builder.location();
  Values results = BodyEmitter(frame, body, inputs).Run();
  frame.builder.SetLocation(outside);
  return results;
}

}  // namespace hlokit
