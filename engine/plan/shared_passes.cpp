#include "engine/plan/shared_passes.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>

namespace ndc::plan {
namespace {

/// Each reduction adds states and a tile buffer to the pass.
constexpr std::size_t most_in_a_pass = 16;

/// For reductions of so few elements that decoding their chunks is all of the work.
constexpr Index few_elements = 4096;
constexpr std::size_t most_short_in_a_pass = 256;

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

const Axes& axes_of(const NodePtr& reduction) { return reduction->as<op::Reduce>()->axes; }

Index state_bytes(const NodePtr& reduction) {
  return reduction->size() *
         reduction->as<op::Reduce>()->reduction.state_bytes(reduction->operands()[0]->dtype());
}

/// Whether a second pass would cost more than merging the states of each tile does.
bool is_worth_joining(const NodePtr& reduction, Index tile_bytes) {
  const Index elements = reduction->operands()[0]->size();
  return elements > tile_bytes && elements / reduction->size() >= 16;
}

}  // namespace

/// The reductions that have been chosen so far, and what they read.
class SharedPasses::Pass {
 public:
  Pass(std::span<const NodePtr> looped_over, Index tile_bytes)
      : tile_bytes_(tile_bytes),
        most_(looped_over[0]->size() <= std::min(few_elements, tile_bytes / 128)
                  ? most_short_in_a_pass
                  : most_in_a_pass) {
    for (const NodePtr& array : looped_over) collect_arrays(array, read_);
  }

  void add(const NodePtr& reduction) {
    reductions_.push_back(reduction);
    state_bytes_ += state_bytes(reduction);
  }

  /// Takes those of the `waiting` that suit it and read some of the same.
  template <class Suits>
  void take_from(std::vector<NodePtr>& waiting, Suits suits) {
    for (std::size_t index = 0, tried = 0;
         index < waiting.size() && tried < most_candidates && reductions_.size() < most_;) {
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
    return is_worth_joining(reduction, tile_bytes_) &&
           state_bytes_ + state_bytes(reduction) <= 24 * tile_bytes_;
  }

  const std::vector<NodePtr>& reductions() const { return reductions_; }

 private:
  Index tile_bytes_;
  std::size_t most_;
  NodeSet read_;
  std::vector<NodePtr> reductions_;
  Index state_bytes_ = 0;
};

SharedPasses::SharedPasses(std::span<const NodePtr> roots, const Settings& settings)
    : tile_bytes_(settings.tile_bytes) {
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
  Pass pass(reduction->operands(), tile_bytes_);
  pass.add(reduction);
  pass.take_from(waiting,
                 [&](const NodePtr& other) { return axes_of(other) == axes_of(reduction); });
  if (is_worth_joining(reduction, tile_bytes_))
    pass.take_from(waiting, [&](const NodePtr& other) { return pass.has_room_for(other); });
  return pass.reductions();
}

std::vector<NodePtr> SharedPasses::take_co_scheduled_with(std::span<const NodePtr> stored) {
  NodeSet needed;
  for_each_node(stored, [&](const NodePtr& node) { return needed.insert(node.get()).second; });
  Pass pass(stored, tile_bytes_);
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

}  // namespace ndc::plan
