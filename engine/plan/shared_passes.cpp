#include "engine/plan/shared_passes.h"

#include <algorithm>
#include <unordered_set>

namespace ndc {
namespace {

/// Each companion adds states and a tile buffer to the pass.
constexpr std::size_t most_in_a_pass = 16;

/// Keeps planning linear when a program has thousands of like reductions.
constexpr std::size_t most_candidates = 64;

using NodeSet = std::unordered_set<const Node*>;

/// Everything but scalars that a pass over `node` reads or computes.
void collect_arrays(const NodePtr& node, NodeSet& arrays) {
  if (node->size() == 1 || !arrays.insert(node.get()).second || node->as<op::Reduce>() ||
      node->as<op::Call>()) {
    return;
  }
  for (const NodePtr& operand : node->operands()) collect_arrays(operand, arrays);
}

}  // namespace

SharedPasses::SharedPasses(std::span<const NodePtr> roots) {
  for (const NodePtr& root : roots) visit(root);
}

int SharedPasses::visit(const NodePtr& node) {
  if (const auto known = depths_.find(node); known != depths_.end()) return known->second;
  int depth = 0;
  for (const NodePtr& operand : node->operands()) depth = std::max(depth, visit(operand));
  const bool reduces = node->as<op::Reduce>() != nullptr;
  depths_[node] = depth += reduces ? 1 : 0;
  if (reduces) waiting_[key_of(node)].push_back(node);
  return depth;
}

SharedPasses::Key SharedPasses::key_of(const NodePtr& reduction) {
  return {visit(reduction), reduction->operands()[0]->shape(), reduction->as<op::Reduce>()->axes};
}

std::vector<NodePtr> SharedPasses::take_pass_of(const NodePtr& reduction) {
  std::vector<NodePtr>& waiting = waiting_[key_of(reduction)];
  std::erase(waiting, reduction);
  std::vector<NodePtr> pass{reduction};
  NodeSet read;
  collect_arrays(reduction->operands()[0], read);
  for (std::size_t index = 0;
       index < std::min(waiting.size(), most_candidates) && pass.size() < most_in_a_pass;) {
    NodeSet wanted;
    collect_arrays(waiting[index]->operands()[0], wanted);
    if (std::none_of(wanted.begin(), wanted.end(),
                     [&](const Node* array) { return read.contains(array); })) {
      ++index;
      continue;
    }
    read.merge(wanted);
    pass.push_back(waiting[index]);
    waiting.erase(waiting.begin() + static_cast<Index>(index));
    index = 0;  // Those passed over may read what this one does.
  }
  return pass;
}

}  // namespace ndc
