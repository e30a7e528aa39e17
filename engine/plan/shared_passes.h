#pragma once

#include <map>
#include <span>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "engine/graph/node.h"

namespace ndc {

/// Finds the reductions in a graph that can be computed in one pass: those that reduce the same
/// axes of the same shape, read some of the same data, and do not wait for one another.
class SharedPasses {
 public:
  explicit SharedPasses(std::span<const NodePtr> roots);

  /// `reduction` and its companions. None of them is handed out again.
  std::vector<NodePtr> take_pass_of(const NodePtr& reduction);

 private:
  /// The longest chain of reductions that ends in the node, the operand's shape, and the axes.
  using Key = std::tuple<int, Shape, Axes>;

  int visit(const NodePtr& node);
  Key key_of(const NodePtr& reduction);

  std::unordered_map<NodePtr, int> depths_;
  std::map<Key, std::vector<NodePtr>> waiting_;
};

}  // namespace ndc
