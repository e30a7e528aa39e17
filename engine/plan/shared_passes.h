#pragma once

#include <map>
#include <span>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "engine/graph/node.h"

namespace ndc::plan {

/// Finds what in a graph can be computed in one pass: reductions and stored arrays that loop over
/// the same shape, read some of the same data, and do not wait for one another. Reductions whose
/// axes differ, or that go with stored arrays, must have small results.
class SharedPasses {
 public:
  SharedPasses(std::span<const NodePtr> roots, const Settings& settings);

  /// `reduction` and those that can share its pass. None of them is handed out again.
  std::vector<NodePtr> take_pass_of(const NodePtr& reduction);

  /// Reductions that can be computed while `stored`, of one shape, are written, and that those do
  /// not need. None of them is handed out again.
  std::vector<NodePtr> take_co_scheduled_with(std::span<const NodePtr> stored);

 private:
  class Pass;
  /// The operand's shape, and the longest chain of reductions that ends in the node.
  using Key = std::pair<Shape, int>;

  int visit(const NodePtr& node);
  Key key_of(const NodePtr& reduction);

  Index tile_bytes_;
  std::unordered_map<NodePtr, int> depths_;
  std::map<Key, std::vector<NodePtr>> waiting_;
};

/// The numbers of the roots, in groups that can each be written in one pass. The largest come
/// first.
std::vector<std::vector<std::size_t>> written_together(std::span<const NodePtr> roots);

}  // namespace ndc::plan
