#include "xla_passes/partitioner/flatten.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "hlo/builder/tuples.h"
#include "support/status_macros.h"
#include "xla_passes/partitioner/compilable.h"

namespace hlokit {
namespace {

// A value of any shape, as its arrays.
using Leaves = absl::InlinedVector<Instruction*, 1>;

Instruction* AddResultOf(Instruction* variadic, int64_t i) {
  return AddTupleElement(variadic, i, absl::StrCat(variadic->name(), ".", i));
}

// Arrays are stored in their memory order, so an op whose results differ in that would be evaluated
// once for each. Whoever reads them gets a copy in the layout that it expects.
Shape InOneOrder(const Shape& results) {
  std::vector<Shape> shapes;
  for (const Shape& result : results.elements()) {
    Layout layout = result.layout();
    layout.minor_to_major = results.elements().front().layout().minor_to_major;
    shapes.push_back(Shape::Array(result.type(), result.dims(), layout));
  }
  return Shape::Tuple(std::move(shapes));
}

// Rewrites a bitcast that changes the type as a bitcast, a bitcast-convert and a bitcast.
Instruction* AddReinterpretation(Computation& target, Instruction* operand, const Shape& to) {
  const ElementType from = operand->shape().type();
  const int64_t words = std::min(to.element_count(), operand->shape().element_count());
  const auto grouped = [&](ElementType type, ElementType other) {
    const int64_t pieces = BitWidth(other) / BitWidth(type);
    return Shape::Array(type, pieces > 1 ? Dims{words, pieces} : Dims{words});
  };
  Instruction* before = target.Add(Op::kBitcast, grouped(from, to.type()), {operand});
  Instruction* after = target.Add(Op::kBitcastConvert, grouped(to.type(), from), {before});
  return target.Add(Op::kBitcast, to, {after});
}

class Flattener {
 public:
  explicit Flattener(Module& module) : module_(module) {}

  absl::Status FlattenInto(Computation& body, const Instruction& fusion) {
    std::vector<Leaves> operands;
    for (const Instruction* operand : fusion.operands()) {
      Leaves& leaves = operands.emplace_back();
      for (const Shape* leaf : operand->shape().leaves()) {
        leaves.push_back(body.AddParameter(*leaf, operand->name()));
      }
    }
    HLOKIT_ASSIGN_OR_RETURN(Leaves results, Translate(fusion, operands, {&body}));

    absl::flat_hash_set<const Instruction*> taken;
    const std::vector<const Shape*> shapes = fusion.shape().leaves();
    for (size_t i = 0; i < results.size(); ++i) {
      const Op op = results[i]->op();
      if (op == Op::kParameter || op == Op::kConstant || results[i]->shape() != *shapes[i] ||
          !taken.insert(results[i]).second) {
        results[i] = body.Add(Op::kCopy, *shapes[i], {results[i]});
      }
    }
    body.set_root(AddTuple(body, results));
    body.RemoveDeadInstructions();
    RestoreScatterResults(body);
    return absl::OkStatus();
  }

 private:
  // Where instructions go. Inside a `to_apply`, every array is a scalar, and stands for an array
  // like `each`: a scalar in a combiner, and the mapped array in a map.
  struct Destination {
    Computation* target;
    const Shape* each = nullptr;
    int depth = 0;

    Shape ShapeFor(const Shape& shape) const {
      return each == nullptr ? shape : each->WithType(shape.type());
    }
  };

  static void RestoreScatterResults(Computation& body) {
    absl::flat_hash_set<std::pair<const Instruction*, int64_t>> present;
    std::vector<Instruction*> scatters;
    for (Instruction* instruction : body.instructions()) {
      if (instruction->op() == Op::kGetTupleElement) {
        present.insert({instruction->operand(0), instruction->integer(Attr::kIndex)});
      } else if (instruction->op() == Op::kScatter && instruction->shape().is_tuple()) {
        scatters.push_back(instruction);
      }
    }
    for (Instruction* scatter : scatters) {
      for (int64_t i = 0; i < scatter->shape().leaf_count(); ++i) {
        if (!present.contains({scatter, i})) AddResultOf(scatter, i);
      }
    }
  }

