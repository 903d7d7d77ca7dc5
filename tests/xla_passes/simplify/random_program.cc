#include "tests/xla_passes/simplify/random_program.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "hlo/data/random_stream.h"
#include "hlo/ir/verifier.h"

namespace hlokit {
namespace {

using enum ElementType;
using Operands = std::vector<Instruction*>;
using Attributes = std::vector<Attribute>;

class Generator {
 public:
  Generator(uint64_t seed, const RandomProgramOptions& options)
      : options_(options),
        random_(seed),
        module_(std::make_unique<Module>("random")),
        current_(module_->AddComputation("main")) {}

  std::unique_ptr<Module> Run() && {
    AddValues(options_.steps);
    Operands results = {values_.back()};
    std::ranges::copy_if(values_, std::back_inserter(results), [&](auto) { return OneIn(3); });
    current_->set_root(Add(Op::kTuple, results));
    current_->RemoveDeadInstructions();
    module_->set_entry(current_);
    CHECK_OK(Verify(*module_));
    return std::move(module_);
  }

 private:
  void AddValues(int64_t count) {
    using Step = Instruction* (Generator::*)(Instruction*);
    constexpr Step kSteps[] = {
        &Generator::Arithmetic, &Generator::Arithmetic,   &Generator::Arithmetic,
        &Generator::Select,     &Generator::Convert,      &Generator::Broadcast,
        &Generator::Reshape,    &Generator::Transpose,    &Generator::Slice,
        &Generator::Slice,      &Generator::Concatenate,  &Generator::Pad,
        &Generator::Reduce,     &Generator::DynamicSlice, &Generator::Update,
        &Generator::Gather,     &Generator::Scatter,      &Generator::Dot,
        &Generator::Obstacle,   &Generator::Loop};
    while (std::ssize(values_) < count) {
      Instruction* x = values_.empty() || OneIn(10) ? Source(OneIn(2) ? kF32 : kS32, SomeDims())
                                                    : values_[Recent()];
      Instruction* next = (this->*kSteps[Below(std::ssize(kSteps))])(x);
      const Shape& shape = next->shape();
      if (shape.rank() <= options_.max_rank + 1 && shape.element_count() <= options_.max_elements &&
          shape.element_count() > 0) {
        values_.push_back(next);
      }
    }
  }

  int64_t Below(int64_t n) { return static_cast<int64_t>(random_.Below(n)); }
  bool OneIn(int64_t n) { return Below(n) == 0; }
  int64_t SomeSize() { return options_.sizes[Below(std::ssize(options_.sizes))]; }

  int64_t Recent() {
    const int64_t count = std::ssize(values_);
    return count - 1 - Below(OneIn(3) ? count : 1);
  }

  Dims SomeDims() {
    Dims dims(OneIn(2) ? options_.max_rank : Below(options_.max_rank + 1));
    for (int64_t& size : dims) size = SomeSize();
    return dims;
  }

  Dims Permutation(int rank) {
    Dims order(rank);
    std::iota(order.begin(), order.end(), 0);
    for (int i = 1; i < rank; ++i) std::swap(order[i], order[Below(i + 1)]);
    return order;
  }

  Shape InSomeLayout(const Shape& shape) {
    return Shape::Array(
        shape.type(), shape.dims(),
        OneIn(4) ? Layout{Permutation(shape.rank())} : Layout::RowMajor(shape.rank()));
  }

  // `declared` matters only where the operands leave the shape open.
  Instruction* Add(Op op, const Operands& operands, const Attributes& attributes = {},
                   const Shape& declared = {}) {
    Instruction* instruction = current_->Add(op, declared, operands);
    for (const Attribute& attribute : attributes) instruction->Set(attribute.key, attribute.value);
    absl::StatusOr<Shape> shape = InferShape(*instruction);
    CHECK_OK(shape.status()) << OpName(op);
    if (shape->is_array() && op != Op::kBitcast && op != Op::kOptBarrier) {
      shape = InSomeLayout(*shape);
    }
    instruction->set_shape(*std::move(shape));
    return instruction;
  }

  Instruction* Constant(ElementType type, const Dims& dims, int64_t first, int64_t stride,
                        int64_t noise) {
    Literal literal(Shape::Array(type, dims));
    for (int64_t i = 0; i < literal.size(); ++i) {
      const int64_t value = first + i * stride + Below(noise + 1);
      IsFloat(type) ? literal.SetFloat(i, static_cast<double>(value))
                    : literal.SetInteger(i, value);
    }
    return current_->AddConstant(std::move(literal));
  }

  // A parameter, where there can be one.
  Instruction* Unknown(const Shape& shape) {
    if (depth_ == 0) return current_->AddParameter(shape);
    if (shape.rank() == 0) return Constant(shape.type(), {}, 2, 0, 5);
    return Add(Op::kIota, {}, {{Attr::kIotaDimension, Below(shape.rank())}}, shape);
  }

