#include "tests/xla_passes/remat/random_step.h"

#include <ranges>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "hlo/data/random_stream.h"

namespace hlokit {
namespace {

constexpr std::string_view kShape = "f32[8,8]";
constexpr std::string_view kDims = ", lhs_contracting_dims={1}, rhs_contracting_dims={0}";
constexpr int kWeights = 3;

class StepWriter {
 public:
  StepWriter(uint64_t seed, const RandomStepOptions& options) : random_(seed), options_(options) {}

  std::string Write() {
    for (int i = 0; i <= kWeights; ++i) {
      absl::SubstituteAndAppend(&text_, "p$0 = $1 parameter($0)\n", i, kShape);
    }
    text_ += "zero = f32[] constant(0)\n";
    struct Block {
      uint64_t seed;
      std::vector<std::string> values;
    };
    std::vector<Block> blocks;
    std::string x = absl::StrCat("p", kWeights);
    for (int i = 0; i < options_.blocks; ++i) {
      const uint64_t seed = random_.Next();
      x = blocks.emplace_back(seed, AddBlock(seed, x, "")).values.back();
    }
    std::vector<std::string> results = {x};
    std::string gradient = Add("negate($0)", x);
    for (const auto& [seed, forward] : std::views::reverse(blocks)) {
      const std::vector<std::string> values = Again(seed, forward, gradient);
      for (const std::string& value : std::views::reverse(values)) {
        if (random_.Below(4) == 0)
          results.push_back(Add(absl::StrCat("dot($0, $1)", kDims), value, gradient));
        gradient = Add("tanh($0)", Add(absl::StrCat("dot($0, $1)", kDims), gradient, value));
      }
    }
    results.push_back(gradient);
    const std::vector<std::string_view> shapes(results.size(), kShape);
    return absl::StrCat(
        "add {\na = f32[] parameter(0)\nb = f32[] parameter(1)\nROOT c = f32[] add(a, b)\n}\n",
        "ENTRY main {\n", text_, "ROOT all = (", absl::StrJoin(shapes, ", "), ") tuple(",
        absl::StrJoin(results, ", "), ")\n}");
  }

 private:
  std::string Add(std::string_view pattern, std::string_view a, std::string_view b = "",
                  std::string_view shape = kShape) {
    std::string name = absl::StrCat("v", ++count_);
    absl::StrAppend(&text_, name, " = ", shape, " ", absl::Substitute(pattern, a, b), mark_, "\n");
    return name;
  }

  // The input, and then what is computed from it. One seed gives one block.
  std::vector<std::string> AddBlock(uint64_t seed, const std::string& input,
                                    std::string_view mark) {
    RandomStream random(seed);
    mark_ = mark;
    std::vector<std::string> values = {input};
    for (int64_t steps = 1 + random.Below(5); steps > 0; --steps) {
      const std::string x = values.back();
      const std::string other = values[random.Below(std::ssize(values))];
      const std::string weight = absl::StrCat("p", random.Below(kWeights));
      switch (random.Below(7)) {
        case 0:
          values.push_back(Add("add($0, $1)", x, other));
          break;
        case 1:
          values.push_back(Add("sine($0)", Add("transpose($0), dimensions={1,0}", x)));
          break;
        case 2: {
          const std::string sums =
              Add("reduce($0, zero), dimensions={1}, to_apply=add", x, "", "f32[8]");
          values.push_back(Add("subtract($0, $1)", x, Add("broadcast($0), dimensions={0}", sums)));
          break;
        }
        case 3:
          values.push_back(Add(absl::StrCat("dot($0, $1)", kDims), x, Add("abs($0)", weight)));
          break;
        default:
          values.push_back(Add("tanh($0)", Add(absl::StrCat("dot($0, $1)", kDims), x, weight)));
      }
    }
    mark_ = "";
    return values;
  }

  std::vector<std::string> Again(uint64_t seed, const std::vector<std::string>& forward,
                                 std::string& gradient) {
    const std::string& input = forward.front();
    switch (random_.Below(options_.has_marks ? 7 : 4)) {
      case 0:
        return forward;
      case 4:
        return AddBlock(seed, input, R"(, metadata={op_name="rematted_computation/op"})");
      case 5: {
        const std::string pair = absl::Substitute("($0, $0)", kShape);
        const std::string barrier =
            Add("opt-barrier($0)", Add("tuple($0, $1)", input, gradient, pair), "", pair);
        gradient = Add("get-tuple-element($0), index=1", barrier);
        return AddBlock(seed, Add("get-tuple-element($0), index=0", barrier), "");
      }
      case 6: {
        const std::string parked =
            Add(R"(custom-call($0), custom_call_target="MoveToHost")", input);
        return AddBlock(seed, Add(R"(custom-call($0), custom_call_target="MoveToDevice")", parked),
                        "");
      }
      default:
        return AddBlock(seed, input, "");
    }
  }

  RandomStream random_;
  RandomStepOptions options_;
  std::string text_;
  std::string_view mark_;
  int count_ = 0;
};

}  // namespace

std::string RandomStep(uint64_t seed, const RandomStepOptions& options) {
  return StepWriter(seed, options).Write();
}

}  // namespace hlokit
