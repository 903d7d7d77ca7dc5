#ifndef HLOKIT_EMITTERS_IR_BUILDER_H_
#define HLOKIT_EMITTERS_IR_BUILDER_H_

// The only way that emitters touch MLIR. It builds the LLVM and NVVM dialects directly: the plan
// has settled sharing, placement and vectors, so there is nothing for a higher dialect to clean up.
// It also keeps MLIR's headers, which take ten seconds a file, out of the emitters.

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "emitters/ir/value.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace hlokit {

class Instruction;

enum class AtomicOp : uint8_t { kExchange, kAdd, kMin, kMax, kAnd, kOr, kXor };

// Builds one MLIR module. Not thread-safe, but builders are independent of each other.
class Builder {
 public:
  // `sm` is the target, for emitters to ask about.
  explicit Builder(int sm, bool line_info = false);
  ~Builder();
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  int sm() const { return sm_; }
  bool has_line_info() const { return line_info_; }

  // With line info, gives what is built from now on the name and the place of `instruction` in its
  // HLO file, or no location if that is null. A function has line info only if it starts with one.
  void SetLocation(const Instruction* instruction);
  const Instruction* location() const { return location_; }

  // Functions. Each callback gets the parameters, and fills the function.

  // Its parameters are distinct, 16-byte aligned pointers to global memory.
  void AddKernel(std::string_view name, int pointers, int threads_per_block,
                 absl::FunctionRef<void(std::span<const Value>)> body);
  // Unless `inlined`, LLVM must leave the calls alone. kOpaque is a pointer to global memory.
  void AddFunction(std::string_view name, std::span<const ElementType> parameters,
                   ElementType result, bool inlined,
                   absl::FunctionRef<Value(std::span<const Value>)> body);
  // Calls a function of this module, or else declares one, such as libdevice's.
  Value Call(std::string_view name, ElementType result, std::span<const Value> arguments);
  Value Intrinsic(std::string_view name, ElementType result,
                  std::initializer_list<Value> arguments);

  // Scalars. See value.h for the rest.

  // Not for complex types.
  Value Bits(ElementType type, uint64_t bits);
  Value Zero(ElementType type);

  // Control flow.

  void If(Value condition, absl::FunctionRef<void()> then);
  Values IfElse(Value condition, absl::FunctionRef<Values()> then,
                absl::FunctionRef<Values()> otherwise);
  // Runs `body` at least once. It takes the state and changes it, and says whether to go on.
  Values DoWhile(const Values& state, absl::FunctionRef<Value(Values&)> body);

  // Ends the basic block with a branch that is never taken, though no compiler can tell.
  void EndBlock();

  // Memory. An element narrower than a byte takes a whole one.

  // A new array in shared memory, aligned for any vector.
  Value SharedArray(ElementType type, int64_t size);
  // `pointer + count * bytes`, for a signed count.
  Value Advance(Value pointer, Value count, int64_t bytes);
  // The pointer is aligned to all the lanes together. Nothing may write `constant` memory while the
  // kernel runs.
  Values Load(Value pointer, ElementType type, int lanes = 1, bool constant = false);
  void Store(Value pointer, std::span<const Value> lanes);
  // These are relaxed, and seen by the whole device.
  Value AtomicLoad(Value pointer, ElementType type);
  void Atomic(AtomicOp op, Value pointer, Value operand);
  // Returns what was there.
  Value CompareAndSwap(Value pointer, Value expected, Value desired);

  // The GPU.

  Value ThreadId(ElementType type);
  Value BlockId(ElementType type);
  void Barrier();
  // The u32 of the lane whose number differs by the bits of `mask`. The whole warp must take part.
  Value ShuffleXor(Value word, int mask);
  // f8e4m3fn or f8e5m2 to f16, from sm_89 on.
  Value WidenFp8(Value narrow);

  // The tensor cores, from sm_80 on. The whole warp must take part. A fragment is a u32.

  // Four blocks of 8x8 halves, whose rows the lanes point to in turn.
  Values LoadMatrices(Value row, bool transposed);
  // `sums + left * right` for 16 rows, 8 columns and 32 bytes of steps. f32 stands for tf32.
  Values MultiplyMatrices(ElementType type, std::span<const Value> left,
                          std::span<const Value> right, std::span<const Value> sums);
  // Starts to copy 16 bytes from global to shared memory. Those past `bytes_read` become zero.
  void CopyAsync(Value to, Value from, Value bytes_read);
  // Ends a group of copies; waits for all of this thread's groups but the latest ones.
  void CommitCopies();
  void AwaitCopies(int latest);

  // The finished module.

  absl::Status Verify() const;
  std::string Print() const;
  std::unique_ptr<llvm::Module> Translate(llvm::LLVMContext& context) const;

  // For the files that implement this class and value.h.
  struct Mlir;
  Mlir& mlir() { return *mlir_; }
  static void* HandleOf(Value value) { return value.handle_; }
  Value FromHandle(void* handle, ElementType type) { return {this, handle, type}; }

 private:
  const int sm_;
  const bool line_info_;
  const Instruction* location_ = nullptr;
  std::unique_ptr<Mlir> mlir_;
};

// Conditions that must all hold. While there are none, nothing is emitted.
class Conjunction {
 public:
  void Add(Value condition) { all_ = is_true() ? condition : all_ & condition; }
  bool is_true() const { return all_.is_null(); }
  Value value() const { return all_; }
  // Runs `then` where they hold.
  void Guard(absl::FunctionRef<void()> then) const {
    is_true() ? then() : all_.builder().If(all_, then);
  }

 private:
  Value all_;
};

// Runs `body` for i = first, first + stride, ... below `limit`. Needs: first < limit.
Values For(Value first, Value limit, int64_t stride, const Values& state,
           absl::FunctionRef<void(Value i, Values& state)> body);

// The same from 0 to a limit that is known, with `copies` copies of the body between two branches.
// Needs: the trips are a multiple of `copies`.
Values UnrolledFor(Value zero, int64_t limit, int64_t stride, int copies, Values state,
                   absl::FunctionRef<void(Value i, Values& state)> body);

// Runs `arm` for the last i with starts[i] <= position, or for 0, nesting logarithmically.
Values Dispatch(Value position, std::span<const int64_t> starts,
                absl::FunctionRef<Values(size_t i)> arm);

// For values that are not negative. Dividing by 1 emits nothing.
Value Quotient(Value a, int64_t divisor);
Value Remainder(Value a, int64_t divisor);

}  // namespace hlokit

#endif  // HLOKIT_EMITTERS_IR_BUILDER_H_