  Instruction* Scalar(ElementType type) {
    return OneIn(4) ? Unknown(Shape::Scalar(type)) : Constant(type, {}, -1, 0, 3);
  }

  Instruction* Source(ElementType type, const Dims& dims) {
    const Shape shape = Shape::Array(type, dims);
    if (OneIn(3)) return Add(Op::kBroadcast, {Scalar(type)}, {{Attr::kDimensions, Dims()}}, shape);
    if (OneIn(4) && shape.element_count() <= 256) return Constant(type, dims, -1, 0, 3);
    return Unknown(shape);
  }

  // An earlier value of this shape if there is one, most of the time.
  Instruction* Matching(ElementType type, const Dims& dims) {
    Operands found;
    std::ranges::copy_if(values_, std::back_inserter(found), [&](const Instruction* value) {
      return value->shape().type() == type && value->shape().dims() == dims;
    });
    return found.empty() || OneIn(3) ? Source(type, dims) : found[Below(std::ssize(found))];
  }
  Instruction* Matching(const Instruction* x) {
    return Matching(x->shape().type(), x->shape().dims());
  }

  // `op` of its parameters, or for kParameter the second.
  Computation* Combiner(Op op, ElementType type) {
    Computation* combiner = module_->AddComputation("combiner");
    Instruction* a = combiner->AddParameter(Shape::Scalar(type));
    Instruction* b = combiner->AddParameter(Shape::Scalar(type));
    combiner->set_root(op == Op::kParameter ? b : combiner->Add(op, a->shape(), {a, b}));
    return combiner;
  }

  Instruction* Arithmetic(Instruction* x) {
    constexpr Op kOps[] = {Op::kAdd, Op::kSubtract, Op::kMultiply, Op::kDivide,   Op::kMaximum,
                           Op::kAnd, Op::kOr,       Op::kXor,      Op::kShiftLeft};
    if (OneIn(5)) return Add(Op::kNegate, {x});
    const Op op = kOps[Below(IsFloat(x->shape().type()) ? 5 : std::ssize(kOps))];
    return OneIn(2) ? Add(op, {x, Matching(x)}) : Add(op, {Matching(x), x});
  }

  Instruction* Select(Instruction* x) {
    const std::string direction = OneIn(2) ? "LT" : "EQ";
    Instruction* predicate = Add(Op::kCompare, {x, Matching(x)}, {{Attr::kDirection, direction}});
    if (OneIn(3)) predicate = Add(Op::kNot, {predicate});
    return Add(Op::kSelect, {predicate, x, Matching(x)});
  }

  Instruction* Convert(Instruction* x) {
    constexpr ElementType kTypes[] = {kPred, kS8, kU8, kS32, kU32, kS64, kBF16, kF32};
    for (const ElementType type : {kTypes[Below(8)], kTypes[Below(8)], OneIn(2) ? kF32 : kS32}) {
      x = Add(Op::kConvert, {x}, {}, x->shape().WithType(type));
    }
    return x;
  }

  Instruction* Broadcast(Instruction* x) {
    Dims dims = x->shape().dims();
    const int64_t place = Below(std::ssize(dims) + 1);
    Dims mapping;
    for (int64_t d = 0; d < std::ssize(dims); ++d) mapping.push_back(d < place ? d : d + 1);
    dims.insert(dims.begin() + place, SomeSize());
    return Add(Op::kBroadcast, {x}, {{Attr::kDimensions, mapping}},
               Shape::Array(x->shape().type(), dims));
  }

  Instruction* Reshape(Instruction* x) {
    Dims dims;
    for (const int64_t size : x->shape().dims()) {
      if (OneIn(4)) dims.push_back(1);
      if (!dims.empty() && OneIn(5)) {
        dims.back() *= size;
      } else if (size != 1) {
        dims.push_back(size);
      }
    }
    return Add(Op::kReshape, {x}, {}, Shape::Array(x->shape().type(), dims));
  }

  Instruction* Transpose(Instruction* x) {
    const Dims order = Permutation(x->shape().rank());
    if (OneIn(4) && !order.empty()) {
      return Add(Op::kReverse, {x}, {{Attr::kDimensions, Dims{order[0]}}});
    }
    return Add(Op::kTranspose, {x}, {{Attr::kDimensions, order}});
  }

  Instruction* Slice(Instruction* x) {
    std::vector<SliceDim> slice;
    for (const int64_t size : x->shape().dims()) {
      const int64_t start = Below(size);
      const int64_t limit = start + 1 + Below(size - start);
      slice.push_back(OneIn(2) ? SliceDim{0, size, 1} : SliceDim{start, limit, 1 + Below(2)});
    }
    return x->shape().rank() == 0 ? x : Add(Op::kSlice, {x}, {{Attr::kSlice, slice}});
  }

