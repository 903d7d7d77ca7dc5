#include <algorithm>
#include <string>
#include <utility>

#include "tests/random/steps.h"

namespace hlokit::random {
namespace {

using enum ElementType;

constexpr int kMaxDepth = 3;

// `x` and up to two other values, alone or in tuples of some nesting.
Value Bundle(Draft& draft, Value x) {
  if (draft.OneIn(3)) return x;
  Values elements = {x};
  if (draft.OneIn(2)) elements.push_back(draft.AnyLike(x));
  if (draft.OneIn(2)) elements.push_back(draft.Recent());
  if (draft.OneIn(4) && !draft.portable())
    elements.back() = draft.Add(Op::kTuple, {elements.back()});
  return draft.Add(Op::kTuple, elements);
}

// Makes the arrays of a parameter the values of the scope.
void Unbundle(Draft& draft, Value parameter) {
  std::ranges::copy(draft.Leaves(parameter), std::back_inserter(draft.scope().values));
}

Value AnyOfShape(Draft& draft, const Shape& shape) {
  if (shape.is_array()) return draft.Any(shape.type(), shape.dims());
  Values elements;
  for (const Shape& element : shape.elements()) elements.push_back(AnyOfShape(draft, element));
  return draft.Add(Op::kTuple, elements);
}

// Takes a few steps, and returns something of `shape` that depends on the last of them.
Value GrowInto(Draft& draft, const Shape& shape) {
  Grow(draft, static_cast<int>(draft.Between(0, 3)));
  Value last = draft.scope().values.back();
  const Shape& first = *shape.leaves().front();
  const Values others = std::exchange(draft.scope().values, {last});
  Value fitted = draft.Any(first.type(), first.dims());
  draft.scope().values = others;
  draft.scope().values.insert(draft.scope().values.end(), 2, fitted);
  return AnyOfShape(draft, shape);
}

// Of one device, each of which hands its operand on.
Value Collective(Draft& draft, Value x) {
  using enum Op;
  const Op op = draft.Pick({kAllGather, kAllReduce, kAllToAll, kCollectiveBroadcast,
                            kCollectivePermute, kReduceScatter, kPartitionId, kReplicaId});
  if (op == kPartitionId || op == kReplicaId) return draft.Add(op, {});
  if (RankOf(x) == 0) return x;
  Attributes attributes = {op == kCollectivePermute
                               ? Attribute{Attr::kSourceTargetPairs, std::string("{{0,0}}")}
                               : Attribute{Attr::kReplicaGroups, std::string("{{0}}")}};
  if (op == kAllGather || op == kAllToAll || op == kReduceScatter) {
    attributes.push_back({Attr::kDimensions, Dims{0}});
  }
  if (op == kAllReduce || op == kReduceScatter) {
    attributes.push_back({Attr::kToApply, Combiner(draft, {{kAdd, x}})});
  }
  return draft.Add(op, {x}, attributes, x->shape());
}

Value Annotated(Draft& draft, Value x, const std::string& target) {
  return draft.Add(Op::kCustomCall, {x}, {{Attr::kCustomCallTarget, target}}, x->shape());
}

// A copy of `x` and of what it is made from, down to `depth`.
Value Recomputed(Draft& draft, Value x, int depth, bool is_marked) {
  if (depth == 0 || x->op() == Op::kParameter || x->MayHaveSideEffects()) return x;
  Values operands;
  for (Value operand : x->operands()) {
    operands.push_back(Recomputed(draft, operand, depth - 1, is_marked));
  }
  Value copy = draft.scope().computation->AddClone(*x, operands);
  if (is_marked) {
    copy->Set(Attr::kMetadata, std::string(R"({op_name="checkpoint/rematted_computation/f"})"));
  }
  return copy;
}

Value Mixed(Draft& draft, Value x, Value y) {
  const Values others = std::exchange(draft.scope().values, {y});
  y = draft.AnyLike(x);
  draft.scope().values = others;
  return draft.Add(TypeOf(x) == kPred ? Op::kXor : Op::kSubtract, {x, y});
}

}  // namespace

// A call or a fusion, sometimes made twice.
Value Call(Draft& draft, Value x) {
  if (draft.scope().depth == kMaxDepth) return x;
  const bool is_fusion = draft.OneIn(2);
  Values operands = {is_fusion ? x : Bundle(draft, x)};
  while (draft.OneIn(2)) operands.push_back(draft.Recent());
  std::vector<Shape> parameters;
  for (Value operand : operands) {
    parameters.push_back(is_fusion ? operand->shape() : draft.InSomeLayout(operand->shape()));
  }
  Computation* callee = draft.Function(parameters, is_fusion, [&](const Values& arguments) {
    for (Value argument : arguments) Unbundle(draft, argument);
    Grow(draft, static_cast<int>(draft.Between(1, 6)));
    return Bundle(draft, draft.scope().values.back());
  });
  if (is_fusion) {
    return draft.Share(draft.Leaves(draft.Add(
        Op::kFusion, operands, {{Attr::kKind, std::string("kLoop")}, {Attr::kCalls, callee}})));
  }
  Values results;
  do {
    std::ranges::copy(draft.Leaves(draft.Add(Op::kCall, operands, {{Attr::kToApply, callee}})),
                      std::back_inserter(results));
    operands[0] = AnyOfShape(draft, parameters[0]);
  } while (draft.OneIn(4));
  return draft.Share(results);
}

Value Map(Draft& draft, Value x) {
  Value y = draft.Any(draft.SomeType(), DimsOf(x));
  Computation* callee = draft.Function(
      {Shape::Scalar(TypeOf(x)), Shape::Scalar(TypeOf(y))}, true, [&](const Values& arguments) {
        Value a = arguments[0];
        Value mixed = draft.Add(Op::kSelect, {draft.Compare(a, draft.Splat(a, 1), "NE"), a,
                                              draft.Convert(arguments[1], TypeOf(a))});
        return draft.Convert(mixed, draft.SomeType());
      });
  Dims all = draft.Permutation(RankOf(x));
  std::ranges::sort(all);
  return draft.Add(Op::kMap, {x, y}, {{Attr::kDimensions, all}, {Attr::kToApply, callee}});
}

// Of up to three trips, whose state is handed on, swapped, replaced or updated.
Value Loop(Draft& draft, Value x) {
  if (draft.scope().depth == kMaxDepth) return x;
  Value trips = draft.OneIn(2) ? draft.Scalar(kS32, draft.Between(0, 3))
                               : draft.Small(draft.Any(kS32, {}), 0, 3, kS32);
  Values elements = {draft.Scalar(kS32, 0), trips, draft.portable() ? x : Bundle(draft, x)};
  while (draft.OneIn(2)) elements.push_back(draft.OneIn(2) ? draft.AnyLike(x) : draft.Recent());
  Value state = draft.Add(Op::kTuple, elements);

  Computation* condition =
      draft.Function({draft.InSomeLayout(state->shape())}, false, [&](const Values& arguments) {
        return draft.Compare(draft.Element(arguments[0], 0), draft.Element(arguments[0], 1), "LT");
      });
  Computation* body =
      draft.Function({draft.InSomeLayout(state->shape())}, false, [&](const Values& arguments) {
        Values next;
        for (int64_t i = 0; i < std::ssize(elements); ++i) {
          Unbundle(draft, next.emplace_back(draft.Element(arguments[0], i)));
        }
        next[0] = draft.Add(Op::kAdd, {next[0], draft.Scalar(kS32, 1)});
        next[2] = GrowInto(draft, next[2]->shape());
        for (size_t i = 3; i < next.size(); ++i) {
          if (draft.OneIn(2)) next[i] = AnyOfShape(draft, next[i]->shape());
        }
        return draft.Add(Op::kTuple, next);
      });
  Values results = draft.Leaves(
      draft.Add(Op::kWhile, {state}, {{Attr::kCondition, condition}, {Attr::kBody, body}}));
  return draft.Share({results.rbegin(), results.rend() - 2});
}

Value Conditional(Draft& draft, Value x) {
  if (draft.scope().depth == kMaxDepth) return x;
  const bool on_pred = draft.OneIn(2);
  const Shape result = Bundle(draft, x)->shape();
  Values operands = {on_pred ? draft.Any(kPred, {})
                             : draft.Small(draft.Any(kS32, {}), -1, 3, kS32)};
  std::vector<Computation*> branches;
  for (int64_t count = on_pred ? 2 : draft.Between(1, 3); count > 0; --count) {
    operands.push_back(Bundle(draft, x));
    branches.push_back(draft.Function({draft.InSomeLayout(operands.back()->shape())}, false,
                                      [&](const Values& arguments) {
                                        Unbundle(draft, arguments[0]);
                                        return GrowInto(draft, result);
                                      }));
  }
  const Attributes attributes = on_pred ? Attributes{{Attr::kTrueComputation, branches[0]},
                                                     {Attr::kFalseComputation, branches[1]}}
                                        : Attributes{{Attr::kBranchComputations, branches}};
  return draft.Share(draft.Leaves(draft.Add(Op::kConditional, operands, attributes)));
}

// What passes must respect, though it computes nothing.
Value Detour(Draft& draft, Value x) {
  switch (draft.portable() ? 0 : draft.Below(7)) {
    case 1:
      return draft.Add(Op::kAddDependency, {x, draft.Add(Op::kAfterAll, {})});
    case 2:
      return draft.Add(Op::kCopyDone, {draft.Add(Op::kCopyStart, {x})});
    case 3:
      return Annotated(draft, x, "Sharding");
    case 4:
      return Annotated(draft, Annotated(draft, x, "MoveToHost"), "MoveToDevice");
    case 5:
      return Collective(draft, x);
    default:
      return draft.Share(draft.Leaves(draft.Add(Op::kOptBarrier, {Bundle(draft, x)})));
  }
}

// As a backward pass does with an activation.
Value Recomputation(Draft& draft, Value x) {
  const Values& values = draft.scope().values;
  if (values.empty()) return x;
  Value early = values[draft.Below(std::ssize(values) / 2 + 1)];
  return Mixed(draft, x,
               Recomputed(draft, early, static_cast<int>(draft.Between(1, 4)), draft.OneIn(2)));
}

// Reads each result at two places, so that costs double at each step and the planner must cut.
Value Stencil(Draft& draft, Value x) {
  const auto move = draft.Pick({Rearrangement, Resizing, DynamicMove});
  for (int64_t steps = draft.Between(3, 9); steps > 0; --steps) {
    Value moved = move(draft, x);
    if (Product(DimsOf(moved)) <= 4 * draft.max_elements()) x = Mixed(draft, x, moved);
  }
  return x;
}

}  // namespace hlokit::random
