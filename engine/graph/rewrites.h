#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "engine/graph/node.h"

// Rules that replace a node with a cheaper one of the same type. They run before each plan.

namespace ndc::graph {

struct Rewritten {
  NodePtr equivalent = nullptr;  ///< Null if no rule applies.
  std::string_view rule = {};
};

/// What the first rule that matches makes of this one node.
Rewritten rewritten(const Node& node);

/// Whether a rule may change the ufunc's results, and so must be tried even on scalars.
bool has_inexact_rewrite(const Ufunc& ufunc);

/// Applies the rules, in place and from the leaves up, to every node that has not been through
/// them.
void rewrite_graph(std::span<const NodePtr> roots);

/// The names of the rules that have made the graph what it is, each once.
std::vector<std::string_view> rewrites_in(const NodePtr& root);

}  // namespace ndc::graph
