#ifndef HLOKIT_TESTS_XLA_PASSES_EXPAND_EXPANSION_CHECK_H_
#define HLOKIT_TESTS_XLA_PASSES_EXPAND_EXPANSION_CHECK_H_

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "hlo/data/compare.h"
#include "hlo/data/random_stream.h"
#include "hlo/ir/module.h"

namespace hlokit {

template <typename T>
T OneOf(RandomStream& random, std::initializer_list<T> choices) {
  return choices.begin()[random.Below(std::ssize(choices))];
}

// The text of an array shape in a random layout.
std::string ShapeText(RandomStream& random, std::string_view type, const Dims& dims);

// A module that applies `op` to parameters of the given shapes. `callees` precede the entry.
std::string ModuleOf(std::string_view result, std::string_view op,
                     const std::vector<std::string>& operands, std::string_view attributes,
                     std::string_view callees = "");

// `text` after the pass. Checks that it verifies, can be printed and read, holds only ops that can
// be compiled, and keeps the shape of each instruction of the entry.
std::unique_ptr<Module> Expanded(std::string_view text);

std::vector<Literal> ArgumentsFor(std::string_view text, uint64_t seed = 1);
std::vector<Literal> ResultsOf(const Module& module, const std::vector<Literal>& arguments);

// Checks that the interpreter gives the same results before and after the pass.
void CheckExpansion(std::string_view text, const Tolerance& tolerance = Tolerance::Exact());
void CheckExpansion(std::string_view text, const std::vector<Literal>& arguments,
                    const Tolerance& tolerance = Tolerance::Exact());

int CountOf(const Module& module, Op op);
int SizeOf(const Module& module);

}  // namespace hlokit

#endif  // HLOKIT_TESTS_XLA_PASSES_EXPAND_EXPANSION_CHECK_H_
