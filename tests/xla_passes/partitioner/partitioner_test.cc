#include "xla_passes/partitioner/partitioner.h"

#include <catch2/catch_test_macros.hpp>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "hlo/analysis/folds.h"
#include "tests/random/random_module.h"
#include "tests/support/value_of.h"
#include "tests/xla_passes/kernel_builder/plan_text.h"
#include "xla_passes/indexing/indexer.h"
#include "xla_passes/partitioner/flatten.h"

namespace hlokit {
namespace {

// The subgraphs of a fusion, users first, as "root: size".
std::vector<std::string> SubgraphsOf(std::string_view lines) {
  const auto flat = ValueOf(
      Flatten(*ParseFusion(absl::StrCat("body { p = f32[4,4] parameter(0) x = f32[4,4] tanh(p) ",
                                        lines, " }"))
                   ->entry()
                   ->root()));
  std::vector<std::string> subgraphs;
  for (const Subgraph& subgraph : PartitionByMaps(FusionGraph(*flat)).subgraphs) {
    subgraphs.push_back(absl::StrCat(subgraph.root->name(), ": ", subgraph.size));
  }
  return subgraphs;
}

TEST_CASE("A value starts a subgraph only if it is read through different maps") {
  using Names = std::vector<std::string>;
  const std::string turned = "t = f32[4,4] transpose(x), dimensions={1,0} ";
  CHECK(SubgraphsOf(turned + "ROOT y = f32[4,4] add(x, t)") == Names{"y: 2", "x: 1"});
  CHECK(SubgraphsOf(turned +
                    "u = f32[4,4] transpose(t), dimensions={1,0} ROOT y = f32[4,4] add(x, u)") ==
        Names{"y: 4"});
  CHECK(SubgraphsOf("r = f32[16] reshape(x) s = f32[4,4] reshape(r) ROOT y = f32[4,4] add(x, s)") ==
        Names{"y: 4"});
  CHECK(SubgraphsOf("ROOT y = f32[4,4,2] broadcast(x), dimensions={0,1}") == Names{"y: 1", "x: 1"});
}

// The inliner relies on this: a copy of a subgraph holds each of its instructions once.
TEST_CASE("In random fusions, an element of a subgraph's root needs each member at one index") {
  int members = 0;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    const auto flat =
        ValueOf(Flatten(*ParseFusion(random::RandomFusion(seed, 12))->entry()->root()));
    const FusionGraph graph(*flat);
    const Partition partition = PartitionByMaps(graph);
    for (int number = 0; number < std::ssize(partition.subgraphs); ++number) {
      const Instruction* root = partition.subgraphs[number].root;
      Indexer indexer;
      std::map<int, Index, std::greater<>> pending;
      Index& whole = pending[root->index()];
      for (const int64_t size : ArrayShapeOf(*root).dims())
        whole.push_back(indexer.context().Variable(size));
      int size = 0;
      for (const auto& [i, index] : pending) {
        ++size;
        const Instruction& member = *graph.body().instructions()[i];
        if (IsWholeArrayOp(member) || ElementCount(member) == 0) continue;
        const Expr step = HasSteps(member) ? indexer.context().Variable(StepCount(member)) : Expr();
        for (const Read& read : indexer.ReadsOf(member, index, step)) {
          const Instruction& operand = ProducerOf(*read.operand);
          const int home = partition.subgraph_of[operand.index()];
          if (home == number) {
            REQUIRE(pending.try_emplace(operand.index(), read.index).first->second == read.index);
          } else {
            REQUIRE((home < 0 ? IsLeaf(operand) : partition.subgraphs[home].root == &operand));
          }
        }
      }
      CHECK(size == partition.subgraphs[number].size);
      members += size - 1;
    }
  }
  CHECK(members > 5000);
}

}  // namespace

}  // namespace hlokit