  Instruction* Concatenate(Instruction* x) {
    if (x->shape().rank() == 0) return x;
    const int64_t axis = Below(x->shape().rank());
    Operands pieces;
    for (int64_t n = 1 + Below(3); n > 0; --n) {
      std::vector<SliceDim> slice;
      for (const int64_t size : x->shape().dims()) slice.push_back({0, size, 1});
      slice[axis].start = Below(slice[axis].limit + 1);
      slice[axis].limit = std::min(slice[axis].limit, slice[axis].start + 1 + Below(2));
      pieces.push_back(OneIn(2) ? Matching(x) : Add(Op::kSlice, {x}, {{Attr::kSlice, slice}}));
    }
    return Add(Op::kConcatenate, pieces, {{Attr::kDimensions, Dims{axis}}});
  }

  Instruction* Pad(Instruction* x) {
    std::vector<PadDim> padding(x->shape().rank());
    for (PadDim& dim : padding) {
      if (OneIn(2)) dim = {Below(3) - 1, Below(2), OneIn(4) ? 1 : 0};
    }
    Instruction* filler =
        x->op() == Op::kPad && !OneIn(4) ? x->operand(1) : Scalar(x->shape().type());
    return padding.empty() ? x : Add(Op::kPad, {x, filler}, {{Attr::kPadding, padding}});
  }

  Instruction* Reduce(Instruction* x) {
    Dims dims;
    for (int64_t d = 0; d < x->shape().rank(); ++d) {
      if (OneIn(2)) dims.push_back(d);
    }
    const ElementType type = x->shape().type();
    Computation* combiner = Combiner(OneIn(2) ? Op::kAdd : Op::kMaximum, type);
    return Add(Op::kReduce, {x, Scalar(type)},
               {{Attr::kDimensions, dims}, {Attr::kToApply, combiner}});
  }

  Dims Window(const Instruction* x) {
    Dims window = x->shape().dims();
    for (int64_t& size : window) size = OneIn(2) ? 1 : 1 + Below(size);
    return window;
  }

  Operands WithStarts(Operands operands) {
    for (int d = operands[0]->shape().rank(); d > 0; --d) operands.push_back(Scalar(kS32));
    return operands;
  }

  Instruction* DynamicSlice(Instruction* x) {
    return Add(Op::kDynamicSlice, WithStarts({x}), {{Attr::kDynamicSliceSizes, Window(x)}});
  }

  Instruction* Update(Instruction* x) {
    return Add(Op::kDynamicUpdateSlice, WithStarts({x, Matching(x->shape().type(), Window(x))}));
  }

  // How a gather or a scatter pairs windows of `x` with a stack of them.
  struct Indexing {
    Dims window;
    Dims dropped;
    Dims indexed;
    Dims stack;
    Dims stack_window_dims;
    int64_t vector_dim = 0;
    Instruction* indices = nullptr;
  };

  Indexing SomeIndexing(const Instruction* x) {
    Indexing indexing = {.window = Window(x), .indexed = Permutation(x->shape().rank())};
    indexing.indexed.resize(OneIn(2) ? 1 : 1 + Below(x->shape().rank()));
    Dims batch(Below(3));
    for (int64_t& size : batch) size = 1 + Below(3);
    size_t placed = 0;
    for (int64_t d = 0; d < x->shape().rank(); ++d) {
      if (placed < batch.size() && OneIn(2)) indexing.stack.push_back(batch[placed++]);
      if (indexing.window[d] == 1 && !OneIn(3)) {
        indexing.dropped.push_back(d);
      } else {
        indexing.stack_window_dims.push_back(std::ssize(indexing.stack));
        indexing.stack.push_back(indexing.window[d]);
      }
    }
    while (placed < batch.size()) indexing.stack.push_back(batch[placed++]);
    indexing.vector_dim = Below(std::ssize(batch) + 1);
    batch.insert(batch.begin() + indexing.vector_dim, std::ssize(indexing.indexed));
    const ElementType type = OneIn(4) ? kU8 : kS32;
    indexing.indices = OneIn(4)   ? Unknown(Shape::Array(type, batch))
                       : OneIn(2) ? Constant(type, batch, Below(2), Below(3), 0)
                                  : Constant(type, batch, -Below(2), 0, 2);
    return indexing;
  }

  Instruction* Gather(Instruction* x) {
    if (x->shape().rank() == 0) return x;
    const Indexing indexing = SomeIndexing(x);
    return Add(Op::kGather, {x, indexing.indices},
               {{Attr::kOffsetDims, indexing.stack_window_dims},
                {Attr::kCollapsedSliceDims, indexing.dropped},
                {Attr::kStartIndexMap, indexing.indexed},
                {Attr::kIndexVectorDim, indexing.vector_dim},
                {Attr::kSliceSizes, indexing.window}});
  }

