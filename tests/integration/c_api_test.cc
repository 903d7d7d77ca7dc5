#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "hlokit.h"

namespace hlokit {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using Lines = std::vector<std::string>;
using Result = std::unique_ptr<const HlokitResult, decltype(&hlokit_result_free)>;

constexpr std::string_view kDuplicate = R"(HloModule m
ENTRY main {
  x = f32[8] parameter(0)
  early = f32[8] exponential(x)
  late = f32[8] exponential(x)
  ROOT sum = f32[8] add(early, late)
})";

Result Rewrite(std::string_view module, const char* passes, std::vector<const char*> options = {}) {
  options.push_back(nullptr);
  return {hlokit_rewrite(module.data(), module.size(), passes, options.data()), hlokit_result_free};
}

std::string ModuleOf(const Result& result) {
  INFO(result->message);
  REQUIRE(result->code == kHlokitOk);
  return {result->module, result->module_size};
}

Lines EditsOf(std::string_view module, const char* passes) {
  constexpr const char* kKinds[] = {"add-computation",   "add", "rewire", "root", "order", "remove",
                                    "remove-computation"};
  const Result result = Rewrite(module, passes, {"output=edits"});
  ModuleOf(result);
  CHECK((result->changed != 0) == (result->edit_count > 0));
  Lines lines;
  for (const HlokitEdit* edit : std::span(result->edits, result->edit_count)) {
    lines.push_back(std::string(kKinds[edit->kind]) + " " + edit->computation + "/" +
                    edit->instruction);
  }
  return lines;
}

TEST_CASE("the library is the header's version") {
  CHECK(hlokit_api_version() == HLOKIT_API_VERSION);
}

TEST_CASE("text and protos go in and come out") {
  const std::string proto = ModuleOf(Rewrite(kDuplicate, ""));
  const Result merged = Rewrite(proto, "cse", {"output=proto", "output=text"});
  CHECK(merged->changed);
  CHECK_THAT(ModuleOf(merged), StartsWith("HloModule m") && !ContainsSubstring("late"));
  CHECK_FALSE(Rewrite(ModuleOf(merged), "cse")->changed);
}

TEST_CASE("edits touch only what a pass changed") {
  CHECK(EditsOf(kDuplicate, "dce").empty());
  CHECK(EditsOf(kDuplicate, "cse") == Lines{"rewire main/sum", "remove main/late"});
}

TEST_CASE("edits add before they remove, and remove callers first") {
  const Lines edits = EditsOf(R"(HloModule m
    inner {
      a = f32[8] parameter(0)
      ROOT negated = f32[8] negate(a)
    }
    ENTRY main {
      x = f32[8] parameter(0)
      ROOT called = f32[8] call(x), to_apply=inner
    })",
                              "inline-calls");
  REQUIRE(edits.size() == 4);
  CHECK_THAT(edits[0], StartsWith("add main/negated"));
  CHECK_THAT(edits[1], StartsWith("root main/negated"));
  CHECK(edits[2] == "remove main/called");
  CHECK(edits[3] == "remove-computation inner/");
}

TEST_CASE("what no edit expresses is refused") {
  CHECK(Rewrite(kDuplicate, "schedule", {"output=edits"})->code == kHlokitUnsupported);
}

TEST_CASE("a bad call says what would be right") {
  const auto complaint = [](const char* passes, const char* option) {
    const Result result = Rewrite(kDuplicate, passes, {option});
    CHECK(result->code == kHlokitInvalidCall);
    CHECK(result->module_size == 0);
    return std::string(result->message);
  };
  CHECK_THAT(complaint("ces", nullptr), ContainsSubstring("split-fusions"));
  CHECK_THAT(complaint("cse", "speed=1"), ContainsSubstring("split_for"));
  CHECK_THAT(complaint("cse", "fusions"), ContainsSubstring("a list"));
  CHECK_THAT(complaint("cse", "max_recompute=nan"), ContainsSubstring("at least 1"));
  CHECK_THAT(complaint("cse", "memory_limit=-1"), ContainsSubstring("a size"));
  CHECK_THAT(complaint("emit-kernels", nullptr), ContainsSubstring("needs libhlokit.so"));
  CHECK_THAT(complaint(nullptr, nullptr), ContainsSubstring("null"));
  hlokit_result_free(nullptr);
}

TEST_CASE("a bad module is a located error") {
  const Result result = Rewrite(kDuplicate.substr(0, 60), "cse", {"file=cut.hlo"});
  CHECK(result->code == kHlokitInvalidModule);
  CHECK_THAT(result->message, StartsWith("cut.hlo:4:"));
  const Result empty(hlokit_rewrite(nullptr, 0, "", nullptr), hlokit_result_free);
  CHECK(empty->code == kHlokitInvalidModule);
}

TEST_CASE("a damaged proto is rewritten or refused") {
  const std::string proto = ModuleOf(Rewrite(kDuplicate, ""));
  for (size_t i = 0; i < proto.size(); ++i) {
    for (const int flipped : {0x01, 0x10, 0x80}) {
      std::string damaged = proto;
      damaged[i] = static_cast<char>(damaged[i] ^ flipped);
      const Result result = Rewrite(damaged, "cse,split-fusions", {"output=edits"});
      INFO(i << ": " << result->message);
      CHECK(result->code != kHlokitInternal);
    }
  }
}

TEST_CASE("threads get the answer that one alone gets") {
  const std::string expected = ModuleOf(Rewrite(kDuplicate, "cse,fuse"));
  std::vector<int> right(8);
  {
    std::vector<std::jthread> threads;
    threads.reserve(right.size());
    for (int& count : right) {
      threads.emplace_back([&] {
        for (int i = 0; i < 50; ++i) {
          const Result result = Rewrite(kDuplicate, "cse,fuse");
          count += std::string_view(result->module, result->module_size) == expected;
        }
      });
    }
  }
  CHECK(right == std::vector<int>(8, 50));
}

}  // namespace
}  // namespace hlokit
