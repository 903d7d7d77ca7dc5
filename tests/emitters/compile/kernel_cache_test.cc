#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "catch2/catch_test_macros.hpp"
#include "emitters/cache/digest_store.h"
#include "emitters/compile/compile.h"
#include "support/files.h"
#include "support/parallel.h"
#include "tests/support/inputs.h"
#include "tests/support/value_of.h"

namespace hlokit {
namespace {

using Fields = std::vector<std::string>;

std::string FreshDirectory() {
  const char* parent = std::getenv("TEST_TMPDIR");
  std::string path = absl::StrCat(parent != nullptr ? parent : "/tmp", "/cache.XXXXXX");
  REQUIRE(mkdtemp(path.data()) != nullptr);
  return path;
}

// Two kernels: the first varies with `op` and `size`.
std::string TwoKernels(const std::string& name, const std::string& op, int size) {
  return absl::Substitute(R"(ENTRY main {
    x = f32[$2] parameter(0)
    y = s32[7] parameter(1)
    $0 = f32[$2] $1(x)
    other_$0 = s32[7] negate(y)
    ROOT both = (f32[$2], s32[7]) tuple($0, other_$0)
  })",
                          name, op, size);
}

Compilation CompileWith(const std::string& directory, const std::string& text,
                        KernelCompileOptions kernels = {.cubin = true}) {
  return ValueOf(Compile(
      ParseOrFail(text),
      {.pipeline = {.optimize = false}, .kernels = kernels, .kernel_cache_dir = directory}));
}

TEST_CASE("a kernel is found again under any name, with the same bytes") {
  const std::string directory = FreshDirectory();
  const Compilation cold = CompileWith(directory, TwoKernels("a", "abs", 8));
  CHECK(cold.cache.problem == absl::OkStatus());
  CHECK(cold.cache.hits == 0);
  CHECK(cold.cache.misses == 2);
  const Compilation warm = CompileWith(directory, TwoKernels("b", "abs", 8));
  CHECK(warm.cache.hits == 2);
  CHECK(warm.cache.misses == 0);
  for (int i = 0; i < 2; ++i) {
    CHECK(!warm.executable.units.at(i).cubin.empty());
    CHECK((warm.executable.units[i].cubin == cold.executable.units[i].cubin));
    CHECK(warm.executable.units[i].ptx.find(warm.executable.kernels[i].name) != std::string::npos);
  }
}

TEST_CASE("whatever changes a kernel's bytes misses, and the other kernel still hits") {
  const std::string directory = FreshDirectory();
  const std::string text = TwoKernels("a", "abs", 8);
  CompileWith(directory, text, {.ptx = true});
  CHECK(CompileWith(directory, TwoKernels("a", "negate", 8), {.ptx = true}).cache.hits == 1);
  CHECK(CompileWith(directory, TwoKernels("a", "abs", 9), {.ptx = true}).cache.hits == 1);
  CHECK(CompileWith(directory, text, {.arch = {90}, .ptx = true}).cache.hits == 0);
  CHECK(CompileWith(directory, text, {.bitcode = true}).cache.hits == 0);
  CHECK(CompileWith(directory, text, {.cubin = true}).cache.hits == 0);
  CHECK(CompileWith(directory, text, {.ptx = true}).cache.hits == 2);
}

TEST_CASE("a cache that cannot be written costs only time") {
  const std::string file = FreshDirectory() + "/file";
  REQUIRE(WriteFileAtomically(file, "") == absl::OkStatus());
  const Compilation compilation = CompileWith(file, TwoKernels("a", "abs", 8), {.ptx = true});
  CHECK(!compilation.cache.problem.ok());
  CHECK(!compilation.executable.units.at(0).ptx.empty());
}

TEST_CASE("no torn, altered or misnamed file is believed") {
  const std::string directory = FreshDirectory();
  const DigestStore store(directory);
  const Fields fields = {"", "3:a", std::string(3, '\0'), ""};
  const std::string key = DigestOf(fields);
  REQUIRE(store.Put(key, fields) == absl::OkStatus());
  CHECK(store.Find(key) == fields);

  const std::string path = absl::StrCat(directory, "/v1/", key);
  const std::string whole = ValueOf(ReadWholeFile(path));
  for (size_t i = 0; i < whole.size(); ++i) {
    std::string altered = whole;
    ++altered[i];
    for (const std::string& damaged : {whole.substr(0, i), altered}) {
      REQUIRE(WriteFileAtomically(path, damaged) == absl::OkStatus());
      CHECK(!store.Find(key));
    }
  }
  REQUIRE(store.Put(key, fields) == absl::OkStatus());
  CHECK(store.Find(key) == fields);

  const std::string other = DigestOf(Fields{"3:a", "", std::string(3, '\0'), ""});
  std::filesystem::copy_file(path, absl::StrCat(directory, "/v1/", other));
  CHECK(!store.Find(other));
}

TEST_CASE("readers see whole entries while others write them") {
  const DigestStore store(FreshDirectory());
  const Fields fields = {std::string(100'000, 'x')};
  const std::string key = DigestOf(fields);
  std::vector<int> whole(64);
  ForEachInParallel(std::ssize(whole), 8, [&](int64_t i) {
    whole[i] = static_cast<int>(store.Put(key, fields).ok() && store.Find(key) == fields);
  });
  CHECK(whole == std::vector(whole.size(), 1));
}

}  // namespace
}  // namespace hlokit
