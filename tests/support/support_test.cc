#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "support/byte_size.h"
#include "support/escape.h"
#include "support/files.h"
#include "support/host_memory.h"
#include "support/parallel.h"
#include "tests/support/value_of.h"

namespace hlokit {
namespace {

namespace fs = std::filesystem;

fs::path EmptyDirectory(const std::string& name) {
  const char* scratch = std::getenv("TEST_TMPDIR");
  const fs::path path = (scratch != nullptr ? scratch : fs::temp_directory_path()) / name;
  fs::remove_all(path);
  REQUIRE(MakeDirectory(path).ok());
  return path;
}

TEST_CASE("sizes are read in binary and decimal units") {
  CHECK(ParseBytes("4096") == 4096);
  CHECK(ParseBytes("64k") == 65536);
  CHECK(ParseBytes("1.5GiB") == 3 << 29);
  CHECK(ParseBytes("2 MB") == 2'000'000);
  for (const char* bad : {"", "-1", "K", "1X", "1KK", "1.2.3", "9E"}) CHECK(!ParseBytes(bad));
  CHECK(FormatBytes(1023) == "1023 B");
  CHECK(FormatBytes(3 << 19) == "1.5 MiB");
}

TEST_CASE("a write that fails half way leaves the old file, and nothing else") {
  const fs::path file = EmptyDirectory("hlokit_full_disk") / "out";
  REQUIRE(WriteFileAtomically(file, "old").ok());

  rlimit before;
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small = {10, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const absl::Status status = WriteFileAtomically(file, std::string(100, 'x'));
  setrlimit(RLIMIT_FSIZE, &before);

  CHECK(absl::IsInvalidArgument(status));
  CHECK(ValueOf(ReadWholeFile(file)) == "old");
  CHECK(std::distance(fs::directory_iterator(file.parent_path()), {}) == 1);
}

TEST_CASE("writing through a link keeps the link and the permissions") {
  const fs::path directory = EmptyDirectory("hlokit_link");
  REQUIRE(WriteFileAtomically(directory / "file", "old").ok());
  fs::permissions(directory / "file", fs::perms::owner_all);
  fs::create_symlink("file", directory / "link");
  REQUIRE(WriteFileAtomically(directory / "link", "new").ok());
  CHECK(ValueOf(ReadWholeFile(directory / "file")) == "new");
  CHECK(fs::status(directory / "file").permissions() == fs::perms::owner_all);
}

TEST_CASE("foreign text stays text in each kind of output") {
  CHECK(Printable("a\x1b[2J\n\xff") == "a\uFFFD[2J\n\uFFFD");
  CHECK(EscapeMarkup("<a b=\"&\">").find_first_of("<>\"") == std::string::npos);
  CHECK(EscapeMarkdown("a\nb").find('\n') == std::string::npos);
}

TEST_CASE("each task runs once, and a single one on the caller's thread") {
  std::vector<int> runs(1000);
  ForEachInParallel(1000, 4, [&runs](int64_t i) { ++runs[i]; });
  CHECK(runs == std::vector<int>(1000, 1));
  std::thread::id thread;
  ForEachInParallel(1, 4, [&thread](int64_t) { thread = std::this_thread::get_id(); });
  CHECK(thread == std::this_thread::get_id());
}

TEST_CASE("more memory than there is gets refused") {
  CHECK(ResidentBytes() > 0);
  CHECK(CheckAvailable(int64_t{17} << 20, "this").ok());
  CHECK(absl::IsResourceExhausted(CheckAvailable(int64_t{1} << 55, "this")));
}

}  // namespace
}  // namespace hlokit