  Instruction* Scatter(Instruction* x) {
    if (x->shape().rank() == 0) return x;
    constexpr Op kOps[] = {Op::kParameter, Op::kAdd, Op::kSubtract};
    const ElementType type = x->shape().type();
    const Indexing indexing = SomeIndexing(x);
    return Add(Op::kScatter, {x, indexing.indices, Matching(type, indexing.stack)},
               {{Attr::kUpdateWindowDims, indexing.stack_window_dims},
                {Attr::kInsertedWindowDims, indexing.dropped},
                {Attr::kScatterDimsToOperandDims, indexing.indexed},
                {Attr::kIndexVectorDim, indexing.vector_dim},
                {Attr::kToApply, Combiner(kOps[Below(3)], type)}});
  }

  Instruction* Dot(Instruction* x) {
    if (x->shape().rank() == 0) return x;
    const int64_t last = x->shape().rank() - 1;
    const ElementType type = x->shape().type();
    return Add(Op::kDot, {x, Matching(type, {x->shape().dim(last), 4})},
               {{Attr::kLhsContractingDims, Dims{last}}, {Attr::kRhsContractingDims, Dims{0}}},
               Shape::Scalar(type));
  }

  // Makes `current_` a new computation of `state`, in layouts of its own, and `values_` its
  // elements.
  void Enter(const Operands& state) {
    std::vector<Shape> shapes;
    for (const Instruction* element : state) shapes.push_back(InSomeLayout(element->shape()));
    current_ = module_->AddComputation("region");
    Instruction* parameter = current_->AddParameter(Shape::Tuple(shapes));
    values_.clear();
    for (int64_t i = 0; i < std::ssize(state); ++i) {
      values_.push_back(Add(Op::kGetTupleElement, {parameter}, {{Attr::kIndex, i}}));
    }
  }

  // Of up to three trips. Each element of its state is handed on, replaced or updated.
  Instruction* Loop(Instruction* x) {
    if (depth_ == 2) return x;
    const Operands state = {Constant(kS32, {}, 0, 0, 0), x, Matching(x), Matching(x), Scalar(kF32)};
    Computation* outer = current_;
    Operands outer_values = values_;
    ++depth_;
    Enter(state);
    Computation* condition = current_;
    condition->set_root(Add(Op::kCompare, {values_[0], Constant(kS32, {}, 0, 0, 3)},
                            {{Attr::kDirection, std::string("LT")}}));
    Enter(state);
    Computation* body = current_;
    Operands next = values_;
    AddValues(std::ssize(state) + 3);
    next[0] = Add(Op::kAdd, {next[0], Constant(kS32, {}, 1, 0, 0)});
    for (Instruction*& element : std::span(next).subspan(1)) {
      if (OneIn(2)) element = OneIn(3) ? Matching(element) : Arithmetic(element);
    }
    body->set_root(Add(Op::kTuple, next));
    body->RemoveDeadInstructions();
    --depth_;
    current_ = outer;
    values_ = std::move(outer_values);
    Instruction* loop = Add(Op::kWhile, {Add(Op::kTuple, state)},
                            {{Attr::kCondition, condition}, {Attr::kBody, body}});
    return Add(Op::kGetTupleElement, {loop}, {{Attr::kIndex, 1 + Below(3)}});
  }

  // Something that passes must respect.
  Instruction* Obstacle(Instruction* x) {
    const Shape& shape = x->shape();
    if (OneIn(3)) return Add(Op::kOptBarrier, {x});
    if (OneIn(2)) {
      return Add(Op::kBitcast, {x}, {}, Shape::Array(shape.type(), {{shape.element_count()}}));
    }
    Instruction* limit = Add(Op::kConvert, {x}, {}, shape.WithType(kS32));
    Dims all(shape.rank());
    std::iota(all.begin(), all.end(), 0);
    limit = Add(Op::kReduce, {limit, Constant(kS32, {}, 9, 0, 0)},
                {{Attr::kDimensions, all}, {Attr::kToApply, Combiner(Op::kMaximum, kS32)}});
    return Add(Op::kRng, {Constant(kS32, {}, 0, 0, 0), limit},
               {{Attr::kDistribution, std::string("rng_uniform")}}, shape.WithType(kS32));
  }

  const RandomProgramOptions& options_;
  RandomStream random_;
  std::unique_ptr<Module> module_;
  Computation* current_;
  Operands values_;
  int depth_ = 0;
};

}  // namespace

std::unique_ptr<Module> RandomProgram(uint64_t seed, const RandomProgramOptions& options) {
  return Generator(seed, options).Run();
}

}  // namespace hlokit
