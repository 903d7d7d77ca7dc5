#ifndef HLOKIT_TESTS_XLA_PASSES_SIMPLIFY_PASS_CHECK_H_
#define HLOKIT_TESTS_XLA_PASSES_SIMPLIFY_PASS_CHECK_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "hlo/ir/module.h"

namespace hlokit {

using PassFunction = std::function<void(Module&)>;

// Runs `pass`, and checks that the module verifies and that the entry's shapes are what they were.
void RunAndVerify(Module& module, const PassFunction& pass);

// Also checks that the interpreter gives the same bits before and after, on random arguments with
// NaN, -0, infinities and extreme integers among them.
void CheckPass(Module& module, const PassFunction& pass, uint64_t seed = 1);

// The module that `text` becomes, under CheckPass and under RunAndVerify.
std::unique_ptr<Module> Checked(std::string_view text, const PassFunction& pass);
std::unique_ptr<Module> Verified(std::string_view text, const PassFunction& pass);

// An entry of these lines, after the scalar combiners `add_f32`, `add_s32`, `max_f32` and
// `set_f32`.
std::string EntryText(std::string_view lines, std::string_view callees = "");

int CountOf(const Computation& computation, Op op);
int CountOf(const Module& module, Op op);
// The ops of a computation in order, without parameters: "slice reshape".
std::string OpsOf(const Computation& computation);

// How many times more heap bytes `pass` asks for on `make(8 * size)` than on `make(size)`. Every
// instruction, operand list and worklist entry takes some, so this counts work and not time.
double GrowthOfAllocation(const std::function<std::string(int)>& make, int size,
                          const PassFunction& pass);

}  // namespace hlokit

#endif  // HLOKIT_TESTS_XLA_PASSES_SIMPLIFY_PASS_CHECK_H_
