#include "engine/graph/fallible.h"

namespace ndc::graph {
namespace {

thread_local std::vector<std::weak_ptr<Node>> fallible_nodes;

}  // namespace

void note_fallible(const NodePtr& node) {
  if (fallible_nodes.size() == fallible_nodes.capacity()) {
    std::erase_if(fallible_nodes, std::mem_fn(&std::weak_ptr<Node>::expired));
    fallible_nodes.reserve(2 * fallible_nodes.size());
  }
  fallible_nodes.push_back(node);
}

bool is_noted_as_fallible(const NodePtr& node) {
  return std::ranges::any_of(fallible_nodes,
                             [&](const auto& noted) { return noted.lock() == node; });
}

std::vector<NodePtr> take_fallible_nodes() {
  std::vector<NodePtr> nodes;
  for (const std::weak_ptr<Node>& noted : fallible_nodes) {
    if (NodePtr node = noted.lock(); node && !node->as<op::Leaf>())
      nodes.push_back(std::move(node));
  }
  fallible_nodes.clear();
  return nodes;
}

}  // namespace ndc::graph
