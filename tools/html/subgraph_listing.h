#ifndef HLOKIT_TOOLS_HTML_SUBGRAPH_LISTING_H_
#define HLOKIT_TOOLS_HTML_SUBGRAPH_LISTING_H_

#include <string>
#include <vector>

#include "tools/html/fusion_view.h"

namespace hlokit {

// One subgraph as lines of text. d0, d1... are the index of its root, s0... count the trips of a
// loop, and {name} is an offset that the instruction of that name gives at run time.
struct SubgraphListing {
  // From the root on: `left[d0] = slice(square)`.
  std::vector<std::string> instructions;
  // Each distinct read of something outside: `square[d0 + 1]`.
  std::vector<std::string> reads;
  // The subgraphs that it reads, ascending.
  std::vector<int> callees;
};

// By subgraph. Cost: linear in the body.
std::vector<SubgraphListing> ListSubgraphs(const FusionView& view);

}  // namespace hlokit

#endif  // HLOKIT_TOOLS_HTML_SUBGRAPH_LISTING_H_
