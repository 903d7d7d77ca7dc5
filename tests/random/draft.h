#ifndef HLOKIT_TESTS_RANDOM_DRAFT_H_
#define HLOKIT_TESTS_RANDOM_DRAFT_H_

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "hlo/data/random_stream.h"
#include "hlo/ir/module.h"
#include "support/arithmetic.h"

namespace hlokit::random {

using Value = Instruction*;
using Values = std::vector<Value>;
using Attributes = std::vector<Attribute>;
using TypeFilter = absl::FunctionRef<bool(ElementType)>;

// What a draft is made of. An empty list allows anything.
struct Palette {
  std::vector<ElementType> types;
  Dims sizes;
  int64_t max_elements = 0;
  // A step that is listed twice is twice as likely.
  std::vector<Value (*)(class Draft&, Value)> steps;
};

// A random module in the making: the dice, the computation that is being written, and the values
// that it has so far.
class Draft {
 public:
  struct Scope {
    Computation* computation = nullptr;
    // Arrays that later steps may read.
    Values values;
    int depth = 0;
    bool is_fused = false;
  };

  Draft(uint64_t seed, bool portable, Palette palette);

  Module& module() { return *module_; }
  std::unique_ptr<Module> TakeModule() { return std::move(module_); }
  Scope& scope() { return scope_; }
  // See RandomModuleOptions.
  bool portable() const { return portable_; }
  const Palette& palette() const { return palette_; }
  int64_t max_elements() const { return max_elements_; }

  // Dice.
  int64_t Below(int64_t limit) { return random_.Below(limit); }
  int64_t Between(int64_t low, int64_t high) { return low + Below(high - low + 1); }
  bool OneIn(int64_t n) { return Below(n) == 0; }
  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Below(std::ssize(choices))];
  }
  Dims Permutation(int64_t size);
  // Of 0 to size - 1, ascending.
  Dims Subset(int64_t size);
  // Often on either side of a vector, a warp or a block.
  int64_t SomeSize();
  Dims SomeDims();
  // Dimensions with that many elements.
  Dims Factors(int64_t count);
  ElementType SomeType(TypeFilter allowed = [](ElementType) { return true; });
  Shape InSomeLayout(const Shape& shape);

  // Adds an instruction in some layout. `declared` matters where the operands leave the shape open.
  Value Add(Op op, const Values& operands, const Attributes& attributes = {},
            const Shape& declared = {});
  // The same, but null if the op means nothing on these operands.
  Value TryAdd(Op op, const Values& operands, const Attributes& attributes = {},
               const Shape& declared = {});
  Value Element(Value tuple, int64_t index);
  // The arrays in a value of any shape.
  Values Leaves(Value value);
  Value Constant(ElementType type, const Dims& dims, absl::FunctionRef<double(int64_t)> element);
  Value Scalar(ElementType type, double number);
  // `number` in the type and dimensions of `like`.
  Value Splat(Value like, double number);
  Value Iota(ElementType type, const Dims& dims, int64_t dimension);
  Value Convert(Value x, ElementType type);
  Value Reshape(Value x, const Dims& dims);
  Value Compare(Value a, Value b, const std::string& direction);

  // For a step with several results: adds all but the last to the scope, and returns that one.
  Value Share(const Values& results);
  // One of the last few values, mostly.
  Value Recent();
  // Mostly made from an earlier value, so that the graph has diamonds whose sides differ.
  Value Any(ElementType type, const Dims& dims);
  Value AnyLike(Value x) { return Any(x->shape().type(), x->shape().dims()); }
  // Whole numbers from `low` to `high` that depend on `x`. Their sums are exact in any order.
  Value Small(Value x, int low, int high, ElementType type);
  // `x` with zeros for NaN, whose sign and payload no compiler promises.
  Value WithoutNan(Value x);

  // A computation whose root `write` makes from its parameters, in a scope of its own.
  Computation* Function(const std::vector<Shape>& parameters, bool is_fused,
                        absl::FunctionRef<Value(const Values&)> write);

 private:
  Value Source(ElementType type, const Dims& dims);

  RandomStream random_;
  const Palette palette_;
  const bool portable_;
  const bool packs_bits_;
  const int64_t max_elements_;
  std::unique_ptr<Module> module_;
  Scope scope_;
};

inline ElementType TypeOf(Value x) { return x->shape().type(); }
inline const Dims& DimsOf(Value x) { return x->shape().dims(); }
inline int RankOf(Value x) { return x->shape().rank(); }
inline bool IsInexactType(ElementType type) { return IsFloat(ComponentType(type)); }
inline bool IsNarrowFloat(ElementType type) { return IsFloat(type) && BitWidth(type) < 32; }

}  // namespace hlokit::random

#endif  // HLOKIT_TESTS_RANDOM_DRAFT_H_
