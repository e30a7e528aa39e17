#include "engine/plan/shared_passes.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "engine/base/settings.h"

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

/// Adds what a pass over `node` reads to `read`, if some of it is there already.
bool joins_reading(const NodePtr& node, NodeSet& read) {
  NodeSet wanted;
  collect_arrays(node, wanted);
  if (std::none_of(wanted.begin(), wanted.end(),
                   [&](const Node* array) { return read.contains(array); }))
    return false;
  read.merge(wanted);
  return true;
}

void collect_nodes(const NodePtr& node, NodeSet& nodes) {
  if (!nodes.insert(node.get()).second) return;
  for (const NodePtr& operand : node->operands()) collect_nodes(operand, nodes);
}

const Axes& axes_of(const NodePtr& reduction) { return reduction->as<op::Reduce>()->axes; }

Index state_bytes(const NodePtr& reduction) {
  const Reducer& reducer = reduction->as<op::Reduce>()->reducer;
  return reduction->size() * reducer.planes * reducer.plane_itemsize;
}

/// Whether a second pass would cost more than merging the states of each tile does.
bool is_worth_joining(const NodePtr& reduction) {
  const Index elements = reduction->operands()[0]->size();
  return elements > settings().tile_bytes && elements / reduction->size() >= 16;
}

}  // namespace

/// The reductions that have been chosen so far, and what they read.
class SharedPasses::Pass {
 public:
  explicit Pass(std::span<const NodePtr> looped_over) {
    for (const NodePtr& array : looped_over) collect_arrays(array, read_);
  }

  void add(const NodePtr& reduction) {
    reductions_.push_back(reduction);
    state_bytes_ += state_bytes(reduction);
  }

  /// Takes those of the `waiting` that suit it and read some of the same.
  template <class Suits>
  void take_from(std::vector<NodePtr>& waiting, Suits suits) {
    for (std::size_t index = 0, tried = 0; index < waiting.size() && tried < most_candidates &&
                                           reductions_.size() < most_in_a_pass;) {
      if (!suits(waiting[index]) ||
          (++tried, !joins_reading(waiting[index]->operands()[0], read_))) {
        ++index;
        continue;
      }
      add(waiting[index]);
      waiting.erase(waiting.begin() + static_cast<Index>(index));
      index = tried = 0;  // Those passed over may read what this one does.
    }
  }

  /// Whether all states could stay in memory, whatever the budget.
  bool has_room_for(const NodePtr& reduction) const {
    return is_worth_joining(reduction) &&
           state_bytes_ + state_bytes(reduction) <= 24 * settings().tile_bytes;
  }

  const std::vector<NodePtr>& reductions() const { return reductions_; }

 private:
  NodeSet read_;
  std::vector<NodePtr> reductions_;
  Index state_bytes_ = 0;
};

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
  return {reduction->operands()[0]->shape(), visit(reduction)};
}

std::vector<NodePtr> SharedPasses::take_pass_of(const NodePtr& reduction) {
  std::vector<NodePtr>& waiting = waiting_[key_of(reduction)];
  std::erase(waiting, reduction);
  Pass pass(reduction->operands());
  pass.add(reduction);
  pass.take_from(waiting,
                 [&](const NodePtr& other) { return axes_of(other) == axes_of(reduction); });
  if (is_worth_joining(reduction))
    pass.take_from(waiting, [&](const NodePtr& other) { return pass.has_room_for(other); });
  return pass.reductions();
}

std::vector<NodePtr> SharedPasses::take_riders_of(std::span<const NodePtr> stored) {
  NodeSet needed;
  for (const NodePtr& array : stored) collect_nodes(array, needed);
  Pass pass(stored);
  const Shape& shape = stored.front()->shape();
  for (auto next = waiting_.lower_bound({shape, 0});
       next != waiting_.end() && next->first.first == shape && pass.reductions().empty(); ++next) {
    pass.take_from(next->second, [&](const NodePtr& reduction) {
      return !needed.contains(reduction.get()) && pass.has_room_for(reduction);
    });
  }
  return pass.reductions();
}

std::vector<std::vector<std::size_t>> written_together(std::span<const NodePtr> roots) {
  std::vector<std::size_t> numbers(roots.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  std::stable_sort(numbers.begin(), numbers.end(), [&](std::size_t left, std::size_t right) {
    return roots[left]->size() > roots[right]->size();
  });
  std::vector<std::vector<std::size_t>> groups;
  std::vector<NodeSet> read;
  for (const std::size_t number : numbers) {
    const NodePtr& root = roots[number];
    std::size_t group = 0;
    while (group < groups.size() &&
           (roots[groups[group][0]]->shape() != root->shape() || !joins_reading(root, read[group])))
      ++group;
    if (group == groups.size()) {
      groups.emplace_back();
      collect_arrays(root, read.emplace_back());
    }
    groups[group].push_back(number);
  }
  return groups;
}

}  // namespace ndc
