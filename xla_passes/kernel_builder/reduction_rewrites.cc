#include "xla_passes/kernel_builder/reduction_rewrites.h"

#include <algorithm>
#include <array>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "hlo/analysis/combiner.h"
#include "hlo/analysis/folds.h"
#include "hlo/builder/builder.h"
#include "hlo/builder/tuples.h"
#include "hlo/ir/dims.h"
#include "hlo/ir/dot_algorithm.h"
#include "support/arithmetic.h"
#include "xla_passes/kernel_builder/parts.h"
#include "xla_passes/kernel_builder/tiled_product.h"

namespace hlokit {
namespace {

// One block folds this many elements in a few microseconds, which is what a second launch costs.
constexpr int64_t kElementsPerBlock = int64_t{1} << 17;
// What each block of the partial reduce folds, at least.
constexpr int64_t kElementsPerChunk = int64_t{1} << 13;

// Both are smaller by this much for a straggler.
constexpr int64_t kStragglerDivisor = 8;
// The tiles of a product are about this large, and each part of its steps at least that long.
constexpr int kUsualTile = 64;
constexpr int64_t kStepsPerPart = 128;
constexpr int64_t kStepsPerPartOnTensorCores = 512;

std::vector<Instruction*> Snapshot(const Computation& body) {
  return {body.instructions().begin(), body.instructions().end()};
}

// Into how many chunks to split the steps of `reduce`; 1 if it is fine as it is.
int64_t ChunkCount(const Instruction& reduce, const GpuTarget& target, bool is_straggler) {
  const Shape& input = reduce.operand(0)->shape();
  if (input.element_count() == 0) return 1;
  const int64_t steps = StepCount(reduce);
  const int64_t results = input.element_count() / steps;
  const bool is_row = FoldsMinorDimension(input, reduce.dims(Attr::kDimensions));
  const int64_t results_per_block = is_row ? 1 : std::min<int64_t>(results, kWarpSize);
  const int64_t elements = steps * results_per_block * (is_straggler ? kStragglerDivisor : 1);
  const int64_t chunks = target.resident_blocks / CeilDiv(results, results_per_block);
  if (elements <= kElementsPerBlock || chunks < 4) return 1;
  return std::min(chunks, elements / kElementsPerChunk);
}

// The inits of the partial reduce, which are folded in once a chunk and also fill the padding.
std::optional<std::vector<Instruction*>> NeutralInits(Instruction& reduce) {
  const Computation& combiner = *reduce.callee(Attr::kToApply);
  const auto inits = reduce.operands().last(ResultCount(combiner));
  if (HasNeutralInits(reduce)) return std::vector(inits.begin(), inits.end());
  std::vector<Literal> identities;
  for (int i = 0; i < ResultCount(combiner); ++i) {
    const std::optional<Op> op = SimpleOp(combiner, i);
    std::optional<Literal> identity = op ? IdentityOf(*op, inits[i]->shape().type()) : std::nullopt;
    if (!identity) return std::nullopt;
    identities.push_back(*std::move(identity));
  }
  std::vector<Instruction*> constants;
  constants.reserve(identities.size());
  for (Literal& identity : identities) {
    constants.push_back(reduce.parent()->AddConstant(std::move(identity)));
  }
  return constants;
}

// Turns dimension `d` of `input` into two, the first of size `parts`, padding it with `fill`.
Instruction* SplitDimension(Instruction* input, int64_t d, int64_t parts, Instruction* fill) {
  Computation& body = *input->parent();
  const ElementType type = input->shape().type();
  Dims dims = input->shape().dims();
  Layout layout = {.minor_to_major = input->shape().layout().minor_to_major};
  const int64_t part = CeilDiv(dims[d], parts);
  if (part * parts != dims[d]) {
    std::vector<PadDim> padding(dims.size());
    padding[d].high = part * parts - dims[d];
    dims[d] = part * parts;
    input = body.Add(Op::kPad, Shape::Array(type, dims, layout), {input, fill});
    input->Set(Attr::kPadding, std::move(padding));
  }
  dims[d] = part;
  dims.insert(dims.begin() + d, parts);
  Dims& order = layout.minor_to_major;
  for (int64_t& other : order) other += other >= d ? 1 : 0;
  order.insert(absl::c_find(order, d + 1) + 1, d);
  return body.Add(Op::kBitcast, Shape::Array(type, dims, std::move(layout)), {input});
}

// A divisor of `size` near `wanted`, or else `wanted`.
int64_t PartCount(int64_t size, int64_t wanted) {
  for (int64_t parts = wanted; parts * 4 > wanted && parts > 1; --parts) {
    if (size % parts == 0) return parts;
  }
  return wanted;
}

// `input` without the dimensions `folded`, in the same memory order.
Shape Folded(const Shape& input, const Dims& folded, ElementType type) {
  Dims dims;
  for (int64_t d = 0; d < input.rank(); ++d) {
    if (!absl::c_contains(folded, d)) dims.push_back(input.dim(d));
  }
  Layout layout;
  for (const int64_t d : input.layout().minor_to_major) {
    if (absl::c_contains(folded, d)) continue;
    layout.minor_to_major.push_back(d - absl::c_count_if(folded, [&](int64_t f) { return f < d; }));
  }
  return Shape::Array(type, dims, std::move(layout));
}

// Leaves the most major reduced dimensions, about `chunks` elements, to `reduce`, and folds the
// others in a new partial reduce.
const Instruction* AddFirstStage(Instruction& reduce, int64_t chunks,
                                 const std::vector<Instruction*>& inits) {
  Computation& body = *reduce.parent();
  const size_t count = inits.size();
  std::vector<Instruction*> operands(reduce.operands().begin(), reduce.operands().begin() + count);
  const Shape original = operands[0]->shape();
  Dims first = reduce.dims(Attr::kDimensions);
  Dims second;
  const Dims& order = original.layout().minor_to_major;
  for (auto d = order.rbegin(); d != order.rend() && chunks > 1; ++d) {
    if (!absl::c_contains(first, *d)) continue;
    if (original.dim(*d) <= 2 * chunks) {
      chunks /= original.dim(*d);
      first.erase(absl::c_find(first, *d));
    } else {
      const int64_t parts = PartCount(original.dim(*d), std::exchange(chunks, 1));
      for (size_t i = 0; i < count; ++i) {
        operands[i] = SplitDimension(operands[i], *d, parts, inits[i]);
      }
      for (int64_t& other : first) other += other >= *d ? 1 : 0;
      for (int64_t& other : second) other += other > *d ? 1 : 0;
    }
    second.push_back(*d);
  }
  for (int64_t& d : second) d -= absl::c_count_if(first, [&](int64_t f) { return f < d; });

  std::vector<Shape> shapes;
  shapes.reserve(count);
  for (const Instruction* init : inits) {
    shapes.push_back(Folded(operands[0]->shape(), first, init->shape().type()));
  }
  operands.insert(operands.end(), inits.begin(), inits.end());
  Instruction* partial = body.Add(Op::kReduce, count == 1 ? shapes[0] : Shape::Tuple(shapes),
                                  operands, absl::StrCat(reduce.name(), ".partial"));
  partial->Set(Attr::kDimensions, first).Set(Attr::kToApply, reduce.callee(Attr::kToApply));
  for (int i = 0; i < static_cast<int>(count); ++i) {
    reduce.set_operand(i, count == 1 ? partial : AddTupleElement(partial, i));
  }
  reduce.Set(Attr::kDimensions, second);
  return partial;
}

bool IsNarrowSum(const Instruction& instruction) {
  const Op op = instruction.op();
  const ElementType type = instruction.shape().type();
  return (op == Op::kReduce || op == Op::kReduceWindow) && instruction.shape().is_array() &&
         IsFloat(type) && BitWidth(type) < 32 &&
         SimpleOp(*instruction.callee(Attr::kToApply), 0) == Op::kAdd;
}

Instruction* Widened(Instruction* narrow) {
  const Shape shape = narrow->shape().WithType(ElementType::kF32);
  if (narrow->op() != Op::kConstant || shape.rank() > 0) {
    return narrow->parent()->Add(Op::kConvert, shape, {narrow});
  }
  Literal wide(shape);
  wide.SetFloat(0, narrow->literal().GetFloat(0));
  return narrow->parent()->AddConstant(std::move(wide));
}

// Calls `rewrite` on each instruction, operands first. Unless it returns null, the instruction's
// users read what it returns.
void RewriteEach(Computation& body, absl::FunctionRef<Instruction*(Instruction&)> rewrite) {
  std::vector<Instruction*> replacement = Snapshot(body);
  bool is_changed = false;
  for (Instruction* instruction : Snapshot(body)) {
    for (int i = 0; is_changed && i < instruction->operand_count(); ++i) {
      instruction->set_operand(i, replacement[instruction->operand(i)->index()]);
    }
    if (Instruction* result = rewrite(*instruction)) {
      replacement[instruction->index()] = result;
      is_changed = true;
    }
  }
  if (is_changed) body.Sort();
}

Instruction* Converted(Instruction* value, ElementType type) {
  if (value->shape().type() == type) return value;
  return value->parent()->Add(Op::kConvert, value->shape().WithType(type), {value});
}

// Gives `instruction` that type, and returns its value in the type that it had.
Instruction* ComputeIn(ElementType type, Instruction& instruction) {
  const ElementType declared = instruction.shape().type();
  instruction.set_shape(instruction.shape().WithType(type));
  return Converted(&instruction, declared);
}

// Into how many parts to split the steps of `instruction`; 1 or less if it is fine as it is.
int64_t WantedParts(const Instruction& instruction, const GpuTarget& target) {
  if (!IsContraction(instruction) || AccumulatorType(instruction) == ElementType::kPred) return 1;
  const TiledProduct product(instruction);
  if (instruction.shape().element_count() == 0 || !product.IsWorthTiles()) return 1;
  const int64_t most =
      product.steps() /
      (TensorCoreType(instruction, target) ? kStepsPerPartOnTensorCores : kStepsPerPart);
  const int64_t parts = std::min(most, target.resident_blocks / product.TileCount(kUsualTile));
  // A second launch costs about as much as one part.
  return parts >= 3 ? parts : 1;
}

// A copy of `product` on other operands, whose sums are not rounded.
Instruction* AddPartial(const Instruction& product, Instruction* left, Instruction* right,
                        const Dims& dims, Layout layout) {
  Instruction* partial = product.parent()->AddClone(product, std::array{left, right});
  partial->set_shape(Shape::Array(AccumulatorType(product), dims, std::move(layout)));
  return partial;
}

// The partial sums, with the parts as dimension 0. Null if the steps do not divide.
Instruction* SplitDot(const Instruction& dot, int64_t wanted) {
  const Shape& lhs = dot.operand(0)->shape();
  const Dims& summed = dot.dims(Attr::kLhsContractingDims);
  // The most major dimension that can give a fair share of the parts.
  size_t which = summed.size();
  for (const int64_t d : lhs.layout().minor_to_major) {
    const size_t place = absl::c_find(summed, d) - summed.begin();
    if (place < summed.size() &&
        (which == summed.size() || 2 * lhs.dim(d) >= std::min(wanted, lhs.dim(summed[which]))))
      which = place;
  }
  const int64_t size = lhs.dim(summed[which]);
  const int64_t parts = PartCount(size, std::min(wanted, size));
  const auto has_zero = [](const Instruction* operand) {
    return operand->shape().type() != ElementType::kF8E8M0FNU;
  };
  if (parts < 2 || !std::ranges::all_of(dot.operands(), has_zero)) return nullptr;

  Dims dims = dot.shape().dims();
  dims.insert(dims.begin(), parts);
  Layout layout;
  for (const int64_t d : dot.shape().layout().minor_to_major)
    layout.minor_to_major.push_back(d + 1);
  layout.minor_to_major.push_back(0);
  Instruction* partial = AddPartial(dot, dot.operand(0), dot.operand(1), dims, std::move(layout));
  for (const auto& [i, batch_attr, summed_attr] :
       {std::tuple(0, Attr::kLhsBatchDims, Attr::kLhsContractingDims),
        std::tuple(1, Attr::kRhsBatchDims, Attr::kRhsContractingDims)}) {
    const int64_t split = dot.dims(summed_attr)[which];
    Instruction* zero =
        size % parts == 0
            ? nullptr
            : dot.parent()->AddConstant(Literal(Shape::Array(dot.operand(i)->shape().type(), {})));
    partial->set_operand(i, SplitDimension(dot.operand(i), split, parts, zero));
    Dims batch = {split};
    Dims steps;
    for (const int64_t d : dot.dims(batch_attr)) batch.push_back(d + (d >= split ? 1 : 0));
    for (const int64_t d : dot.dims(summed_attr)) steps.push_back(d + (d >= split ? 1 : 0));
    partial->Set(batch_attr, batch).Set(summed_attr, steps);
  }
  return partial;
}

// The same, with the parts as a dimension before the output features. Each part of the input
// features becomes a group, which has all the output features.
Instruction* SplitConvolution(const Instruction& convolution, int64_t wanted) {
  const ConvolutionDims& roles = convolution.convolution_dims();
  const int64_t in = roles.kernel_input_feature;
  const int64_t out = roles.kernel_output_feature;
  const int64_t features = convolution.operand(1)->shape().dim(in);
  const int64_t parts = PartCount(features, std::min(wanted, features));
  if (parts < 2 || features % parts != 0 || TiledProduct(convolution).batches() > 1) return nullptr;

  const build::Value split(SplitDimension(convolution.operand(1), in, parts, nullptr));
  Dims order = OtherDims(split.rank(), {in});
  order.insert(order.begin() + out, in);
  Dims kernel_dims = convolution.operand(1)->shape().dims();
  kernel_dims[in] /= parts;
  kernel_dims[out] *= parts;
  const build::Value grouped = Reshape(Transpose(split, order), kernel_dims);
  grouped.instruction()->set_shape(Shape::Array(
      grouped.type(), kernel_dims, {convolution.operand(1)->shape().layout().minor_to_major}));

  Dims dims = convolution.shape().dims();
  dims[roles.output_feature] *= parts;
  Instruction* partial = AddPartial(convolution, convolution.operand(0), grouped.instruction(),
                                    dims, {convolution.shape().layout().minor_to_major});
  partial->Set(Attr::kFeatureGroupCount, parts);
  return SplitDimension(partial, roles.output_feature, parts, nullptr);
}

Instruction* Rounded(Instruction* operand, const DotAlgorithm& algorithm) {
  operand = Converted(operand, algorithm.operand_type);
  if (!algorithm.rounds_to_tf32) return operand;
  return &operand->parent()
              ->Add(Op::kReducePrecision, operand->shape(), {operand})
              ->Set(Attr::kExponentBits, int64_t{DotAlgorithm::kTf32ExponentBits})
              .Set(Attr::kMantissaBits, int64_t{DotAlgorithm::kTf32MantissaBits});
}

}  // namespace

void WidenNarrowSums(Module& flat) {
  Computation* add = nullptr;
  RewriteEach(*flat.entry(), [&](Instruction& sum) -> Instruction* {
    if (!IsNarrowSum(sum)) return nullptr;
    if (add == nullptr) add = AddSumCombiner(flat, ElementType::kF32);
    for (int i = 0; i < 2; ++i) sum.set_operand(i, Widened(sum.operand(i)));
    return ComputeIn(ElementType::kF32, sum.Set(Attr::kToApply, add));
  });
}

void ApplyDotAlgorithms(Module& flat) {
  RewriteEach(*flat.entry(), [](Instruction& product) -> Instruction* {
    const std::optional<DotAlgorithm> algorithm = DotAlgorithmOf(product).value();
    if (!algorithm) return nullptr;
    for (int i = 0; i < 2; ++i) product.set_operand(i, Rounded(product.operand(i), *algorithm));
    return ComputeIn(algorithm->sum_type, product);
  });
}

std::vector<const Instruction*> SplitLongReductions(
    Module& flat, const GpuTarget& target, const absl::flat_hash_set<std::string>& stragglers) {
  std::vector<const Instruction*> partials;
  for (Instruction* instruction : Snapshot(*flat.entry())) {
    const int64_t chunks =
        instruction->op() == Op::kReduce
            ? ChunkCount(*instruction, target, stragglers.contains(instruction->name()))
            : 1;
    if (chunks == 1) continue;
    if (const auto inits = NeutralInits(*instruction)) {
      partials.push_back(AddFirstStage(*instruction, chunks, *inits));
    }
  }
  if (!partials.empty()) flat.entry()->Sort();
  return partials;
}

std::vector<const Instruction*> SplitLongProducts(Module& flat, const GpuTarget& target) {
  std::vector<const Instruction*> partials;
  Computation& body = *flat.entry();
  for (Instruction* product : Snapshot(body)) {
    const int64_t wanted = WantedParts(*product, target);
    if (wanted < 2) continue;
    const bool is_dot = product->op() == Op::kDot;
    Instruction* parts = is_dot ? SplitDot(*product, wanted) : SplitConvolution(*product, wanted);
    if (parts == nullptr) continue;
    partials.push_back(is_dot ? parts : parts->operand(0));
    const ElementType type = parts->shape().type();
    const Dims folded = {is_dot ? 0 : product->convolution_dims().output_feature};
    Instruction* sum = body.Add(Op::kReduce, Folded(parts->shape(), folded, type),
                                {parts, body.AddConstant(Literal(Shape::Array(type, {})))},
                                absl::StrCat(product->name(), ".sum"));
    sum->Set(Attr::kDimensions, folded).Set(Attr::kToApply, AddSumCombiner(flat, type));
    product->Become(Op::kConvert, std::array{sum});
  }
  if (!partials.empty()) body.Sort();
  return partials;
}

bool FoldsMinorDimension(const Shape& operand, const Dims& dims) {
  for (const int64_t d : operand.layout().minor_to_major) {
    if (operand.dim(d) > 1) return absl::c_contains(dims, d);
  }
  return true;
}

}  // namespace hlokit
