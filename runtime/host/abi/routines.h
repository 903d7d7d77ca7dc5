#ifndef HLOKIT_RUNTIME_HOST_ABI_ROUTINES_H_
#define HLOKIT_RUNTIME_HOST_ABI_ROUTINES_H_

// The arithmetic that translated kernels call, because LLVM IR cannot express it.

#include <cstdint>
#include <string_view>
#include <vector>

namespace hlokit {

// T(RoundedOp, llvm::RoundingMode, T a, T b, T c), for float and for double.
inline constexpr std::string_view kRoundedFloatSymbol = "ptx.rounded.f32";
inline constexpr std::string_view kRoundedDoubleSymbol = "ptx.rounded.f64";
enum class RoundedOp : uint8_t { kAdd, kSubtract, kMultiply, kDivide, kFma, kSqrt };

// float(a, b, c): a * b + c, rounded to odd. Rounding that to 16 bits is as good as rounding once.
inline constexpr std::string_view kFmaToOddSymbol = "ptx.fma_to_odd";

// float(Approximation, int32_t direction, a, b). With a direction of 0, the nearest value. With -1
// or 1, the lowest or the highest value that the PTX ISA allows.
inline constexpr std::string_view kApproximateSymbol = "ptx.approximate";
enum class Approximation : uint8_t { kCos, kDiv, kEx2, kLg2, kRcp, kRsqrt, kSin, kSqrt, kTanh };

// Conversions to and from the bits of a format, which is an llvm::APFloat::Semantics.
// uint64_t(format, llvm::RoundingMode, saturates, double), where all NaNs become one.
inline constexpr std::string_view kEncodeSymbol = "ptx.encode";
// uint64_t(format, llvm::RoundingMode, is_signed, uint64_t)
inline constexpr std::string_view kEncodeIntegerSymbol = "ptx.encode_integer";
// float(format, uint32_t), for a format that is narrower than a float.
inline constexpr std::string_view kDecodeSymbol = "ptx.decode";

struct Routine {
  std::string_view symbol;
  uintptr_t address;
};

// Those, and the library functions that the x86 back end relies on. Nothing is looked up in the
// process, so it does not matter how the program was linked.
std::vector<Routine> ArithmeticRoutines();

}  // namespace hlokit

#endif  // HLOKIT_RUNTIME_HOST_ABI_ROUTINES_H_