  absl::StatusOr<Leaves> Inline(const Instruction& caller, std::span<const Leaves> arguments,
                                Destination to) {
    if (++to.depth > kMaxCallDepth) {
      return caller.Error(absl::StatusCode::kResourceExhausted, "calls nest more than ",
                          kMaxCallDepth, " deep");
    }
    const Computation& callee = *caller.callees().front();
    std::vector<Leaves> values(callee.size());
    std::vector<Leaves> operands;
    for (const Instruction* instruction : callee.instructions()) {
      if (++visited_ > kMaxFlatInstructions) {
        return caller.Error(absl::StatusCode::kResourceExhausted,
                            "with its calls inlined, the fusion has more than ",
                            kMaxFlatInstructions, " instructions");
      }
      Leaves& value = values[instruction->index()];
      if (instruction->op() == Op::kParameter) {
        value = InLayoutOf(*instruction, arguments[instruction->parameter_number()], to);
        continue;
      }
      // Without copying the whole tuple, which may be wide.
      if (instruction->op() == Op::kGetTupleElement) {
        value = InLayoutOf(*instruction,
                           Element(*instruction, values[instruction->operand(0)->index()]), to);
        continue;
      }
      operands.clear();
      for (const Instruction* operand : instruction->operands()) {
        operands.push_back(values[operand->index()]);
      }
      HLOKIT_ASSIGN_OR_RETURN(value, Translate(*instruction, operands, to));
    }
    return values[callee.root()->index()];
  }

  // A bitcast reads its operand in the layout that the text gives it, so that must survive.
  static Leaves InLayoutOf(const Instruction& original, Leaves leaves, Destination to) {
    if (to.each != nullptr) return leaves;
    const std::vector<const Shape*> shapes = original.shape().leaves();
    for (size_t i = 0; i < leaves.size(); ++i) {
      if (leaves[i]->shape().layout().minor_to_major != shapes[i]->layout().minor_to_major) {
        leaves[i] = to.target->Add(Op::kCopy, *shapes[i], {leaves[i]}, original.name());
      }
    }
    return leaves;
  }

  absl::StatusOr<Leaves> Translate(const Instruction& original, std::span<const Leaves> operands,
                                   Destination to) {
    Leaves all;
    for (const Leaves& operand : operands) all.insert(all.end(), operand.begin(), operand.end());
    switch (original.op()) {
      case Op::kGetTupleElement:
        return InLayoutOf(original, Element(original, all), to);
      case Op::kTuple:
      case Op::kOptBarrier:
        return InLayoutOf(original, all, to);
      case Op::kCall:
      case Op::kFusion:
      case Op::kMap: {
        Destination inside = to;
        if (original.op() == Op::kMap && to.each == nullptr) inside.each = &original.shape();
        HLOKIT_ASSIGN_OR_RETURN(const Leaves results, Inline(original, operands, inside));
        return InLayoutOf(original, results, to);
      }
      case Op::kConstant:
        return Constant(original, to);
      case Op::kCopy:
        if (original.shape().is_tuple()) return InLayoutOf(original, all, to);
        [[fallthrough]];
      case Op::kBroadcast:
      case Op::kReshape:
      case Op::kReverse:
      case Op::kSlice:
      case Op::kTranspose:
        if (to.each != nullptr) return all;
        break;
      case Op::kBitcast:
        if (original.shape().type() == all[0]->shape().type()) {
          if (to.each != nullptr) return all;
          break;
        }
        return Leaves{to.each != nullptr
                          ? to.target->Add(Op::kBitcastConvert, to.ShapeFor(original.shape()), all)
                          : AddReinterpretation(*to.target, all[0], original.shape())};
      default:
        break;
    }
    return Clone(original, all, to);
  }

