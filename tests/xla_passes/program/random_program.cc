#include "tests/xla_passes/program/random_program.h"

#include <array>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "hlo/data/random_stream.h"

namespace hlokit {
namespace {

// What every computation takes and returns: three arrays and a counter.
constexpr std::string_view kState = "(s32[2,2], s32[2,2], s32[2,2], s32[])";

constexpr std::string_view kCondition = R"(
below_three {
  state = (s32[2,2], s32[2,2], s32[2,2], s32[]) parameter(0)
  counter = s32[] get-tuple-element(state), index=3
  three = s32[] constant(3)
  ROOT again = pred[] compare(counter, three), direction=LT
}
)";

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  std::string Module() {
    std::vector<std::string> aliases;
    const int64_t shift = random_.Below(3);
    for (int output = 0; output < 3; ++output) {
      if (random_.Below(3) > 0) continue;
      aliases.push_back(
          absl::Substitute("{$0}: (0, {$1}, may-alias)", output, (output + shift) % 3));
    }
    AddComputation(/*depth=*/0);
    return absl::StrCat("HloModule m, input_output_alias={", absl::StrJoin(aliases, ", "), "}\n",
                        kCondition, text_);
  }

 private:
  struct Body {
    std::string text;
    std::vector<std::string> arrays;
  };

  std::string Add(Body& body, std::string_view shape, std::string_view operation) {
    const std::string name = absl::StrCat("v", names_++);
    absl::StrAppend(&body.text, "  ", name, " = ", shape, " ", operation, "\n");
    return name;
  }

  void AddArray(Body& body, std::string_view operation) {
    body.arrays.push_back(
        Add(body, random_.Below(8) == 0 ? "s32[2,2]{0,1}" : "s32[2,2]", operation));
  }

  // Recent values are likelier, so that chains form.
  std::string Pick(const Body& body) {
    const int64_t count = std::ssize(body.arrays);
    return body.arrays[count - 1 - random_.Below(random_.Below(2) == 0 ? 3 : count)];
  }

  std::string Scalar(Body& body, int64_t value) {
    return Add(body, "s32[]", absl::StrCat("constant(", value, ")"));
  }

  std::string Pack(Body& body, std::string_view counter) {
    std::array<std::string, 3> leaves;
    for (int i = 0; i < 3; ++i) leaves[i] = random_.Below(4) == 0 ? body.arrays[i] : Pick(body);
    return Add(body, kState,
               absl::StrCat("tuple(", absl::StrJoin(leaves, ", "), ", ", counter, ")"));
  }

  void Unpack(Body& body, std::string_view state) {
    for (int i = 0; i < 3; ++i) {
      AddArray(body, absl::StrCat("get-tuple-element(", state, "), index=", i));
    }
  }

  std::string Corner(Body& body) {
    return Add(body, "s32[1,1]", absl::StrCat("slice(", Pick(body), "), slice={[1:2], [0:1]}"));
  }

  void AddUpdate(Body& body) {
    const std::string update = Corner(body);
    const std::string at = Scalar(body, random_.Below(2));
    AddArray(body,
             absl::Substitute("dynamic-update-slice($0, $1, $2, $2)", Pick(body), update, at));
  }

  void AddConditional(Body& body, int depth) {
    const std::string corner = Add(body, "s32[]", absl::StrCat("reshape(", Corner(body), ")"));
    const std::string three = Scalar(body, 3);
    const std::string selector = Add(body, "s32[]", absl::Substitute("and($0, $1)", corner, three));
    std::vector<std::string> operands;
    std::vector<std::string> branches;
    for (int64_t i = random_.Below(3); i >= 0; --i) {
      operands.push_back(i % 2 == 0 && !operands.empty() ? operands.back() : Pack(body, three));
      branches.push_back(AddComputation(depth + 1));
    }
    Unpack(body,
           Add(body, kState,
               absl::Substitute("conditional($0, $1), branch_computations={$2}", selector,
                                absl::StrJoin(operands, ", "), absl::StrJoin(branches, ", "))));
  }

  void AddControlFlow(Body& body, int depth) {
    const int64_t choice = random_.Below(5);
    if (choice < 2) return AddConditional(body, depth);
    const std::string state = Pack(body, Scalar(body, random_.Below(4)));
    const std::string callee = AddComputation(depth + 1);
    Unpack(body, Add(body, kState,
                     choice < 4 ? absl::Substitute("while($0), condition=below_three, body=$1",
                                                   state, callee)
                                : absl::Substitute("call($0), to_apply=$1", state, callee)));
  }

  void AddOperation(Body& body, int depth) {
    constexpr std::string_view kSimple[] = {"add($0, $1)",
                                            "subtract($0, $1)",
                                            "copy($0)",
                                            "transpose($0), dimensions={1,0}",
                                            "bitcast($0)",
                                            "opt-barrier($0)",
                                            "constant({{1, 2}, {3, 5}})"};
    const int64_t choice = random_.Below(depth < 3 ? 14 - depth : 10);
    if (choice >= 10) return AddControlFlow(body, depth);
    if (choice >= std::ssize(kSimple)) return AddUpdate(body);
    const std::string first = Pick(body);
    AddArray(body, absl::Substitute(kSimple[choice], first, Pick(body)));
  }

  // It adds one to the counter.
  std::string AddComputation(int depth) {
    Body body;
    const std::string state = Add(body, kState, "parameter(0)");
    Unpack(body, state);
    for (int64_t i = random_.Below(8); i > 0; --i) AddOperation(body, depth);
    const std::string counter =
        Add(body, "s32[]", absl::StrCat("get-tuple-element(", state, "), index=3"));
    const std::string one = Scalar(body, 1);
    Pack(body, Add(body, "s32[]", absl::Substitute("add($0, $1)", counter, one)));
    const std::string name = absl::StrCat("c", names_++);
    absl::StrAppend(&text_, depth == 0 ? "ENTRY " : "", name, " {\n", body.text, "}\n");
    return name;
  }

  RandomStream random_;
  std::string text_;
  int names_ = 0;
};

}  // namespace

std::string RandomProgram(uint64_t seed) { return Generator(seed).Module(); }

}  // namespace hlokit