  Leaves Element(const Instruction& get, const Leaves& tuple) {
    std::vector<int>& starts = element_starts_[get.operand(0)];
    if (starts.empty()) {
      starts.push_back(0);
      for (const Shape& element : get.operand(0)->shape().elements()) {
        starts.push_back(starts.back() + element.leaf_count());
      }
    }
    const int64_t i = get.integer(Attr::kIndex);
    return {tuple.begin() + starts[i], tuple.begin() + starts[i + 1]};
  }

  static Leaves Constant(const Instruction& original, Destination to) {
    if (to.each == nullptr && original.shape().is_array()) {
      return {to.target->AddClone(original, {})};
    }
    Leaves leaves;
    for (const Literal& literal : original.literals()) {
      if (to.each == nullptr) {
        leaves.push_back(to.target->AddConstant(literal, original.name()));
        continue;
      }
      Literal scalar(Shape::Scalar(literal.type()));
      std::ranges::copy(literal.bytes(), scalar.bytes().begin());
      Instruction* value = to.target->AddConstant(std::move(scalar), original.name());
      if (to.each->rank() > 0) {
        value = to.target->Add(Op::kBroadcast, to.ShapeFor(value->shape()), {value});
        value->Set(Attr::kDimensions, Dims());
      }
      leaves.push_back(value);
    }
    return leaves;
  }

  absl::StatusOr<Leaves> Clone(const Instruction& original, const Leaves& operands,
                               Destination to) {
    Instruction* clone = to.target->AddClone(original, operands);
    if (to.each != nullptr) clone->set_shape(to.ShapeFor(original.shape()));
    if (original.callee(Attr::kToApply) != nullptr) {
      HLOKIT_ASSIGN_OR_RETURN(Computation * combiner, Combiner(original, to.depth));
      clone->Set(Attr::kToApply, combiner);
    }
    if (!clone->shape().is_tuple()) return Leaves{clone};
    if (clone->op() == Op::kReduce || clone->op() == Op::kReduceWindow) {
      clone->set_shape(InOneOrder(clone->shape()));
    }
    Leaves results;
    for (int i = 0; i < clone->shape().leaf_count(); ++i) {
      results.push_back(AddResultOf(clone, i));
    }
    return results;
  }

  absl::StatusOr<Computation*> Combiner(const Instruction& user, int depth) {
    const Computation* original = user.callee(Attr::kToApply);
    if (const auto found = combiners_.find(original); found != combiners_.end()) {
      return found->second;
    }
    Computation* combiner = module_.AddComputation(original->name());
    std::vector<Leaves> arguments;
    for (const Instruction* parameter : original->parameters()) {
      arguments.push_back({combiner->AddParameter(parameter->shape(), parameter->name())});
    }
    const Shape scalar = Shape::Scalar(ElementType::kPred);
    HLOKIT_ASSIGN_OR_RETURN(const Leaves results,
                            Inline(user, arguments, {combiner, &scalar, depth}));
    combiner->set_root(AddTuple(*combiner, results));
    combiner->RemoveDeadInstructions();
    return combiners_[original] = combiner;
  }

  Module& module_;
  absl::flat_hash_map<const Computation*, Computation*> combiners_;
  // Where each element of a tuple begins among its leaves.
  absl::flat_hash_map<const Instruction*, std::vector<int>> element_starts_;
  int64_t visited_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Module>> Flatten(const Instruction& fusion) {
  HLOKIT_RETURN_IF_ERROR(CheckCompilable(fusion));
  auto module = std::make_unique<Module>(fusion.name(), fusion.parent()->parent()->file());
  module->set_entry(module->AddComputation(fusion.name()));
  HLOKIT_RETURN_IF_ERROR(Flattener(*module).FlattenInto(*module->entry(), fusion));
  return module;
}

}  // namespace hlokit
